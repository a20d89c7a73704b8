#include <fmt/format.h>

#include <random>

#include "core/data/conformer.hpp"
#include "tests/postgres/fixture.hpp"

namespace daysync::testing {
namespace {

class PostgresTypes : public PostgresTest {
 protected:
  Lines types_of(const std::string& table) const {
    return db.lines(
        "select format_type(atttypid, atttypmod) from pg_attribute where attnum > 0 and attrelid = '" +
        table + "'::regclass order by attnum");
  }

  // Copies `original`, and returns the log.
  std::string expect_exact_copy() const {
    std::string log = load({{"public", "copy"}}, "table original");
    EXPECT_EQ(db.lines("table copy"), db.lines("table original"));
    EXPECT_EQ(types_of("copy"), types_of("original"));
    EXPECT_EQ(lines_of(*warehouse()->query("table copy")), lines_of(*source()->read("table original")));
    return log;
  }

  // Sends text to a column that the user made.
  std::string failure_to_store(const std::string& type, const std::string& text) const {
    db.execute("drop table if exists t; create table t (id int, v " + type + ")");
    return failure_of([&] {
      const auto into = warehouse();
      const DraftPlan plan{.slice = {{"public", "t"}}, .columns = into->describe({"public", "t"}).value()};
      draft_of(*into, plan, "values (1, null), (2, '" + text + "')")->publish({});
    });
  }
};

constexpr const char* extremes_table = R"(
create table original (b bool, s smallint, i int, l bigint, f real, d float8, n numeric, p numeric(20,2), day date,
  w timestamp, z timestamptz(3), t text, v varchar(4), c char(3), y bytea, j json, u uuid, k interval, jb jsonb);
insert into original values
  (true, -32768, -2147483648, -9223372036854775808, '-0', '-0', 0, 123456789012345678.91, '4714-11-24 BC',
   '4714-11-24 BC', '0044-03-15 00:00+00 BC', '', 'a ', 'a', '', '{"a": 1,  "a": "\u0000"}',
   '00000000-0000-0000-0000-000000000000', '-838:59:59', '{"a": [1.50]}'),
  (false, 32767, 2147483647, 9223372036854775807, '1e-45', '5e-324', 1e-40, -0.01, '5874897-12-31',
   '294276-12-31 23:59:59.999999', '2016-11-14 10:00:00.123+08', E'\\N\t\n\r\\.\n', '长长长长', '😀', '\x005c0aff', 'null',
   'ffffffff-ffff-ffff-ffff-ffffffffffff', '00:00:00.000001', '"长"'),
  (null, 0, 0, 0, 'NaN', 'NaN', 'NaN', 'NaN', 'infinity', 'infinity', 'infinity', '\.', '', '', null, null, null, '0', null),
  (null, null, null, null, '-Infinity', 'Infinity', 1e40, 0, '-infinity', '-infinity', '-infinity', null, null,
   null, null, null, null, null, null))";

TEST_F(PostgresTypes, ExtremeValuesSurviveInBinary) {
  db.execute(extremes_table);
  EXPECT_THAT(expect_exact_copy(), ::testing::Not(HasSubstr("FORMAT text")));
}

TEST_F(PostgresTypes, ExtremeValuesSurviveAsText) {
  db.execute(extremes_table);
  db.execute("alter table original add column a int[] default '{1}'");
  EXPECT_THAT(expect_exact_copy(), HasSubstr("FORMAT text"));
}

TEST_F(PostgresTypes, ItsOwnTypesStayTheSame) {
  db.execute(R"(create type mood as enum ('sad', 'o k'); create type pair as (a int, b text);
    create table original as select '[0:1]={1.10,NULL}'::numeric(5,2)[] a, '{{"a,b"},{"NULL"}}'::text[] a2,
      int4range(1, 5) r, tstzrange('2016-11-14', null) r2, 'o k'::mood m, '{sad}'::mood[] ms, row(null, null)::pair p,
      interval '1 year -2 days 03:00:00.5' i, interval '1.5 s'::interval(1) i1, time '24:00' t, timetz '10:00+05:30' tz,
      12.34::money mo, B'101'::bit(3) b, B''::varbit vb, inet '10.0.0.1' ip, cidr '10.0.0.0/8' net,
      macaddr '08:00:2b:01:02:03' mac, point(0.1, 1e300) pt, circle '<(1,2),3>' ci, 'a<b/>'::xml x,
      'a:1 b'::tsvector ts, 'a & !b'::tsquery q, '$.a'::jsonpath jp, 'n'::name n, 'c'::"char" ch, 4294967295::oid o,
      '1/2'::pg_lsn lsn;
    insert into original default values)");
  expect_exact_copy();
  EXPECT_THAT(lines_of(*source()->read("select ip, p from original")),
              ElementsAre("10.0.0.1|(,)", "NULL|NULL"));
}

TEST_F(PostgresTypes, RandomDecimalsKeepEveryDigit) {
  std::mt19937 random(20161114);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  const auto digits = [&] {
    std::string text;
    for (auto count = random() % 14; count > 0; --count)
      text += random() % 2 == 0 ? '0' : static_cast<char>('0' + (random() % 10));
    return text;
  };
  std::string values = "(1e20000), (1e-16383)";
  for (int i = 0; i < 1500; ++i)
    values = fmt::format("({}0{}.{}), {}", i % 2 == 0 ? "" : "-", digits(), digits(), values);
  db.execute("create table original (n numeric); insert into original values " + values);
  EXPECT_EQ(lines_of(*source()->read("table original")), db.lines("table original"));
  expect_exact_copy();
  db.execute("delete from original where length(n::text) > 100");
  EXPECT_THAT(expect_exact_copy(), ::testing::Not(HasSubstr("FORMAT text")));
}

TEST_F(PostgresTypes, ALoadCanTurnFromBinaryToText) {
  db.execute(
      "create table original as select g, case g when 20000 then interval '1 day' else '01:00' end as i from "
      "generate_series(1, 30000) g");
  EXPECT_THAT(expect_exact_copy(),
              ::testing::AllOf(HasSubstr("FORMAT binary, FREEZE"), HasSubstr("FORMAT text, FREEZE")));
}

TEST_F(PostgresTypes, ATypeThatTheWarehouseLacksOrDefinesOtherwiseIsText) {
  const TestDatabase other(Engine::postgresql);
  other.execute(R"(create type same as enum ('a'); create type differs as enum ('a', 'b'); create schema s;
                   create type s.lacking as enum ('a'); create domain price as numeric(6,3))");
  db.execute(
      "create type same as enum ('a'); create type differs as enum ('a'); create domain price as "
      "numeric(5,2)");
  const auto from = postgres_connector().open_source(other.endpoint(), {}, {});
  const auto reader =
      from->read(R"(select 'a'::same a, 'b'::differs b, 'a'::s.lacking c, 1::price d, '{1}'::price[] e,
                                    row(1) f, 'pg_class'::regclass g)");
  const auto into = warehouse();
  const std::vector<Column> columns = into->columns_for(reader->columns(), {});
  into->draft({.slice = {{"public", "t"}}, .change = {.create = true, .added = columns}, .columns = columns})
      ->publish({});
  EXPECT_THAT(types_of("t"), ElementsAre("same", "text", "text", "numeric(6,3)", "text", "text", "text"));
  EXPECT_EQ(into->describe({"public", "t"}), columns);
}

TEST_F(PostgresTypes, OtherEnginesTypesGetTheDocumentedOnes) {
  const std::vector<Column> columns{
      {"a", {.kind = TypeKind::uint64}},
      {"b", {.kind = TypeKind::decimal, .precision = 65, .scale = 30}},
      {"c", {.kind = TypeKind::duration}},
      {"d", {.kind = TypeKind::text, .precision = 9, .engine = "mysql", .declared = "varchar(9)"}},
      {"e", {.kind = TypeKind::timestamp, .scale = 0}},
      {"f", {.kind = TypeKind::json}},
      {"g", {.kind = TypeKind::any}}};
  Lines declared;
  for (const Column& column : warehouse()->columns_for(columns, {})) declared.push_back(column.type.declared);
  EXPECT_THAT(declared, ElementsAre("numeric(20,0)", "numeric(65,30)", "interval", "text",
                                    "timestamp without time zone", "json", "text"));
}

TEST_F(PostgresTypes, AColumnThatWouldAlterAValueRefusesIt) {
  db.execute("create domain whole as time(0)");
  const std::string long_name(64, 'n');
  const std::vector<std::array<std::string, 3>> cases{
      {"character(3)", "a ", "a  "},
      {"\"char\"", "ab", "a"},
      {"money", "$1.239", "$1.24"},
      {"time(0) without time zone", "10:00:00.6", "10:00:01"},
      {"interval(0)", "10:00:00.6", "10:00:01"},
      {"numeric(5,2)[]", "{1.239}", "{1.24}"},
      {"jsonb", R"({"a": 1, "a": 2})", R"({"a": 2})"},
      {"jsonb", R"([{"a":{"b":1,"b":1}}])", R"([{"a": {"b": 1}}])"},
      {"uuid", "ffffffff000000000000000000000000", "ffffffff-0000-0000-0000-000000000000"}};
  for (const auto& [type, sent, stored] : cases) {
    EXPECT_EQ(failure_to_store(type, sent), fmt::format("bad_value: source, column \"column2\", column1=2: "
                                                        "'{}' does not fit {}: it would be stored as '{}'",
                                                        sent, type, stored));
  }
  EXPECT_THAT(failure_to_store("name", long_name), HasSubstr("does not fit name"));
  EXPECT_THAT(failure_to_store("whole", "10:00:00.6"), HasSubstr("it would be stored as '10:00:01'"));
  EXPECT_EQ(failure_to_store("inet", "nowhere"),
            "bad_value: source, column \"column2\", column1=2: 'nowhere' does not fit inet: it is not a "
            "valid value "
            "of that type");
  EXPECT_EQ(failure_to_store("whole", "10:00:01"), "no error");
}

TEST_F(PostgresTypes, AColumnTakesTheSameValueInItsOwnTerms) {
  const std::vector<std::array<std::string, 3>> cases{
      {"char(3)", "长", "长  "},
      {"char(3)", "", "   "},
      {"char(3)", "ab ", "ab "},
      {"uuid", "FFFFFFFF-0000-0000-0000-00000000000a", "ffffffff-0000-0000-0000-00000000000a"},
      {"jsonb", R"( {"bb":1e2,"a":["\u0022\\","\/\""]})", R"({"a": ["\"\\", "/\""], "bb": 100})"}};
  for (const auto& [type, sent, stored] : cases) {
    EXPECT_EQ(failure_to_store(type, sent), "no error");
    EXPECT_EQ(value("select v from t where id = 2"), stored);
  }
  EXPECT_THAT(failure_to_store("jsonb", R"(["\u0000"])"),
              HasSubstr("does not fit jsonb: it is not a valid value"));
  EXPECT_THAT(failure_to_store("jsonb", R"({"a":1,"\u0061":1,"b":"\u0022\u0022"})"),
              HasSubstr("it would be stored as"));
}

