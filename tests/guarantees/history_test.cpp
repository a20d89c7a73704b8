// Guarantees 3 and 9: what a rerun may replace, also once the state folder is lost.

#include "shop.hpp"

namespace daysync::testing {
namespace {

class History : public Shop {};
ON_BOTH_WAREHOUSES(History);

constexpr const char* daily_snapshot = R"(
  snap: {kind: full, from: rds.item, to: dw.t, partition: "ds=${bizdate}"})";
constexpr const char* daily_increment = R"(
  log: {kind: incremental, from: rds.item, cursor: optime, to: dw.t, partition: "ds=${bizdate}"})";

TEST_P(History, TheNewestDateIsReplacedEvenByNothing) {
  configure(daily_snapshot);
  put(1, "a", 1);
  daysync("run --date 20240301");
  source_.execute("delete from item");
  daysync("rerun --date 20240301");
  EXPECT_EQ(state("snap", 1), "succeeded");
  EXPECT_EQ(rows("t"), Lines{});
}

TEST_P(History, AnOlderSnapshotIsKeptUntilForcedOrDamaged) {
  configure(daily_snapshot);
  put(1, "a", 1);
  put(2, "a", 1);
  daysync("run --date 20240301 --to 20240302");
  put(1, "b", 3);
  const auto output = daysync("rerun --date 20240301");
  EXPECT_EQ(state("snap", 1), "kept");
  EXPECT_EQ(rows("t where ds = '20240301'"), (Lines{"1|a", "2|a"}));

  follow_advice(output, "rerun --date 20240301 snap --force");
  EXPECT_EQ(rows("t where ds = '20240301'"), (Lines{"1|b", "2|a"}));

  warehouse_.execute("delete from t where ds = '20240301' and id = 2");
  daysync("rerun --date 20240301");
  EXPECT_EQ(rows("t", "ds, id, v"), (Lines{"20240301|1|b", "20240301|2|a", "20240302|1|a", "20240302|2|a"}));
}

TEST_P(History, AnUnpartitionedTableThatHoldsALaterDateIsKeptWhoeverWroteIt) {
  configure(R"(
  one: {kind: full, from: rds.item, to: dw.t}
  other: {kind: full, from: rds.item, to: dw.t})");
  put(1, "a", 1);
  daysync("run --date 20240302 one");
  put(1, "b", 3);
  EXPECT_THAT(daysync("run --date 20240301 other"), HasSubstr("t holds a later date, 20240302"));
  EXPECT_EQ(rows("t"), Lines{"1|a"});
}

TEST_P(History, AnOlderIncrementTakesLateRowsButDropsNone) {
  configure(daily_increment);
  put(1, "a", 1);
  daysync("run --date 20240301 --to 20240302");
  put(2, "late", 1);
  daysync("rerun --date 20240301");
  EXPECT_EQ(rows("t"), (Lines{"1|a", "2|late"}));

  // As many rows as before, but not the same ones.
  put(1, "moved on", 3);
  put(3, "later still", 1);
  EXPECT_THAT(daysync("rerun --date 20240301"), HasSubstr("the source no longer has 1 of its rows"));
  EXPECT_EQ(state("log", 1), "kept");
  EXPECT_EQ(rows("t"), (Lines{"1|a", "2|late"}));
}

TEST_P(History, WithNoKeyAnOlderIncrementIsJudgedByCount) {
  configure(R"(
  log: {kind: incremental, from: rds.item, columns: v, cursor: optime, to: dw.t, partition: "ds=${bizdate}"})");
  put(1, "a", 1);
  put(2, "b", 1);
  daysync("run --date 20240301 --to 20240302");
  source_.execute("delete from item where id = 2");
  daysync("rerun --date 20240301");
  EXPECT_EQ(rows("t", "v"), (Lines{"a", "b"}));
  put(3, "c", 1);
  daysync("rerun --date 20240301");
  EXPECT_EQ(rows("t", "v"), (Lines{"a", "c"}));
}

