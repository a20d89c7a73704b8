#include <fmt/format.h>

#include "pipeline.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* lax = "set sql_mode = 'ALLOW_INVALID_DATES';";
constexpr const char* set_null = ", on_bad_value: set-null";

TEST_P(FromMysql, TheZeroDateIsNullEvenInAColumnThatForbidsNull) {
  source.execute(
      fmt::format("{} create table t (id int primary key, d date not null, dt datetime not null, ts "
                  "timestamp not null default 0);"
                  "insert into t values (1, 0, 0, 0), (2, '0009-08-07', '0009-08-07 06:05:04', 0)",
                  lax));
  configure_copy();
  EXPECT_THAT(run().out, HasSubstr("zero_dates: 4"));
  EXPECT_THAT(warehouse.lines("select d, dt, ts from copy order by id"),
              ElementsAre("NULL|NULL|NULL", "0009-08-07|0009-08-07 06:05:04|NULL"));
}

// Long values are sent from where they lie, and those of a huge row are borrowed from the driver.
TEST_P(AnyRoute, HugeRowsAmongSmallOnesArriveWhole) {
  source.execute(fmt::format("create table t (id int primary key, a {0}, b {0}, tail int)",
                             from(Engine::mysql) ? "longtext" : "text"));
  Lines expected;
  for (int id = 0; const int size : {2, 9'000'000, 9'000'002, 20'000, 4}) {
    const auto repeated = [&](char letter) {
      return from(Engine::sqlite) ? fmt::format("replace(hex(zeroblob({})), '0', '{}')", size / 2, letter)
                                  : fmt::format("repeat('{}', {})", letter, size);
    };
    ++id;
    source.execute(fmt::format("insert into t values ({0}, {1}, {2}, {0})", id,
                               repeated(static_cast<char>('0' + id)), repeated(static_cast<char>('4' + id))));
    expected.push_back(fmt::format("{0}|{1}|{1}|0|0|{0}", id, size));
  }
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_EQ(warehouse.lines("select id, length(a), length(b), length(replace(a, cast(id as text), '')), "
                            "length(replace(b, cast(id + 4 as text), '')), tail from copy order by id"),
            expected);
}

TEST_P(FromMysql, ADateThatTheCalendarLacksFailsOrIsNull) {
  source.execute(
      fmt::format("{} create table t (id int primary key, born date); "
                  "insert into t values (40, '1990-01-31'), (41, '1990-04-31'), (42, '1990-00-00')",
                  lax));
  configure_copy();
  EXPECT_TRUE(failed_naming(run(), {"\"born\"", "id=41", "1990-04-31"}));
  configure_copy(set_null);
  EXPECT_THAT(run().out, HasSubstr("bad_values: 2"));
  EXPECT_THAT(warehouse.lines("select born from copy order by id"),
              ElementsAre("1990-01-31", "NULL", "NULL"));
}

TEST_P(FromMysql, ACursorThatTheCalendarLacksFailsTheDayThatItFallsIn) {
  source.execute(
      fmt::format("{} create table t (seen datetime, key (seen)); insert into t values ('2024-01-00')", lax));
  configure(
      {"copy: {kind: incremental, from: src.t, cursor: seen, to: dw.copy, partition: 'ds=${bizdate}'}"});
  EXPECT_TRUE(failed_naming(run("20231231"), {"\"seen\"", "2024-01-00"}));
}

TEST_P(FromMysql, AnEnumsErrorValueIsBlankAndNotNull) {
  source.execute(
      fmt::format("{} create table t (id int, size enum('S', 'L')); "
                  "insert into t values (1, 'XL'), (2, null), (3, 2)",
                  lax));
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select size from copy order by id"), ElementsAre("", "NULL", "L"));
}

TEST_P(FromMysql, GeometryKeepsItsReferenceSystem) {
  source.execute(
      "create table t (g geometry); insert into t values (st_geomfromtext('linestring(0 0, 1 2)', 3857))");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_EQ(warehouse.value("select " + binary_hex("g") + " from copy"),
            source.value("select concat('110f0000', lower(hex(st_asbinary(g)))) from t"));
}

TEST_P(FromMysql, ANegativeFractionOfASecondKeepsItsSign) {
  source.execute("create table t (lap time(3)); insert into t values ('-00:00:00.025')");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_EQ(warehouse.value("select lap from copy"), "-00:00:00.025");
}

TEST_P(FromMysql, EachCharacterSetArrivesAsUtf8) {
  source.execute(
      "create table t (a text charset latin1, b text charset gbk, c text charset big5, d text charset sjis, "
      "e text charset euckr, f text charset koi8r, g text charset utf16, h text charset utf8mb3, `名` "
      "char(2) charset ujis);"
      "insert into t values ('€é', '中乗', '許功蓋', 'ソ表ｱ', '한글', 'Жук', '😀', '中', '丂あ')");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select a, b, c, d, e, f, g, h, 名 from copy"),
              ElementsAre("€é|中乗|許功蓋|ソ表ｱ|한글|Жук|😀|中|丂あ"));
}