TEST_F(PostgresTypes, ValuesAreGivenTheirStoredFormEvenDuringARead) {
  db.execute("create table t (v char(2))");
  const auto into = warehouse();
  const std::vector<Column> target = into->describe({"public", "t"}).value();
  const auto reader = into->query("select 'a' as v from generate_series(1, 100000)");
  RowBatch rows;
  ASSERT_TRUE(reader->next(rows));
  Conformer(reader->columns(), target, {.stored_forms = into->stored_forms(reader->columns(), target)})
      .apply(rows);
  EXPECT_EQ(rows.row(0)[0].bytes(), "a ");
  EXPECT_TRUE(reader->next(rows));
}

TEST_F(PostgresTypes, AMergeTakesOtherSpellingsButNotTwoOfOneKey) {
  db.execute(R"(create table t (id uuid, j jsonb, c char(2));
      create table inc as select 'AAAAAAAA-0000-0000-0000-000000000000' as id, json '{"b":1,"a":2}' as j, 'a' as c)");
  const auto merge = [&] {
    const auto into = warehouse();
    const auto draft = into->draft({.slice = {{"public", "t"}},
                                    .columns = into->describe({"public", "t"}).value(),
                                    .base = Partition(),
                                    .key = {"id"}});
    draft->fold({{"public", "inc"}}, {.columns = {"id", "j", "c"}});
    draft->publish({});
  };
  merge();
  merge();
  EXPECT_THAT(db.lines("table t"),
              ElementsAre(R"(aaaaaaaa-0000-0000-0000-000000000000|{"a": 2, "b": 1}|a )"));
  db.execute(R"(update inc set j = '{"a":1,"a":2}')");
  EXPECT_THAT(failure_of(merge), HasSubstr(R"(does not fit jsonb: it would be stored as '{"a": 2}')"));
  db.execute("update inc set j = null; insert into inc select lower(id) from inc");
  EXPECT_THAT(failure_of(merge), HasSubstr("does not fit uuid"));
}

