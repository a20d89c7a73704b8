#include "core/sql/day_filter.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <memory>
#include <ranges>

#include "fixtures.hpp"

namespace daysync {
namespace {

// `condition` with each filter replaced by what `replacement` makes of it.
template <typename Replacement>
std::string with_filters_replaced(std::string condition, const Dialect& dialect, Replacement replacement) {
  const auto filters = find_day_filters(condition, dialect);
  for (const auto& filter : std::views::reverse(filters)) {
    condition.replace(filter.begin, filter.end - filter.begin, replacement(filter));
  }
  return condition;
}

// A conjunct is shown as <column date>, and any other filter as {column date}.
std::string marked(std::string_view condition, const Dialect& dialect = mysql_sql) {
  return with_filters_replaced(std::string(condition), dialect, [](const DayFilter& filter) {
    const std::string text = filter.column + " " + filter.date.compact();
    return filter.conjunct ? "<" + text + ">" : "{" + text + "}";
  });
}

// Reads each @ as the guide's filter, and shows it as C if it is a conjunct, f if it is another filter, and @
// if it is not found.
std::string roles(std::string_view pattern, const Dialect& dialect = mysql_sql) {
  constexpr std::string_view guide = "date_format(c,'%Y%m%d')=20161114";
  std::string condition;
  for (const char c : pattern) condition += c == '@' ? guide : std::string_view(&c, 1);
  condition = with_filters_replaced(condition, dialect,
                                    [](const DayFilter& filter) { return filter.conjunct ? "C" : "f"; });
  for (auto at = condition.find(guide); at != std::string::npos; at = condition.find(guide)) {
    condition.replace(at, guide.size(), "@");
  }
  return condition;
}

TEST(DayFilter, EverySpellingWorksOnEveryEngine) {
  for (const auto& dialect : {mysql_sql, postgres_sql, sqlite_sql}) {
    for (const std::string_view condition : {
             "date_format(c,'%Y%m%d')=20161114",
             "DATE_FORMAT ( c ,\r\n\t'%Y%m%d' )  =  '20161114'",
             R"(date_format(c, "%Y-%m-%d") = "2016-11-14")",
             "date_format(c,'%Y-%m-%d') = 2016-11-14",
             "date_format(c,'%Y/%m/%d') = 2016/11/14",
             "to_char(c,'YYYYMMDD')=20161114",
             "To_Char(c,'yyyy-MM-dd')='2016-11-14'",
             "to_char(c,'YYYY/MM/DD')='2016/11/14'",
             "strftime('%Y%m%d',c)==20161114",
             "'2016-11-14' = strftime('%Y-%m-%d', c)",
             "(date_format((c),'%Y%m%d')) = ('20161114')",
             "date_format(/* when */ c, -- the day\n '%Y%m%d') = 20161114",
         }) {
      EXPECT_EQ(marked(condition, dialect), "<c 20161114>") << condition;
    }
  }
}

TEST(DayFilter, ColumnsMayBeQuotedAndQualified) {
  const auto names = [](std::string_view column, const Dialect& dialect) {
    const auto filters = find_day_filters(fmt::format("to_char({},'YYYYMMDD')=20161114", column), dialect);
    return filters.size() == 1 ? filters[0].column + " is " + filters[0].column_name : "none";
  };
  EXPECT_EQ(names("shop.`t`.`Op``time`", mysql_sql), "shop.`t`.`Op``time` is Op`time");
  EXPECT_EQ(names("OpTime", mysql_sql), "OpTime is OpTime");
  EXPECT_EQ(names("t.OpTime", postgres_sql), "t.OpTime is optime");
  EXPECT_EQ(names(R"("Op""Time")", postgres_sql), R"("Op""Time" is Op"Time)");
  EXPECT_EQ(names("`t`.`OpTime`", postgres_sql), R"("t"."OpTime" is OpTime)");
  EXPECT_EQ(names("[op time]", sqlite_sql), "[op time] is op time");
  EXPECT_EQ(names("t.end", sqlite_sql), "t.end is end");
  EXPECT_EQ(names("更新时间", sqlite_sql), "更新时间 is 更新时间");
  EXPECT_EQ(names(R"("optime")", mysql_sql), "none");
}

TEST(DayFilter, OtherComparisonsAreNotTouched) {
  for (const std::string_view condition : {
           "date_format(c,'%y%m%d')=20161114",
           "date_format(c,'%Y%M%d')=20161114",
           "date_format(c,'%Y%m%D')=20161114",
           "date_format(c,'%Y%m')=201611",
           "date_format(c,'%Y%m%d')='2016-11-14'",
           "date_format(c,'%Y-%m-%d')=20161114",
           "date_format(c,'%Y-%m-%d')=2016/11/14",
           "date_format(c,'%Y-%m-%d')=2016 - 11 - 14",
           "date_format(c,'%Y%m%d')=20160230",
           "date_format(c,'%Y%m%d')=20161114.5",
           "date_format(c,'%Y%m%d')>=20161114",
           "date_format(c,'%Y%m%d')!=20161114",
           "date_format(c,'%Y%m%d')<=>20161114",
           "date_format(c,'%Y%m%d')='20161114' '0'",
           "date_format(c+1,'%Y%m%d')=20161114",
           "date_format(now(),'%Y%m%d')=20161114",
           "to_char(current_date,'YYYYMMDD')=20161114",
           "to_char(c,'%Y%m%d')=20161114",
           "strftime('%Y%m%d',c,'localtime')=20161114",
           "strftime(c,'%Y%m%d')=20161114",
           "date_format(c,'%Y%m%d')=20161114 and x='open",
           "",
       }) {
    EXPECT_EQ(marked(condition), condition);
  }
}

TEST(DayFilter, OperatorsThatBindToEitherSideRuleItOut) {
  for (const std::string_view pattern :
       {"@+1", "@ - 1", "1+@", "-@", "!@", "my.@", "x=@", "@=0", "@ is true", "@ in (0)", "@ between 0 and 1",
        "x between 0 and @", "@ collate utf8mb4_bin", "@ order by c"}) {
    EXPECT_EQ(roles(pattern), pattern);
  }
  for (const std::string_view pattern : {"@::text", "@ || 'x'", "'x' || @", "a && @"}) {
    EXPECT_EQ(roles(pattern, postgres_sql), pattern);
  }
}

TEST(DayFilter, IsAConjunctOnlyIfPurelyAnded) {
  EXPECT_EQ(roles("a=1 AND @ and (b or c) and not d;"), "a=1 AND C and (b or c) and not d;");
  EXPECT_EQ(roles("((a and (@)) and b)"), "((a and (C)) and b)");
  EXPECT_EQ(roles("@ and a or b"), "f and a or b");
  EXPECT_EQ(roles("a>1. or b and @"), "a>1. or b and f");
  EXPECT_EQ(roles("(@ or @) and @"), "(f or f) and C");
  EXPECT_EQ(roles("not @ and @"), "not f and C");
  EXPECT_EQ(roles("not (a and @)"), "not (a and f)");
  EXPECT_EQ(roles("x between 1 and 2 and @"), "x between 1 and 2 and C");
  EXPECT_EQ(roles("case when a or b then 1 end = 1 and @"), "case when a or b then 1 end = 1 and C");
  EXPECT_EQ(roles("t.or = 'or' and @ -- or\n and end > 1"), "t.or = 'or' and C -- or\n and end > 1");
}

TEST(DayFilter, KnowsEachEnginesOperatorsAndComments) {
  EXPECT_EQ(roles("a && @"), "a && C");
  EXPECT_EQ(roles("a || b and @"), "a || b and f");
  EXPECT_EQ(roles("a xor b and @"), "a xor b and f");
  EXPECT_EQ(roles("!(@)"), "!(f)");
  EXPECT_EQ(roles("@ # or 1"), "C # or 1");
  EXPECT_EQ(roles("@--1"), "@--1");
  EXPECT_EQ(roles("@--1", sqlite_sql), "C--1");
  EXPECT_EQ(roles("@ and a /*! or 1 */"), "@ and a /*! or 1 */");
  EXPECT_EQ(roles(R"(a='\' or ' and @)"), R"(a='\' or ' and C)");
  EXPECT_EQ(roles(R"(a='\' or b and @)", postgres_sql), R"(a='\' or b and f)");
  EXPECT_EQ(roles("a || b = $$ or $$ and @", postgres_sql), "a || b = $$ or $$ and C");
}

TEST(DayFilter, LooksIntoNothingButLogic) {
  for (const std::string_view pattern :
       {"id in (select id from t where a and @)", "(select 1 from t where a and @ and b)",
        "exists (select @)", "case when a and @ and b then 1 else 1 end",
        "case when end and @ and b then 1 else 1 end", "if(@, 1, 1)", "(a and @) = 0",
        "(a and @) is not true", "(1, a and @)", "/* @ */ 1", "a -- and @"}) {
    EXPECT_EQ(roles(pattern), pattern);
  }
}

TEST(DayFilter, BracketsMayNestToAnyDepth) {
  constexpr std::size_t depth = 30'000;
  const std::string open = repeated("(a and ", depth);
  const std::string close = repeated(")", depth);
  EXPECT_TRUE(roles(open + "@" + close) == open + "C" + close);
}

class SqliteOracle {
 public:
  SqliteOracle() {
    sqlite3* handle = nullptr;
    EXPECT_EQ(sqlite3_open(":memory:", &handle), SQLITE_OK);
    database_.reset(handle);
    query(R"(create table t as select c.column1 as c, a.column1 as a from
             (values (null), ('2016-11-13 23:59:59'), ('2016-11-14 00:00:00'), ('2016-11-14 23:59:59'),
                     ('2016-11-15 00:00:00')) c, (values (null), (0), (1)) a)");
  }