TEST_P(FromMysql, BytesThatAreNoCharacterFailOrAreNull) {
  source.execute(
      "create table t (id int primary key, v text charset cp1251); insert into t values (7, x'4198')");
  configure_copy();
  EXPECT_TRUE(failed_naming(run(), {"\"v\"", "id=7", "cp1251 0x4198"}));
  configure_copy(set_null);
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select id, v from copy"), ElementsAre("7|NULL"));
}

TEST_P(FromMysql, HiddenAndGeneratedColumnsAreCopied) {
  source.execute(
      "create table t (id int, hidden int invisible, twice int as (id * 2)); "
      "insert into t (id, hidden) values (4, 5)");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select id, hidden, twice from copy"), ElementsAre("4|5|8"));
}

class NulInText : public Pipeline {};

TEST_P(NulInText, IsKeptOrRefusedButNeverCut) {
  source.execute(fmt::format(
      "create table t (id int primary key, v text, b blob); insert into t values (7, {}, x'610062')",
      from(Engine::mysql) ? "x'610062'" : "cast(x'610062' as text)"));
  configure_copy();
  if (into(Engine::postgresql)) {
    EXPECT_TRUE(failed_naming(run(), {"\"v\"", "id=7", "NUL"}));
    configure_copy(set_null);
  }
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines(fmt::format("select {}, {} from copy", text_hex("v"), binary_hex("b"))),
              ElementsAre(into(Engine::sqlite) ? "610062|610062" : "NULL|610062"));
}

INSTANTIATE_TEST_SUITE_P(, NulInText, ::testing::ValuesIn(routes_from({Engine::mysql, Engine::sqlite})),
                         ::testing::PrintToStringParamName());

TEST_P(FromPostgres, NanIsKeptOrRefusedButNeverQuietlyNull) {
  source.execute("create table t (id int primary key, ratio float8); insert into t values (7, 'NaN')");
  configure_copy();
  if (into(Engine::sqlite)) {
    EXPECT_TRUE(failed_naming(run(), {"\"ratio\"", "id=7", "NaN"}));
  } else {
    ASSERT_TRUE(succeeded(run()));
    EXPECT_EQ(warehouse.value("select ratio from copy"), "NaN");
  }
}

TEST_P(FromPostgres, NegativeZeroAndEndlessTimesSurvive) {
  source.execute(
      "create table t (f float8, never timestamptz, ancient timestamptz); "
      "insert into t values ('-0', 'infinity', '0753-04-21 12:00+00 BC')");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select " + float_hex("f") + ", never, ancient from copy"),
              ElementsAre(fmt::format("8000000000000000|infinity|0753-04-21 12:00:00+00{} BC",
                                      into(Engine::sqlite) ? ":00" : "")));
}