TEST_F(PostgresTypes, TheServersRefusalNeverQuotesTheRow) {
  EXPECT_EQ(failure_to_store("text check (id < 2)", "secret"),
            "rejected: pg: new row for relation \"t\" violates check constraint \"t_id_check\"");
  db.execute("create type mood as enum ('ok')");
  EXPECT_EQ(
      failure_to_store("mood", "sad"),
      "bad_value: source, column \"column2\", column1=2: 'sad' does not fit mood: it is not a valid value of "
      "that type");
  db.execute("create domain brief as text check (length(value) < 3)");
  EXPECT_EQ(failure_to_store("brief", "secret"),
            "rejected: pg: column \"v\": value for domain brief violates check constraint \"brief_check\"");
}

TEST_F(PostgresTypes, AMergeIntoOtherTypesAltersNoValue) {
  db.execute(R"(create table t (id int, b bool, y text, n numeric, j jsonb, c char(2), k time(0), a text);
      create table inc as select 1 as id, 1::smallint as b, 'hi'::bytea as y, 0.1::float8 + 0.2 as n, 7 as j, 'ab' as c,
        interval '10:00' as k, inet '10.0.0.1' as a)");
  const auto merge = [&] {
    const auto into = warehouse();
    const auto draft = into->draft({.slice = {{"public", "t"}},
                                    .columns = into->describe({"public", "t"}).value(),
                                    .base = Partition(),
                                    .key = {"id"}});
    draft->fold({{"public", "inc"}}, {.columns = {"id", "b", "y", "n", "j", "c", "k", "a"}});
    draft->publish({});
  };
  merge();
  EXPECT_THAT(db.lines("table t"), ElementsAre("1|t|hi|0.30000000000000004|7|ab|10:00:00|10.0.0.1"));
  db.execute("update inc set k = '10:00:00.6'");
  EXPECT_EQ(failure_of(merge),
            "bad_value: public.inc, column \"k\", id=1: '10:00:00.6' does not fit time(0) without time zone: "
            "it would be stored as '10:00:01'");
  db.execute("alter table inc alter c type text; update inc set c = ' '");
  EXPECT_EQ(
      failure_of(merge),
      "bad_value: public.inc, column \"c\", id=1: ' ' does not fit character(2): it would be stored as '  '");
}

