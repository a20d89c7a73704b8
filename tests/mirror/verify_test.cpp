#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>

#include "core/error.hpp"
#include "nightly.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

Lines differences_of(const VerifyReport& report) {
  Lines lines;
  for (const auto& [kind, key, cells] : report.differences) {
    std::string line = std::array{"changed ", "missing ", "extra "}.at(static_cast<std::size_t>(kind)) + key;
    for (const auto& cell : cells)
      line += fmt::format(" {}: {} to {}", cell.column, cell.source, cell.target);
    lines.push_back(line);
  }
  EXPECT_EQ(lines.empty(), report.equal());
  return lines;
}

class Verifying : public OnRoute {
 protected:
  void load(const std::string& nodes) {
    source.execute(
        "create table t (id integer primary key, name varchar(20), price decimal(10,2), at " + datetime() +
        ");"
        "insert into t values (1, 'a', 1.25, '2016-11-13 10:00:00'), (2, 'b', 2.25, '2016-11-14 10:00:00'),"
        "(3, null, null, '2016-11-14 11:00:00')");
    configure(nodes);
    ASSERT_EQ(run("m", 14).kind, Outcome::Kind::succeeded);
    ASSERT_THAT(differences_of(verify("m", 14)), IsEmpty());
  }
};

INSTANTIATE_TEST_SUITE_P(, Verifying, ::testing::ValuesIn(all_routes()), ::testing::PrintToStringParamName());

TEST_P(Verifying, NamesKeysColumnsAndBothValuesAndAForcedMirrorMendsThem) {
  load("m: {kind: mirror, from: src.t, to: dw.t, cursor: at}");
  warehouse.execute("update t set name = 'A', price = 1.26 where id = 1; update t set id = 7 where id = 2");
  const VerifyReport report = verify("m", 14);
  EXPECT_THAT(differences_of(report),
              ElementsAre("changed id=1 name: 'a' to 'A' price: 1.25 to 1.26", "missing id=2", "extra id=7"));
  EXPECT_EQ(report.source_rows, 3);
  EXPECT_EQ(report.moved_on, "");
  EXPECT_TRUE(report.repairable);
  EXPECT_EQ(mirror(14, true), "+1 ~1 -1");
  EXPECT_TRUE(verify("m", 14).equal());
}

TEST_P(Verifying, SaysWhenTheSourceHasMovedOn) {
  load("m: {kind: mirror, from: src.t, to: dw.t, cursor: at, partition: 'ds=${bizdate}'}");
  source.execute(
      "update t set name = 'x', at = '2016-11-15 09:00:00' where id = 1; delete from t where id = 2");
  EXPECT_EQ(verify("m", 14).moved_on,
            "each of these rows has been changed or deleted at the source since it was read at 2016-11-15 "
            "00:30:00");
  source.execute("update t set name = 'quietly' where id = 3");
  EXPECT_EQ(verify("m", 14).moved_on, "");
  EXPECT_EQ(mirror(15), "+0 ~2 -1");
  EXPECT_EQ(verify("m", 14).moved_on, "this is an older snapshot, read at 2016-11-15 00:30:00");
  EXPECT_FALSE(verify("m", 14).repairable);
  warehouse.execute("delete from t where id = 1");
  EXPECT_EQ(verify("m", 14).moved_on, "");
}

TEST_P(Verifying, ComparesAnIncrementWithTheDatesThatItHolds) {
  load(
      "m: {kind: incremental, from: src.t, to: dw.t, cursor: at, first_run: history, partition: "
      "'ds=${bizdate}'}");
  source.execute(
      "insert into t values (4, 'late', 1, '2016-11-01 00:00:00'), (5, 'next', 1, '2016-11-15 00:00:00')");
  EXPECT_THAT(differences_of(verify("m", 14)), ElementsAre("missing id=4"));
  EXPECT_THROW(verify("m", 15), Error);
}

TEST_P(Verifying, CountsRepeatsInATableWithNoKeyAndCapsTheList) {
  std::string rows = "(0), (0), (0)";
  for (int n = 1; n <= 150; ++n) rows += fmt::format(", ({})", n);
  source.execute("create table t (n integer); insert into t values " + rows);
  configure("m: {kind: full, from: src.t, to: dw.t}");
  run("m", 15);
  EXPECT_EQ(verify("m", 14).held_date.compact(), "20161115");
  source.execute("insert into t values (0), (0)");
  EXPECT_THAT(differences_of(verify("m", 15)), ElementsAre("missing n=0"));
  warehouse.execute("delete from t where n > 0");
  const VerifyReport report = verify("m", 15);
  EXPECT_EQ(report.missing, 152);
  EXPECT_EQ(report.differences.size(), VerifyReport::most_differences);
}

class FromMysql : public OnRoute {};
INSTANTIATE_TEST_SUITE_P(, FromMysql, ::testing::ValuesIn(routes_from({Engine::mysql})),
                         ::testing::PrintToStringParamName());

TEST_P(FromMysql, ValuesThatBecameNullAreNoDifference) {
  source.execute(
      "set sql_mode = 'ALLOW_INVALID_DATES'; create table t (id int primary key, n int, at datetime);"
      "insert into t values (1, 1, '0000-00-00'), (2, 2, '2016-02-30')");
  configure("m: {kind: mirror, from: src.t, to: dw.t, cursor: at, on_bad_value: set-null}");
  const auto counts = run("m", 14).receipts.at(0).counts;
  EXPECT_EQ(counts.at("zero_dates"), 1);
  EXPECT_EQ(counts.at("bad_values"), 1);
  EXPECT_TRUE(verify("m", 14).equal());
  EXPECT_EQ(mirror(15), "+0 ~0 -0");
}

TEST_P(FromMysql, AMergeIsComparedWithTheNewestRowsOfItsIncrement) {
  source.execute(
      "create table t (id int, v int, name text, at date);"
      "insert into t values (1, 5, 'newest', '2016-11-13'), (9, 1, 'other', '2016-11-13'), (1, 1, 'stale', "
      "'2016-11-14'),"
      "(2, 1, 'a', '2016-11-14'), (2, 3, 'c', '2016-11-14'), (2, 2, 'b', '2016-11-14'), (2, 4, 'd', "
      "'2016-11-15')");
  configure(
      "i: {kind: incremental, from: src.t, to: dw.i, cursor: at, partition: 'ds=${bizdate}'}\n"
      "  m: {kind: merge, from: dw.i, to: dw.t, key: id, version: v}");
  for (const int day : {13, 14}) {
    run("i", day);
    ASSERT_EQ(run("m", day).kind, Outcome::Kind::succeeded);
  }
  EXPECT_THAT(differences_of(verify("m", 14)), IsEmpty());
  warehouse.execute("delete from t where id = 1; update t set v = 2, name = 'b' where id = 2");
  EXPECT_THAT(differences_of(verify("m", 14)),
              ElementsAre("missing id=1", "changed id=2 v: 3 to 2 name: 'c' to 'b'"));
  EXPECT_THROW(verify("m", 15), Error);
}

}  // namespace
}  // namespace daysync::testing