TEST_P(FromPostgres, AServersOwnOutputSettingsChangeNoValue) {
  source.execute(fmt::format(
      "create table t (f float8, d date, i interval, b bytea, a float8[], r daterange); insert into t values "
      "(0.1::float8 + 0.2, '2024-02-03', '-1 day 2 hours', '\\x5c00', array[0.1::float8 + 0.2], "
      "'[2024-02-03,)');"
      "alter database {0} set extra_float_digits = -5; alter database {0} set datestyle = 'SQL, DMY';"
      "alter database {0} set intervalstyle = sql_standard; alter database {0} set bytea_output = escape;"
      "alter database {0} set client_encoding = latin1",
      source.name()));
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(
      warehouse.lines(fmt::format("select {}, d, i, {}, a, r from copy", float_hex("f"), binary_hex("b"))),
      ElementsAre("3fd3333333333334|2024-02-03|-1 days +02:00:00|5c00|{0.30000000000000004}|[2024-02-03,)"));
}

TEST_P(FromSqlite, AValueOfAnotherTypeThanItsColumnIsKeptOrRefused) {
  source.execute(
      "create table t (id integer primary key, n integer, at datetime); "
      "insert into t values (1, 7, '2024-01-02'), (2, 'none', 1704153600), (3, 0.25, x'00')");
  configure_copy();
  if (into(Engine::postgresql)) {
    EXPECT_TRUE(failed_naming(run(), {"\"n\"", "id=2", "'none'"}));
  } else {
    ASSERT_TRUE(succeeded(run()));
    EXPECT_EQ(warehouse.lines("select quote(n), quote(at) from copy order by id"),
              source.lines("select quote(n), quote(at) from t order by id"));
  }
}

TEST_P(FromSqlite, ACursorThatHoldsNumbersIsNeverAnEmptyDay) {
  source.execute(
      "create table t (seen datetime); insert into t values ('2024-01-02 08:00:00'), (1704182400)");
  configure(
      {"copy: {kind: incremental, from: src.t, cursor: seen, to: dw.copy, partition: 'ds=${bizdate}'}"});
  EXPECT_TRUE(failed_naming(run(), {"seen", "1704182400"}));
}

TEST_P(FromSqlite, TextInAUtf16FileArrivesAsUtf8) {
  source.execute("pragma encoding = 'UTF-16be'; create table t (v text); insert into t values ('é中😀')");
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_EQ(warehouse.value("select v from copy"), "é中😀");
}

TEST_P(AnyRoute, AValueOfManyBatchesArrivesWhole) {
  fill_source(3, "text", "''");
  source.execute(from(Engine::mysql) ? "alter table t modify v longtext charset utf8mb4;" : "");
  source.execute(fmt::format(
      "update t set v = {} where id = 2",
      from(Engine::sqlite) ? "replace(hex(zeroblob(1000000)), '00', 'é.')" : "repeat('é.', 1000000)"));
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select length(v), replace(v, 'é.', '') from copy order by id"),
              ElementsAre("0|", "2000000|", "0|"));
}

TEST_P(IntoPostgres, AHandMadeColumnNeverRoundsOrCuts) {
  source.execute(
      "create table t (id int primary key, price decimal(9,3), code varchar(9), big bigint); "
      "insert into t values (7, 1.239, 'abc  ', 9007199254740993)");
  const std::vector<std::pair<std::string, std::string>> narrow{
      {"price", "numeric(5,2)"}, {"price", "integer"}, {"code", "varchar(3)"}, {"big", "double precision"}};
  for (const auto& [column, type] : narrow) {
    SCOPED_TRACE(type);
    warehouse.execute(
        fmt::format("drop table if exists copy; create table copy (id int, {} {})", column, type));
    configure_copy(fmt::format(", columns: [id, {}]", column));
    const ProcessResult result = rerun();
    if (result.exit_code == 0) {  // by widening the column
      EXPECT_EQ(warehouse.value("select " + column + " from copy"),
                source.value("select " + column + " from t"));
    } else {
      EXPECT_TRUE(failed_naming(result, {column}));
      EXPECT_EQ(warehouse.value("select count(*) from copy"), "0");
    }
  }
}

}  // namespace
}  // namespace daysync::testing
