#include "core/sql/statements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "fixtures.hpp"

namespace daysync {
namespace {

using Texts = std::vector<std::string>;

Texts statements_of(std::string_view script, const Dialect& dialect = postgres_sql) {
  Texts texts;
  for (const auto& statement : parse_script(script, dialect)) texts.push_back(statement.text);
  return texts;
}

std::string script_refusal(std::string_view script, const Dialect& dialect = postgres_sql) {
  return refusal_of([&] { parse_script(script, dialect); });
}

InsertOverwrite overwrite_of(std::string_view script, const Dialect& dialect = postgres_sql) {
  return parse_script(script, dialect).at(0).overwrite.value_or(InsertOverwrite{.select = "no overwrite"});
}

std::string described(std::string_view script, const Dialect& dialect = postgres_sql) {
  const InsertOverwrite overwrite = overwrite_of(script, dialect);
  return fmt::format("{} [{}] {}", overwrite.slice.text(), fmt::join(overwrite.columns, ","),
                     overwrite.select);
}

TEST(Script, SplitsAtSemicolonsAndKnowsEachLine) {
  const auto statements = parse_script(
      "\xEF\xBB\xBF-- first\r\nselect 1;;\r\n/* a\nb */ select '\n';\nselect 3 -- end", sqlite_sql);
  std::string found;
  for (const auto& statement : statements) found += fmt::format("{}:{}|", statement.line, statement.text);
  EXPECT_EQ(found, "2:select 1|4:select '\n'|6:select 3|");
  EXPECT_EQ(statements_of("a;\n\xEF\xBB\xBFselect 2"), (Texts{"a", "select 2"}));
  EXPECT_EQ(statements_of(" ; -- nothing\n"), Texts{});
}

TEST(Script, SemicolonsInsideAnythingDoNotSplit) {
  for (const std::string text :
       {"select ';', 'it''s;', \"a;\"\"b\"", R"(select E'\';', '\', ';')",
        "select /* ; /* ; */ ; */ 1 -- ;\n + 2", "do $$ begin perform 1; end $$",
        "select $a$ $$; $b$; $a$, a$b$, $1",
        "create rule r as on insert to t do (delete from a; delete from b)",
        "create function f() returns int begin atomic select case when true then 1 end; select 2; end",
        "create procedure p() begin atomic end",
        "create trigger t after update of begin on t execute function f()",
        "insert into overwrite values (1)"}) {
    EXPECT_EQ(statements_of(text + "; select 0"), (Texts{text, "select 0"}));
  }
  for (const std::string text : {"select [a;'], `b;` /* /* */ from t",
                                 "CREATE TEMP TRIGGER g after insert on t when new.begin BEGIN update a set "
                                 "b = case when 1 then 2 end; "
                                 "delete from c; END"}) {
    EXPECT_EQ(statements_of(text + "; select 0", sqlite_sql), (Texts{text, "select 0"}));
  }
}

TEST(Script, WhatDoesNotCloseIsRefusedWithItsLine) {
  EXPECT_EQ(script_refusal("select 1;\nselect 'a;\n"),
            "line 2 of the SQL: the quote that opens with ' is never closed");
  EXPECT_EQ(script_refusal("/* /* */"), "line 1 of the SQL: the comment that opens with /* is never closed");
  EXPECT_EQ(script_refusal("do $x$ a $y$"),
            "line 1 of the SQL: the string that opens with $x$ is never closed");
  EXPECT_EQ(script_refusal("select [a", sqlite_sql),
            "line 1 of the SQL: the name that opens with [ is never closed");
  EXPECT_EQ(script_refusal("select (1;\nselect 2"), R"(line 1 of the SQL: "(" is never closed)");
  EXPECT_EQ(script_refusal("select\n(a]"), R"(line 2 of the SQL: "]" closes nothing)");
  EXPECT_EQ(script_refusal("create trigger g after insert on t\nbegin select 1 end;", sqlite_sql),
            "line 2 of the SQL: BEGIN has no END | end the last statement before END with a semicolon");
  EXPECT_EQ(script_refusal(std::string_view("a\n\0b", 4)),
            "line 2 of the SQL: it has a NUL byte | save the file as UTF-8");
}

TEST(Script, ATransactionAroundItIsDropped) {
  EXPECT_EQ(statements_of("BEGIN; select 1; COMMIT; -- done"), Texts{"select 1"});
  EXPECT_EQ(statements_of("start transaction; select 1; end work"), Texts{"select 1"});
  EXPECT_EQ(statements_of("begin immediate transaction; select 1", sqlite_sql), Texts{"select 1"});
  EXPECT_EQ(
      statements_of("savepoint a; rollback to a; rollback transaction to savepoint a; release a").size(), 4);
}

TEST(Script, NothingElseMayEndItsTransaction) {
  const auto refusal = [](int line, std::string_view statement) {
    return fmt::format(
        "line {} of the SQL: \"{}\" cannot be used, since the whole script runs in one transaction | remove "
        "it, "
        "use SAVEPOINT and ROLLBACK TO, or split the script into two nodes",
        line, statement);
  };
  for (const std::string_view statement : {"COMMIT", "end", "abort", "rollback", "rollback work", "begin",
                                           "start transaction", "prepare transaction 'x'"}) {
    EXPECT_EQ(script_refusal(fmt::format("select 1;\n{};\nselect 2", statement)), refusal(2, statement));
  }
  EXPECT_EQ(script_refusal("select 1; rollback"), refusal(1, "rollback"));
  EXPECT_EQ(script_refusal("select 1; commit and chain"), refusal(1, "commit and chain"));
  EXPECT_EQ(script_refusal("begin read only; select 1"), refusal(1, "begin read only"));
}

TEST(Script, RandomStatementsComeBackAsTheyWentIn) {
  Dice dice(4);
  for (int round = 0; round < 500; ++round) {
    Texts written;
    std::string script;
    for (int count = dice.below(5); count > 0; --count) {
      std::string text = "select";
      for (int parts = dice.below(6); parts > 0; --parts) {
        text += dice.pick({" ", "\n", " /* ;' /* */ */ ", " -- ;'(\n"});
        text += dice.pick({"';'", "'--'", "'/*'", "''''", R"('\')", R"(e'\'')", "\";\"", "$$;'$$",
                           "$q$ $$ $q$", "(1)", "a[1]", "end", "begin", "commit", "1.", "a$"});
      }
      written.push_back(text);
      script += text + dice.pick({";", " ;\n", ";; -- ;\n", "/* ; */;"});
    }
    ASSERT_EQ(statements_of(script), written) << script;
  }
}

TEST(InsertOverwrite, TheGuidesMergeKeepsItsCommentsAndReadsItsTarget) {
  const std::string select = R"(select
  -- the increment's row wins; it's the newer
  case when b.uid is not null then b.uid else a.uid end as uid
from dw_user_inc a full outer join ods_user_inc b on a.uid = b.uid)";
  const std::string script = "insert overwrite table dw_user_inc\n" + select + " -- merged\n;";
  for (const auto& dialect : {postgres_sql, sqlite_sql}) {
    EXPECT_EQ(described(script, dialect), "dw_user_inc [] " + select);
    EXPECT_TRUE(overwrite_of(script, dialect).reads_target);
  }
}

TEST(InsertOverwrite, ReadsPartitionsAndColumns) {
  EXPECT_EQ(described("insert overwrite t partition(ds=20161114) select 1"), "t ds=20161114 [] select 1");
  EXPECT_EQ(
      described(R"(insert overwrite table s.t partition (a = 2016-11-14, b='it''s, )', c=Eu, d="x", e=007)
                         (x, y) values (1, 2))"),
      "s.t a=2016-11-14/b=it's, )/c=Eu/d=x/e=007 [x,y] values (1, 2)");
  EXPECT_EQ(described("insert overwrite t ((select 1) union (select 2))"),
            "t [] ((select 1) union (select 2))");
}

TEST(InsertOverwrite, UnquotedNamesFoldAsTheEngineFoldsThem) {
  const std::string_view script = R"(INSERT OVERWRITE TABLE Dw."My T" PARTITION (DS=A) (Id, "Up") SELECT 1)";
  EXPECT_EQ(described(script, postgres_sql), "dw.My T ds=A [id,Up] SELECT 1");
  EXPECT_EQ(described(script, sqlite_sql), "Dw.My T DS=A [Id,Up] SELECT 1");
}

TEST(InsertOverwrite, ALeadingWithGoesWithTheSelect) {
  EXPECT_EQ(described("with a as (select 1) -- c\ninsert overwrite t select * from a"),
            "t [] with a as (select 1)\nselect * from a");
  EXPECT_EQ(
      described("with a as (select 1) insert overwrite t with b as (select 2) select * from a, b"),
      "t [] with a as (select 1)\nselect * from (with b as (select 2) select * from a, b) as daysync_rows");
}

TEST(InsertOverwrite, KnowsWhetherItReadsItsTarget) {
  EXPECT_TRUE(overwrite_of("with a as (select * from T) insert overwrite t select * from a").reads_target);
  EXPECT_TRUE(overwrite_of("insert overwrite dw.t select * from \"dw\".\"t\"").reads_target);
  EXPECT_TRUE(overwrite_of("insert overwrite dw.t select * from t").reads_target);
  EXPECT_TRUE(overwrite_of("insert overwrite t select * from public.t").reads_target);
  EXPECT_FALSE(overwrite_of("insert overwrite dw.t select * from ods.t").reads_target);
  EXPECT_FALSE(overwrite_of("insert overwrite t select 't' as t /* t */ from t2").reads_target);
}

TEST(InsertOverwrite, ADynamicPartitionIsRefused) {
  EXPECT_EQ(script_refusal("\ninsert overwrite table t partition (a=1, ds) select 1"),
            "line 2 of the SQL: insert overwrite gives no value for \"ds\", and dynamic partitions are not "
            "supported | a run replaces one partition: write partition (ds=${bizdate})");
}

TEST(InsertOverwrite, APartitionsValueIsAConstant) {
  for (const std::string_view value : {"", "''", "20161114+1", "20161114 - 1", "f(1)", "null", "current_date",
                                       "'a' 'b'", "'1'::text", "e'a'"}) {
    EXPECT_EQ(
        script_refusal(fmt::format("insert overwrite t partition (ds={}) select 1", value)),
        "line 1 of the SQL: insert overwrite needs a constant for the partition column \"ds\" | write a "
        "parameter such as ${yyyymmdd-1}, a number, or text in quotes that is not empty")
        << value;
  }
}

TEST(InsertOverwrite, MalformedOnesAreRefused) {
  for (const auto& [script, cause] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"insert overwrite table", "ends where it needs a table's name"},
           {"insert overwrite table select 1", R"(has "select" where it needs a table's name)"},
           {"insert overwrite t", "ends where it needs a SELECT"},
           {"insert overwrite t delete from a", R"(has "delete" where it needs a SELECT)"},
           {"insert overwrite t partition ds=1 select 1", R"(has "ds" where it needs "(")"},
           {"insert overwrite t partition (ds=1, DS=2) select 1", R"(names the column "ds" twice)"},
           {"insert overwrite a.b.c select 1",
            "takes a table or schema.table, with no database before it"}}) {
    EXPECT_EQ(
        script_refusal(script),
        fmt::format("line 1 of the SQL: insert overwrite {} | write: insert overwrite table T [partition "
                    "(name=value, ...)] [(columns)] select ...",
                    cause));
  }
  EXPECT_EQ(script_refusal("insert overwrite a select 1\ninsert overwrite b select 2"),
            "line 1 of the SQL: insert overwrite runs into another statement | end each statement with a "
            "semicolon, outside all brackets");
  EXPECT_EQ(
      script_refusal("delete from a\ninsert overwrite b select 2"),
      "line 2 of the SQL: insert overwrite follows something other than a WITH clause | end the statement "
      "before it with a semicolon");
}