TEST_P(History, RowsWithNoReceiptAreSomeoneElses) {
  configure(daily_snapshot);
  warehouse_.execute(
      "create table t (id bigint, v text, optime timestamp, ds text);"
      "insert into t values (7, 'theirs', null, '20240301'), (8, 'theirs', null, '20240229')");
  put(1, "a", 1);
  const auto output = daysync("run --date 20240301", 1);
  EXPECT_THAT(output, HasSubstr("t ds=20240301 has rows but no receipt"));
  EXPECT_EQ(rows("t"), (Lines{"7|theirs", "8|theirs"}));
  follow_advice(output, "rerun --date 20240301 snap --force");
  EXPECT_EQ(rows("t"), (Lines{"1|a", "8|theirs"}));
}

TEST_P(History, TheFirstRunTakesEarlierRowsOnceWhateverIsRunLater) {
  configure(R"(
  log:
    kind: incremental
    from: rds.item
    where: DATE_FORMAT( optime, '%Y%m%d' ) = ${bizdate} and v <> 'no';
    first_run: history
    to: dw.t
    partition: ds=${bizdate})");
  for (int day = 1; day <= 5; ++day) put(day, "a", day);
  put(6, "no", 1);
  source_.execute("insert into item values (0, 'undated', null)");
  const Lines expected{"20240303|0", "20240303|1", "20240303|2", "20240303|3", "20240304|4", "20240305|5"};
  daysync("run --date 20240303 --to 20240305");
  EXPECT_EQ(rows("t", "ds, id"), expected);
  lose_state();
  daysync("rerun --date 20240301 --to 20240305");
  EXPECT_EQ(state("log", 2), "kept");
  EXPECT_EQ(rows("t", "ds, id"), expected);
}

TEST_P(History, ABackfillDoesNotDoubleWhatAOnceNodeLoaded) {
  configure(std::string(daily_increment) + R"(
  past: {kind: full, schedule: once, from: rds.item, to: dw.t, partition: "ds=${bizdate}"})");
  put(1, "a", 1);
  put(2, "a", 2);
  daysync("run --date 20240302");
  daysync("run --date 20240301");
  EXPECT_EQ(rows("t", "ds, id"), (Lines{"20240302|1", "20240302|2"}));
}

TEST_P(History, ARenamedOnceNodeDoesNotLoadHistoryTwice) {
  const std::string once =
      ": {kind: full, schedule: once, from: rds.item, to: dw.t, partition: \"ds=${bizdate}\"}";
  configure(daily_increment + ("\n  past" + once));
  put(1, "a", 1);
  daysync("run --date 20240301");
  put(2, "a", 2);
  configure(daily_increment + ("\n  renamed" + once));
  daysync("run --date 20240302");
  EXPECT_EQ(rows("t", "ds, id"), (Lines{"20240301|1", "20240302|2"}));
}

TEST_P(History, OffDaysAreLoadedOnceThoughTheScheduleChangesOrTheyAreForced) {
  const std::string weekly = "\ndefaults: {schedule: \"mon 00:30\"}";
  configure(daily_increment + weekly);
  for (int day = 3; day <= 6; ++day) put(day, "a", day);
  daysync("run --date 20240303 --to 20240305");
  daysync("rerun --date 20240304 log --force");
  configure(daily_increment);
  daysync("run --date 20240306");
  daysync("run --date 20240303 --to 20240306");
  EXPECT_EQ(rows("t", "ds, id"), (Lines{"20240303|3", "20240306|4", "20240306|5", "20240306|6"}));
}

TEST_P(History, TwoIncrementsCannotShareAnUnpartitionedTable) {
  configure(R"(
  odd: {kind: incremental, from: rds.item, cursor: optime, where: id = 1, to: dw.t}
  even: {kind: incremental, from: rds.item, cursor: optime, where: id = 2, to: dw.t, after: odd})");
  put(1, "a", 1);
  put(2, "a", 1);
  EXPECT_THAT(daysync("run --date 20240301", 1), HasSubstr("t has just been loaded by odd"));
  EXPECT_EQ(rows("t", "id"), Lines{"1"});
}