TEST_F(PostgresTypes, WideningAltersNoStoredValue) {
  load(day_of("t", "1"), "select 'a'::char(2) as c, 0.1::real as f, 1 as i, 'x'::varchar(1) as v");
  load(day_of("t", "2"),
       "select 'abc'::char(4) as c, 0.1::float8 as f, 1.5::numeric(2,1) as i, 'xy'::varchar(2) as v");
  EXPECT_THAT(types_of("t"),
              ElementsAre("text", "double precision", "numeric(11,1)", "character varying(2)", "text"));
  EXPECT_THAT(db.lines("table t order by ds"),
              ElementsAre("a |0.10000000149011612|1.0|x|1", "abc |0.1|1.5|xy|2"));
}

TEST_F(PostgresTypes, LongNamesAreShortenedApartAndNeverCut) {
  const auto into = warehouse();
  std::string stem;
  for (int i = 0; i < 21; ++i) stem += "长";
  const std::vector<Column> columns =
      into->columns_for(std::vector<Column>{{stem + "甲"}, {stem + "乙"}, {stem}}, {});
  EXPECT_EQ(columns[2].name, stem);
  for (const std::string& table : {stem + "1", stem + "2"}) {
    const Slice slice{into->resolve({"", table}), {{"ds", stem + stem}}};
    EXPECT_EQ(into->resolve(slice.table), slice.table);
    into->draft({.slice = slice, .change = {.create = true, .added = columns}, .columns = columns})
        ->publish({});
    EXPECT_EQ(into->describe(slice.table).value().at(1), columns[1]);
  }
  EXPECT_EQ(value("select count(*) from pg_partitioned_table"), "2");
  EXPECT_EQ(failure_of([&] { source()->read("select 1 as " + stem + "x"); }),
            "schema: pg: the name that begins \"" + stem + "\" is longer than 63 bytes");
}

TEST_F(PostgresTypes, NamesThatCannotBeColumnsAreRefused) {
  const auto into = warehouse();
  const auto refusal = [&](const std::vector<Column>& columns) {
    return failure_of([&] { into->columns_for(columns, {{"ds", "1"}}); });
  };
  EXPECT_EQ(refusal({{"id"}, {"Id"}, {"DS"}}), "no error");
  EXPECT_EQ(refusal({{"id"}, {"id"}}), "schema: pg: column \"id\" appears twice");
  EXPECT_EQ(refusal({{"ds"}}), "schema: pg: column \"ds\" has the name of a partition column");
  EXPECT_EQ(refusal({{"xmin"}}), "schema: pg: column \"xmin\" has a name that PostgreSQL keeps for itself");
}

}  // namespace
}  // namespace daysync::testing