TEST(InsertOverwrite, BracketsMayNestToAnyDepth) {
  const std::string select = repeated("(", 100'000) + "select 1" + repeated(")", 100'000);
  EXPECT_TRUE(overwrite_of("insert overwrite t " + select).select == select);
}

TEST(Fragment, LosesWhatWouldSwallowABracket) {
  EXPECT_EQ(as_fragment(" a = ';' -- x\n and b; -- y", postgres_sql), "a = ';' -- x\n and b");
  EXPECT_EQ(as_fragment("a /*! + 1 */ # y", mysql_sql), "a /*! + 1 */");
  EXPECT_EQ(as_fragment("a--1", mysql_sql), "a--1");
  EXPECT_EQ(as_fragment("a # 1", postgres_sql), "a # 1");
}

TEST(Fragment, CannotLeaveItsBrackets) {
  const auto refusal = [](std::string_view sql) { return refusal_of([&] { as_fragment(sql, mysql_sql); }); };
  EXPECT_EQ(refusal("a;\nb"),
            "line 1 of the SQL: a semicolon begins a second statement, and only one is allowed here");
  EXPECT_EQ(refusal("a) or (b"), "line 1 of the SQL: \")\" closes nothing");
  EXPECT_EQ(refusal(R"(a = 'b\')"), "line 1 of the SQL: the quote that opens with ' is never closed");
}

}  // namespace
}  // namespace daysync