TEST_P(History, AnotherWarehouseIsLoadedFromTheBeginning) {
  const std::string nodes = std::string(daily_increment) + R"(
  past: {kind: full, schedule: once, from: rds.item, to: dw.t, partition: "ds=${bizdate}"})";
  put(1, "a", 1);
  put(2, "a", 2);
  const TestDatabase trial(Engine::sqlite);
  configure(nodes, &trial);
  daysync("run --date 20240302");
  configure(nodes);
  daysync("run --date 20240302");
  EXPECT_EQ(rows("t", "id"), (Lines{"1", "2"}));
}

TEST_P(History, AStateFolderFromABackupRunsNoScriptTwice) {
  configure(R"(
  tally: {kind: sql, connection: dw, sql: "insert into tally select '${bizdate}'"})");
  warehouse_.execute("create table tally (day text)");
  const auto folder = project_.folder().path();
  daysync("run --date 20240301");
  std::filesystem::copy(folder / "state", folder / "backup");
  daysync("run --date 20240302");
  lose_state();
  std::filesystem::rename(folder / "backup", folder / "state");
  daysync("run --date 20240302 --to 20240303");
  EXPECT_EQ(rows("tally", "day"), (Lines{"20240301", "20240302", "20240303"}));
}

TEST_P(History, AWeeklyWindowReachesBackOverOffDays) {
  // 4 and 7 March 2024 are a Monday and a Thursday.
  configure(R"(
  log: {kind: incremental, schedule: "mon,thu 00:30", from: rds.item, cursor: optime, to: dw.t, partition: "ds=${bizdate}"}
  fold: {kind: merge, from: dw.t, to: dw.m, key: id})");
  for (int day = 1; day <= 7; ++day) put(day, "a", day);
  daysync("run --date 20240303 --to 20240307");
  EXPECT_EQ(state("log", 5), "passed");
  EXPECT_EQ(rows("t", "ds, id"),
            (Lines{"20240303|1", "20240303|2", "20240303|3", "20240306|4", "20240306|5", "20240306|6"}));
  EXPECT_EQ(rows("m", "id"), (Lines{"1", "2", "3", "4", "5", "6"}));
}

TEST_P(History, ARunForTodayMakesNoDateOlder) {
  configure(std::string(daily_snapshot) + "\n  whole: {kind: full, from: rds.item, to: dw.w}");
  put(1, "a", 1);
  daysync("run --date yesterday");
  daysync("run --date today");
  put(1, "b", 1);
  daysync("rerun --date yesterday");
  EXPECT_EQ(rows("t", "v"), (Lines{"a", "b"}));
  EXPECT_EQ(rows("w"), Lines{"1|b"});
  daysync("run --date today");
  EXPECT_EQ(rows("t", "v"), (Lines{"b", "b"}));
}

TEST_P(History, ALostStateFolderRunsNoScriptTwice) {
  configure(R"(
  tally: {kind: sql, connection: dw, sql: "insert into tally select '${bizdate}'"})");
  warehouse_.execute("create table tally (day text)");
  daysync("run --date 20240301");
  lose_state();
  daysync("run --date 20240301 --to 20240302");
  EXPECT_EQ(rows("tally", "day"), (Lines{"20240301", "20240302"}));
}

TEST_P(History, ADroppedTablesReceiptsProtectNothing) {
  configure(daily_snapshot);
  put(1, "a", 1);
  daysync("run --date 20240301 --to 20240303");
  warehouse_.execute("drop table t");
  daysync("rerun --date 20240301");
  lose_state();
  daysync("run --date 20240301 --to 20240302");
  EXPECT_EQ(rows("t", "ds, id"), (Lines{"20240301|1", "20240302|1"}));
}

TEST_P(History, AFailedScriptLeavesNothingOfItself) {
  configure(R"(
  report:
    kind: sql
    connection: dw
    sql: |
      insert overwrite table r partition (ds=${bizdate}) select 1 as n;
      insert into missing values (1))");
  warehouse_.execute("create table r (n integer, ds text); insert into r values (7, '20240301')");
  EXPECT_THAT(daysync("run --date 20240301", 1), HasSubstr("the statement at line 2 of the SQL"));
  EXPECT_EQ(rows("r", "n"), Lines{"7"});
}

}  // namespace
}  // namespace daysync::testing