  std::string query(const std::string& sql) {
    std::string values;
    const auto collect = [](void* into, int, char** row, char**) {
      *static_cast<std::string*>(into) += row[0] == nullptr ? "N" : row[0];
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database_.get(), sql.c_str(), collect, &values, nullptr), SQLITE_OK) << sql;
    return values;
  }

 private:
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

std::string random_condition(Dice& dice) {
  std::string condition = "?";
  for (int steps = dice.below(8); steps > 0; --steps) {
    const auto at = dice.below(2) == 0 ? condition.find('?') : condition.rfind('?');
    condition.replace(
        at, 1,
        dice.pick({"? and ?", "? and ?", "? and ?", "? or ?", "not ?", "(?)", "(?)", "? = 0", "? + 1",
                   "? is null", "a between 0 and ?", "a between (?) and 1", "case when ? then ? end",
                   "coalesce(?, ?)", "(select ?)", "? || ''", "a in (?, 0)", "? /* or */"}));
  }
  for (auto at = condition.find('?'); at != std::string::npos; at = condition.find('?')) {
    condition.replace(
        at, 1, dice.pick({"a", "strftime('%Y%m%d',c)='20161114'", "'2016-11-14'=strftime('%Y-%m-%d',t.c)"}));
  }
  return condition;
}

TEST(DayFilter, ARangeInItsPlaceGivesTheSameAnswerForEveryRow) {
  const auto as_range = [](const DayFilter& filter) {
    return fmt::format("({0} >= '{1}' and {0} < '{2}')", filter.column, filter.date.iso(),
                       (filter.date + 1).iso());
  };
  SqliteOracle sqlite;
  Dice dice(3);
  int conjuncts = 0;
  int others = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::string condition = random_condition(dice);
    SCOPED_TRACE(condition);
    ASSERT_EQ(sqlite.query("select " + with_filters_replaced(condition, sqlite_sql, as_range) + " from t"),
              sqlite.query("select " + condition + " from t"));
    for (const DayFilter& filter : find_day_filters(condition, sqlite_sql)) {
      ++(filter.conjunct ? conjuncts : others);
      if (!filter.conjunct) continue;
      ASSERT_EQ(sqlite.query(fmt::format("select count(*) from t where ({}) and {} is not true", condition,
                                         as_range(filter))),
                "0");
    }
  }
  EXPECT_GT(conjuncts, 500);
  EXPECT_GT(others, 500);
}

}  // namespace
}  // namespace daysync
