#include <fmt/format.h>

#include <array>

#include "pipeline.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;

std::string daily_node(std::string_view keys) {
  return fmt::format(
      "copy: {{kind: incremental, from: src.t, to: dw.copy, partition: 'ds=${{bizdate}}', {}}}", keys);
}

TEST_P(AnyRoute, AnOrInAFilterStaysInsideTheDay) {
  source.execute(
      "create table t (id int, tag char(1), seen date); insert into t values (1, 'a', '2024-01-02'), "
      "(2, 'b', '2024-01-02'), (3, 'c', '2024-01-02'), (4, 'a', '2024-01-01'), (5, 'b', '2024-01-03')");
  configure({daily_node(R"(cursor: seen, where: "tag = 'a' or tag = 'b'")")});
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(warehouse.lines("select id from copy order by id"), ElementsAre("1", "2"));
}

TEST_P(AnyRoute, NullAndFarApartKeysAreEachCopiedOnce) {
  fill_source(2000, "bigint", "a.i * 317 + b.i");
  source.execute("insert into t values (-1, null), (-2, 9223372036854775807), (-3, -9223372036854775807)");
  configure_copy(", key: v");
  ASSERT_TRUE(succeeded(run()));
  EXPECT_EQ(warehouse.lines("select id, v from copy order by id"),
            source.lines("select id, v from t order by id"));
}

TEST_P(AnyRoute, AMirrorOfTextKeysOwesNothingToTheirOrder) {
  constexpr std::array collations{"charset utf8mb4 collate utf8mb4_general_ci", "collate \"und-x-icu\"",
                                  "collate nocase"};
  source.execute(
      fmt::format("create table t (k varchar(9) {} primary key, v int); "
                  "insert into t values ('9z', 1), ('a', 2), ('B', 3), ('_', 4), ('é', 5), ('', 6)",
                  collations.at(static_cast<std::size_t>(source.engine()))));
  configure({"copy: {kind: mirror, from: src.t, to: dw.copy}"});
  ASSERT_TRUE(succeeded(run()));
  source.execute(
      "update t set k = 'A' where v = 2; delete from t where v = 4; insert into t values ('Z ', 7)");
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines("select k, v from copy order by v"),
              ElementsAre("9z|1", "A|2", "B|3", "é|5", "|6", "Z |7"));
}

TEST_P(FromMysql, AMirrorTellsApartKeysPast63Bits) {
  source.execute(
      "create table t (id bigint unsigned primary key, v int, seen datetime); insert into t values "
      "(18446744073709551615, 1, '2024-01-02'), (18446744073709551614, 2, '2024-01-02'), (0, 3, null)");
  configure({"copy: {kind: mirror, from: src.t, cursor: seen, to: dw.copy}"});
  ASSERT_TRUE(succeeded(run()));
  source.execute("update t set v = 4, seen = '2024-01-01' where v = 2; delete from t where v = 3");
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines("select id, v from copy order by v"),
              ElementsAre("18446744073709551615|1", "18446744073709551614|4"));
}

TEST_P(AnyRoute, EachSpellingOfTheDayFilterWorksOnEachSource) {
  source.execute(fmt::format(
      "create table t (id int, seen {}); insert into t values (1, '2024-01-01 23:59:59'), "
      "(2, '2024-01-02 00:00:00'), (3, '2024-01-02 23:59:59'), (4, '2024-01-03 00:00:00'), (5, null)",
      std::array{"datetime", "timestamp", "text"}.at(static_cast<std::size_t>(source.engine()))));
  for (const char* day :
       {"date_format(seen,'%Y%m%d')", "to_char(seen,'YYYYMMDD')", "strftime('%Y%m%d',seen)"}) {
    configure({daily_node(fmt::format("where: \"{}=${{bdp.system.bizdate}}\"", day))});
    ASSERT_TRUE(succeeded(rerun()));
    EXPECT_THAT(warehouse.lines("select id from copy order by id"), ElementsAre("2", "3")) << day;
  }
}

class Zones : public Pipeline {
 protected:
  // Each row has a time in UTC, both as an instant and as bare digits. The ids count from 1.
  void fill_times(const Lines& times) const {
    std::string script = fmt::format("create table t (id int, happened {}, wall {});",
                                     from(Engine::mysql) ? "timestamp null" : "timestamptz",
                                     from(Engine::postgresql) ? "timestamp" : "datetime");
    for (int id = 1; const std::string& time : times) {
      script += fmt::format("insert into t values ({0}, '{1}{2}', '{1}');", id++, time,
                            from(Engine::sqlite) ? "Z" : "");
    }
    source.execute(script);
  }

  Lines instants() const {
    return warehouse.lines(into(Engine::sqlite)
                               ? "select id, datetime(happened) from copy order by id"
                               : "select id, happened at time zone 'UTC' from copy order by id");
  }
};

TEST_P(Zones, AnInstantBelongsToTheBusinessZonesDay) {
  fill_times({"2024-01-01 15:59:59", "2024-01-01 16:00:00", "2024-01-02 15:59:59", "2024-01-02 16:00:00"});
  configure({daily_node("where: \"date_format(happened,'%Y%m%d')=${bizdate}\"")}, "Asia/Shanghai");
  ASSERT_TRUE(succeeded(run()));
  EXPECT_THAT(instants(), ElementsAre("2|2024-01-01 16:00:00", "3|2024-01-02 15:59:59"));
}

TEST_P(Zones, ADayOf25HoursKeepsItsRepeatedHourApart) {
  fill_times({"2023-10-28 21:59:59", "2023-10-29 00:30:00", "2023-10-29 01:30:00", "2023-10-29 22:59:59",
              "2023-10-29 23:00:00"});
  configure({daily_node("cursor: happened")}, "Europe/Berlin");
  ASSERT_TRUE(succeeded(run("20231029")));
  EXPECT_THAT(instants(),
              ElementsAre("2|2023-10-29 00:30:00", "3|2023-10-29 01:30:00", "4|2023-10-29 22:59:59"));
}

TEST_P(Zones, DigitsWithNoZoneStayEvenWhereClocksSkipThem) {
  // Santiago's clocks went from midnight to one on this day.
  fill_times({"2023-09-02 23:59:59", "2023-09-03 00:30:00", "2023-09-03 23:59:59"});
  configure({daily_node("cursor: wall")}, "America/Santiago");
  ASSERT_TRUE(succeeded(project.daysync({"run", "--date", "20230902", "--to", "20230903"})));
  EXPECT_THAT(warehouse.lines("select wall from copy order by id"),
              ElementsAre("2023-09-02 23:59:59", "2023-09-03 00:30:00", "2023-09-03 23:59:59"));
  EXPECT_EQ(warehouse.value("select ds from copy where id = 2"), "20230903");
}

INSTANTIATE_TEST_SUITE_P(, Zones, ::testing::ValuesIn(all_routes()), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing
