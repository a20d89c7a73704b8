// Guarantee 4: merges stay in order.

#include "shop.hpp"

namespace daysync::testing {
namespace {

class Merge : public Shop {
 protected:
  // A source that keeps every change, so that an old increment still has its old values when it is read
  // again.
  void use_change_log(const std::string& increment_keys, const std::string& merge_keys = "") {
    source_.execute("create table change (id integer, v text, optime datetime)");
    configure("  log: {kind: incremental, from: rds.change, to: dw.inc, " + increment_keys +
              "}\n  fold: {kind: merge, from: dw.inc, to: dw.m, key: id" + merge_keys + "}");
  }
  void change(int id, const std::string& v, int day) {
    source_.execute("insert into change values (" + std::to_string(id) + ", " + v + ", '2024-03-0" +
                    std::to_string(day) + " 10:00:00')");
  }
};
ON_BOTH_WAREHOUSES(Merge);

constexpr const char* by_date = "cursor: optime, partition: \"ds=${bizdate}\"";
constexpr const char* one_load = "cursor: optime";

TEST_P(Merge, AChangedOldIncrementReplaysTheLaterOnesInItsOwnCommit) {
  use_change_log(by_date);
  change(1, "'first'", 1);
  change(1, "null", 2);
  daysync("run --date 20240301 --to 20240303");
  change(2, "'late'", 1);
  daysync("rerun --date 20240301");
  EXPECT_EQ(rows("m"), (Lines{"1|NULL", "2|late"}));
  EXPECT_EQ(
      warehouse_.lines("select bizdate, row_count from _daysync_receipts where node = 'fold' order by id"),
      (Lines{"20240301|1", "20240302|1", "20240303|0", "20240301|3", "20240303|0"}));
}

TEST_P(Merge, TakesUpAnIncrementThatWasRerunWithoutIt) {
  use_change_log(by_date);
  change(1, "'first'", 1);
  change(1, "'second'", 2);
  daysync("run --date 20240301 --to 20240302");
  change(2, "'late'", 1);
  daysync("rerun --date 20240301 log --only");
  daysync("run --date 20240303");
  EXPECT_EQ(rows("m"), (Lines{"1|second", "2|late"}));
}

TEST_P(Merge, WaitsAtAMissingPartitionUntilItIsFilled) {
  use_change_log(by_date);
  change(1, "'first'", 1);
  change(1, "'second'", 2);
  change(2, "'second'", 2);
  change(1, "'third'", 3);
  daysync("run --date 20240301");
  const auto output = daysync("run --date 20240303", 1);
  EXPECT_EQ(state("fold", 3), "waiting");
  EXPECT_EQ(rows("m"), Lines{"1|first"});
  follow_advice(output, "run --date 20240302 log");
  daysync("run --date 20240303");
  EXPECT_EQ(rows("m"), (Lines{"1|third", "2|second"}));
}

TEST_P(Merge, WaitsAtAPartitionThatWasEmptiedBeforeItWasMerged) {
  use_change_log(by_date);
  change(1, "'a'", 1);
  change(2, "'b'", 2);
  daysync("run --date 20240301");
  daysync("run --date 20240302 log");
  warehouse_.execute("delete from inc where ds = '20240302'");
  follow_advice(daysync("run --date 20240302", 1), "rerun --date 20240302 log --only");
  daysync("run --date 20240302");
  EXPECT_EQ(rows("m"), (Lines{"1|a", "2|b"}));
}

TEST_P(Merge, PassesADateThatAPersonHasMarkedDone) {
  use_change_log(by_date);
  change(1, "'a'", 1);
  change(3, "'c'", 3);
  daysync("run --date 20240301");
  daysync("mark-done fold --date 20240302 --reason holiday");
  daysync("run --date 20240303");
  EXPECT_EQ(rows("m"), (Lines{"1|a", "3|c"}));
}

TEST_P(Merge, AForcedOldLoadRollsNothingBack) {
  use_change_log(one_load);
  change(1, "'first'", 1);
  change(1, "'second'", 2);
  daysync("run --date 20240301 --to 20240302");
  EXPECT_THAT(daysync("rerun --date 20240301 log fold --force"),
              HasSubstr("could roll back rows of 20240302"));
  EXPECT_EQ(rows("inc"), Lines{"1|first"});
  EXPECT_EQ(rows("m"), Lines{"1|second"});
}

TEST_P(Merge, WithAVersionAnOldLoadAddsOnlyWhatIsNewer) {
  use_change_log(one_load, ", version: optime");
  change(1, "'first'", 1);
  change(1, "'second'", 2);
  daysync("run --date 20240301 --to 20240302");
  change(2, "'late'", 1);
  daysync("rerun --date 20240301 log --force");
  EXPECT_EQ(rows("m"), (Lines{"1|second", "2|late"}));
}

TEST_P(Merge, AnUnpartitionedIncrementWaitsForItsReader) {
  use_change_log(one_load);
  change(1, "'a'", 1);
  change(2, "'b'", 2);
  daysync("run --date 20240301 log");
  const auto output = daysync("run --date 20240302 log", 1);
  EXPECT_EQ(rows("inc"), Lines{"1|a"});
  follow_advice(output, "run --date 20240301 fold");
  daysync("run --date 20240302");
  EXPECT_EQ(rows("m"), (Lines{"1|a", "2|b"}));
}

TEST_P(Merge, AnUnpartitionedIncrementReachesBackOverWhatWasSkipped) {
  use_change_log(one_load);
  for (int day = 1; day <= 5; ++day) change(day, "'a'", day);
  daysync("run --date 20240301");
  for (const auto& [node, day] : {std::pair{"log", 2}, {"fold", 4}}) {
    daysync(std::string("skip ") + node);
    daysync("run --date " + march(day));
    daysync(std::string("resume ") + node);
    daysync("run --date " + march(day + 1));
    daysync("rerun --date " + march(day + 1));
    EXPECT_EQ(rows("inc", "id"), (Lines{std::to_string(day), std::to_string(day + 1)}));
  }
  EXPECT_EQ(rows("m", "id"), (Lines{"1", "2", "3", "4", "5"}));
}

TEST_P(Merge, AFilterThatCannotReachBackWaitsBeforeWriting) {
  use_change_log("where: \"date(optime) = '${yyyy-mm-dd}'\"");
  for (int day = 1; day <= 3; ++day) change(day, "'a'", day);
  daysync("run --date 20240301");
  const auto output = daysync("run --date 20240303", 1);
  EXPECT_EQ(rows("inc", "id"), Lines{"1"});
  follow_advice(output, "run --date 20240302 log");
  daysync("run --date 20240302 --to 20240303");
  EXPECT_EQ(rows("m", "id"), (Lines{"1", "2", "3"}));
}

TEST_P(Merge, APartitionedTargetBuildsEachDateOnThePrevious) {
  use_change_log(by_date, ", partition: \"ds=${bizdate}\"");
  change(1, "'first'", 1);
  change(1, "'second'", 2);
  daysync("run --date 20240301 --to 20240302");
  change(2, "'late'", 1);
  daysync("rerun --date 20240301");
  EXPECT_EQ(rows("m", "ds, id, v"),
            (Lines{"20240301|1|first", "20240301|2|late", "20240302|1|second", "20240302|2|late"}));
}

TEST_P(Merge, ASnapshotIsNotRebuiltFromLessThanItHad) {
  use_change_log(by_date, ", partition: \"ds=${bizdate}\"");
  change(1, "'a'", 1);
  change(2, "'b'", 2);
  daysync("run --date 20240301 --to 20240302");
  warehouse_.execute("delete from m where ds = '20240301'; delete from inc where ds = '20240301'");
  daysync("rerun --date 20240302 fold");
  EXPECT_EQ(state("fold", 2), "kept");
  EXPECT_EQ(rows("m"), (Lines{"1|a", "2|b"}));
}

TEST_P(Merge, RefusesNullAndRepeatedKeys) {
  use_change_log(by_date);
  change(1, "'a'", 1);
  change(1, "'b'", 1);
  EXPECT_THAT(daysync("run --date 20240301", 1), HasSubstr("inc ds=20240301 has a repeated key: id=1"));
  source_.execute("update change set id = null where v = 'b'");
  EXPECT_THAT(daysync("rerun --date 20240301", 1), HasSubstr("inc ds=20240301 has a NULL key: id=NULL"));
}

TEST_P(Merge, DoesNotRoundIntoANarrowerColumn) {
  configure("  fold: {kind: merge, from: dw.inc, to: dw.m, key: id}");
  const bool sqlite = GetParam() == Engine::sqlite;
  warehouse_.execute(
      sqlite ? "create table inc (id integer, v text); create table m (id integer, v integer)"
             : "create table inc (id integer, v numeric(5,3)); create table m (id integer, v numeric(5,2))");
  warehouse_.execute(sqlite ? "insert into inc values (7, '007')" : "insert into inc values (7, 1.239)");
  EXPECT_THAT(daysync("run --date 20240301", 1), HasSubstr("id=7"));
  EXPECT_EQ(rows("m"), Lines{});
}

constexpr const char* guide_recipe = R"(
  init: {kind: full, schedule: once, from: rds.item, to: dw.m}
  log: {kind: incremental, from: rds.item, cursor: optime, to: dw.inc, partition: "ds=${bizdate}"}
  fold: {kind: merge, from: dw.inc, to: dw.m, key: id})";

TEST_P(Merge, OldIncrementsDoNotRollBackAFreshFirstLoad) {
  configure(guide_recipe);
  daysync("run --date 20240301");
  put(1, "second", 2);
  put(2, "second", 2);
  daysync("run --date 20240302");
  put(1, "third", 3);
  source_.execute("delete from item where id = 2");
  daysync("rerun --date 20240301 init --force");
  EXPECT_EQ(rows("m"), Lines{"1|third"});
}

TEST_P(Merge, DoesNotStartOverWhenItsFirstLoadIsGone) {
  configure(guide_recipe);
  put(1, "old", 1);
  daysync("run --date 20240302");
  for (const auto& [loss, day] : {std::pair{"drop table m", 3}, {"delete from m", 4}}) {
    warehouse_.execute(loss);
    put(2, "new", day);
    follow_advice(daysync("run --date " + march(day), 1), "rerun --date 20240302 init");
    daysync("run --date " + march(day));
    EXPECT_EQ(rows("m"), (Lines{"1|old", "2|new"}));
  }
}

class MergeByScript : public Shop {
 protected:
  // Loads three days, of which the script skips the second. Returns what the third prints.
  std::string skip_a_day(const std::string& partition, const std::string& filter, int exit_code) {
    source_.execute(
        "create table change (id integer, v text, optime datetime); insert into change values "
        "(1, 'second', '2024-03-02'), (2, 'second', '2024-03-02'), (1, 'third', '2024-03-03')");
    warehouse_.execute("create table m (id bigint, v text)");
    configure("  log: {kind: incremental, from: rds.change, cursor: optime, to: dw.inc" + partition + R"(}
  fold:
    kind: sql
    connection: dw
    reads: inc
    sql: insert overwrite table m select coalesce(b.id, a.id), coalesce(b.v, a.v)
      from m a full join (select * from inc )" +
              filter + ") b on a.id = b.id");
    daysync("run --date 20240301");
    daysync("skip fold");
    daysync("run --date 20240302");
    daysync("resume fold");
    return daysync("run --date 20240303", exit_code);
  }
};
ON_BOTH_WAREHOUSES(MergeByScript);

TEST_P(MergeByScript, MakingUpASkippedDateReplaysTheLaterOnes) {
  skip_a_day(", partition: \"ds=${bizdate}\"", "where ds = '${bizdate}'", 0);
  daysync("run --date 20240302 fold");
  EXPECT_EQ(rows("m"), (Lines{"1|third", "2|second"}));
}

TEST_P(MergeByScript, AnUnpartitionedIncrementWaitsForTheDateThatItSkipped) {
  follow_advice(skip_a_day("", "", 1), "run --date 20240302 fold");
  daysync("run --date 20240303");
  EXPECT_EQ(rows("m"), (Lines{"1|third", "2|second"}));
}

}  // namespace
}  // namespace daysync::testing
