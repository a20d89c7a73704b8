#include <gmock/gmock.h>

#include "rig.hpp"

namespace daysync::testing {
namespace {

const std::string line_of_three = R"(a: {kind: shell, command: x}
                                     b: {kind: shell, command: x, after: a}
                                     c: {kind: shell, command: x, after: b}
                                     other: {kind: shell, command: x})";

const std::string guide_merge = R"(init: {kind: full, schedule: once, from: src.user, to: dw.users}
                                   daily: {kind: incremental, from: src.user, cursor: at, to: dw.changes}
                                   fold: {kind: merge, from: dw.changes, to: dw.users, key: id})";

TEST(Dependencies, AFailureHoldsBackOnlyWhatDependsOnIt) {
  Rig rig({.nodes = line_of_three});
  rig.runner = ending({"a 20161114"});
  EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "a 20161114, other 20161114");
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "a 20161115, other 20161115, b 20161115, c 20161115");
  EXPECT_EQ(rig.chain("c 20161114"), "c 20161114 < b 20161114 < a 20161114");
  EXPECT_EQ(rig.status("a 20161114"), "failed: no such column | daysync run --date 20161114 a");
  EXPECT_EQ(rig.status("b 20161114"),
            "waiting: waits for a 20161114 (failed) | daysync run --date 20161114 a");
  EXPECT_FALSE(rig.scheduler->can_go_on(key("c 20161114")));

  rig.runner = ending({});
  EXPECT_EQ(rig.run("20161114", {"a"}), "a 20161114, b 20161114, c 20161114");
}

TEST(Dependencies, KeptAndPassedRunsLetDescendantsGoOn) {
  for (const auto& [kind, state] :
       {std::pair(Outcome::Kind::kept, "kept"), {Outcome::Kind::passed, "passed"}}) {
    Rig rig({.nodes = line_of_three});
    rig.runner = ending({"a 20161114"}, {.kind = kind, .reason = "as it was"});
    rig.run_until("2016-11-15 01:00");
    EXPECT_EQ(rig.state("a 20161114"), state);
    EXPECT_EQ(rig.state("c 20161114"), "succeeded");
  }
}

TEST(Dependencies, AChildThatIsDueFirstWaitsForItsParentsTime) {
  Rig rig({.nodes = R"(a: {kind: full, from: src.t, to: dw.t, schedule: '03:00'}
                       b: {kind: sql, connection: dw, sql: select 1, reads: t})"});
  EXPECT_EQ(rig.run_until("2016-11-15 02:59"), "");
  EXPECT_TRUE(rig.scheduler->can_go_on(key("b 20161114")));
  EXPECT_EQ(rig.chain("b 20161114"), "b 20161114 < a 20161114");
  EXPECT_EQ(rig.run_until("2016-11-15 03:00"), "a 20161114, b 20161114");
}

TEST(Dependencies, AfterPreviousWaitsForThePreviousDate) {
  Rig rig({.nodes = R"(a: {kind: shell, command: x, after_previous: b}
                       b: {kind: shell, command: x, after: a})"});
  rig.runner = ending({"b 20161115"});
  EXPECT_EQ(rig.run_until("2016-11-18 01:00"), "a 20161114, b 20161114, a 20161115, b 20161115");
  EXPECT_EQ(rig.chain("a 20161116"), "a 20161116 < b 20161115");
  rig.runner = ending({});
  EXPECT_EQ(rig.run("20161115", {"b"}), "b 20161115, a 20161116, b 20161116, a 20161117, b 20161117");
}

TEST(Dependencies, OnlyDatesThatWriteTheirOwnPartitionsRunSideBySide) {
  const auto first_runs = [](const std::string& node) {
    Rig rig({.nodes = "a: {" + node + "}", .mode = Scheduler::Mode::serving});
    rig.submit("20161112-20161113");
    return rig.start();
  };
  const std::string increment = "kind: incremental, from: src.t, to: dw.t, cursor: at";
  EXPECT_EQ(first_runs(increment + ", partition: ds=$<bizdate>"), "a 20161112, a 20161113");
  EXPECT_EQ(first_runs(increment), "a 20161112");
  EXPECT_EQ(first_runs(increment + ", partition: m=$<yyyymm>"), "a 20161112");
  EXPECT_EQ(first_runs(increment + ", partition: ds=$<bizdate>, after_previous: a"), "a 20161112");
  EXPECT_EQ(first_runs(increment + ", partition: ds=$<bizdate>, first_run: history"), "a 20161112");
  EXPECT_EQ(first_runs("kind: shell, command: x"), "a 20161112");
  EXPECT_EQ(
      first_runs("kind: sql, connection: dw, sql: insert overwrite t partition (ds=$<bizdate>) select 1"),
      "a 20161112");
}

TEST(Dependencies, SqlThatBuildsOnItsOwnTableNeverPassesOverAFailedDate) {
  for (const std::string failing : {"daily 20161114", "fold 20161114"}) {
    Rig rig(
        {.nodes = R"(daily: {kind: incremental, from: src.t, cursor: at, to: dw.t, partition: ds=$<bizdate>}
                         fold: {kind: sql, connection: dw, reads: t, sql: insert overwrite u select * from u})"});
    rig.runner = ending({failing});
    rig.run_until("2016-11-16 01:00");
    EXPECT_EQ(rig.state("fold 20161115"), "waiting");
    EXPECT_THAT(rig.chain("fold 20161115"), ::testing::EndsWith(failing));
    rig.runner = ending({});
    EXPECT_THAT(rig.run("20161114"), ::testing::EndsWith("fold 20161114, fold 20161115"));
  }
}

TEST(Dependencies, AnUnpartitionedIncrementWaitsUntilItsReadersHaveFinishedTheDateBefore) {
  Rig rig({.nodes = guide_merge});
  rig.run_until("2016-11-15 01:00");
  rig.runner = ending({"fold 20161115"});
  EXPECT_EQ(rig.run_until("2016-11-18 01:00"), "daily 20161115, fold 20161115");
  EXPECT_EQ(rig.chain("daily 20161116"), "daily 20161116 < fold 20161115");
  rig.runner = ending({});
  EXPECT_EQ(rig.run("20161115", {"fold"}),
            "fold 20161115, daily 20161116, fold 20161116, daily 20161117, fold 20161117");
}

TEST(Dependencies, AnIncrementWaitsOnlyForTheReadersOfTheNewestLoad) {
  Rig rig({.nodes = guide_merge});
  rig.runner = ending({"fold 20161114"});
  rig.run_until("2016-11-17 01:00");
  rig.submit("20161115", {.nodes = {"daily"}, .rerun = true, .force = true});
  EXPECT_EQ(rig.drain(), "daily 20161115, fold 20161115, daily 20161116, fold 20161116");
}

TEST(Dependencies, ABlockedRunWaitsWithoutSpinningUntilTheGapIsFilled) {
  Rig rig({.nodes = R"(daily: {kind: incremental, from: src.t, cursor: at, to: dw.t, partition: ds=$<bizdate>}
                       fold: {kind: merge, from: dw.t, to: dw.all, key: id})"});
  rig.runner = ending({"fold 20161114"},
                      {.kind = Outcome::Kind::blocked, .reason = "20161113 is missing", .hint = "run it"});
  EXPECT_EQ(rig.run_until("2016-11-15 23:00"), "daily 20161114, fold 20161114");
  EXPECT_EQ(rig.status("fold 20161114"), "waiting: 20161113 is missing | run it");
  EXPECT_FALSE(rig.scheduler->can_go_on(key("fold 20161114")));
  rig.runner = ending({});
  EXPECT_EQ(rig.run("20161113", {"daily"}), "daily 20161113, fold 20161114");
}

TEST(Once, LoadingItAgainUnblocksTheMergeThatLostItsTable) {
  Rig rig({.nodes = guide_merge});
  rig.run_until("2016-11-15 01:00");
  rig.runner = ending({"fold 20161115"}, {.kind = Outcome::Kind::blocked, .reason = "users was dropped"});
  rig.run_until("2016-11-16 01:00");
  rig.runner = ending({});
  rig.submit("20161114", {.nodes = {"init"}, .rerun = true, .only = true});
  EXPECT_EQ(rig.drain(), "init 20161114, fold 20161115");
}

TEST(Once, RunsOneTimeAndBeforeTheOtherWritersOfItsTable) {
  Rig rig({.nodes = guide_merge, .now = "2016-11-15 01:00"});
  EXPECT_EQ(rig.start(), "init 20161114, daily 20161114");
  EXPECT_EQ(rig.finish(key("daily 20161114")), "");
  EXPECT_EQ(rig.finish(key("init 20161114")), "fold 20161114");
  rig.drain();
  rig.restart();
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "daily 20161115, fold 20161115");
  EXPECT_EQ(rig.inspect("init 20161115").key.text(), "init 20161114");
  EXPECT_EQ(rig.run("20161115"), "");
}

TEST(Once, SatisfiesItsDependantsForGoodEvenIfParked) {
  for (const auto parked : {Recurrence::skip_execution, Recurrence::dry_run, Recurrence::paused}) {
    Rig rig({.nodes = guide_merge});
    rig.run_until("2016-11-15 01:00");
    rig.scheduler->set_recurrence("init", parked);
    EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "daily 20161115, fold 20161115");
    EXPECT_EQ(rig.state("init 20161115"), "succeeded");
  }
}

TEST(Once, AFailedOneHoldsItsDependantsUntilItIsRun) {
  Rig rig({.nodes = R"(init: {kind: shell, command: x, schedule: once}
                       b: {kind: shell, command: x, after: init})"});
  rig.runner = ending({"init 20161114"});
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "init 20161114");
  EXPECT_EQ(rig.chain("b 20161115"), "b 20161115 < init 20161114");
  rig.runner = ending({});
  EXPECT_EQ(rig.run("20161114", {"init"}), "init 20161114, b 20161114, b 20161115");
}

TEST(Once, ABackfillRunsItOnItsFirstDate) {
  Rig rig({.nodes = guide_merge, .mode = Scheduler::Mode::on_request});
  EXPECT_EQ(rig.run("20161113-20161114"),
            "init 20161113, daily 20161113, fold 20161113, daily 20161114, fold 20161114");
  EXPECT_EQ(rig.rerun("20161114"), "daily 20161114, fold 20161114");
}

TEST(Once, MovesToAnEarlierChildThatItWouldOtherwiseWaitForInACircle) {
  Rig rig({.nodes = R"(init: {kind: shell, command: x, schedule: once, after_previous: b}
                       b: {kind: shell, command: x, after: init})",
           .mode = Scheduler::Mode::serving});
  rig.submit("20161114", {.nodes = {"init"}});
  EXPECT_EQ(rig.start(), "init 20161114");
  rig.submit("20161113", {.nodes = {"b"}});
  rig.restart();
  EXPECT_EQ(rig.drain(), "init 20161113, b 20161113");
}

TEST(Once, OneThatWasParkedBeforeItRanRunsWhenResumed) {
  for (const auto parked : {Recurrence::skip_execution, Recurrence::dry_run, Recurrence::paused}) {
    Rig rig({.nodes = "init: {kind: shell, command: x, schedule: once}"});
    rig.scheduler->set_recurrence("init", parked);
    EXPECT_EQ(rig.run_until("2016-11-15 12:00"), "");
    rig.scheduler->set_recurrence("init", Recurrence::normal);
    EXPECT_THAT(rig.run_until("2016-11-18 12:00"), ::testing::MatchesRegex("init 2016111[45]"));
    EXPECT_EQ(rig.store.instances.size(), 1);
  }
}

TEST(Recurrence, SkipExecutionSkipsDescendantsAndIsNotMadeUp) {
  Rig rig({.nodes = line_of_three});
  rig.scheduler->set_recurrence("a", Recurrence::skip_execution);
  EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "other 20161114");
  EXPECT_EQ(rig.status("a 20161114"),
            "skipped: the node is set to skip-execution | daysync run --date 20161114 a");
  EXPECT_EQ(rig.status("c 20161114"), "skipped: b 20161114 was skipped | daysync run --date 20161114 b");
  rig.scheduler->set_recurrence("a", Recurrence::normal);
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "a 20161115, other 20161115, b 20161115, c 20161115");
  EXPECT_EQ(rig.run("20161114"), "a 20161114, b 20161114, c 20161114");
}

TEST(Recurrence, DryRunPassesAndDescendantsRun) {
  Rig rig({.nodes = line_of_three});
  rig.scheduler->set_recurrence("b", Recurrence::dry_run);
  EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "a 20161114, other 20161114, c 20161114");
  EXPECT_EQ(rig.status("b 20161114"), "passed: the node is set to dry-run | daysync run --date 20161114 b");
}

TEST(Recurrence, ADryRunStillWaitsForItsParents) {
  Rig rig({.nodes = line_of_three});
  rig.scheduler->set_recurrence("b", Recurrence::dry_run);
  rig.runner = ending({"a 20161114"});
  EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "a 20161114, other 20161114");
}

TEST(Recurrence, PausedDatesAreHeldAndRunInOrderAfterResume) {
  Rig rig({.nodes = line_of_three, .workers = 1});
  rig.scheduler->set_recurrence("b", Recurrence::paused);
  rig.run_until("2016-11-16 01:00");
  rig.restart();
  EXPECT_EQ(rig.drain(), "");
  EXPECT_EQ(rig.status("b 20161114"), "held: the node is paused | daysync resume b");
  EXPECT_EQ(rig.state("c 20161115"), "waiting");
  EXPECT_FALSE(rig.scheduler->can_go_on(key("c 20161115")));
  rig.scheduler->set_recurrence("b", Recurrence::normal);
  EXPECT_EQ(rig.drain(), "b 20161114, c 20161114, b 20161115, c 20161115");
}

TEST(Recurrence, ACommandsSettingLastsUntilTheFilesValueChanges) {
  const auto node = [](const std::string& value) {
    return "a: {kind: shell, command: x, recurrence: " + value + "}";
  };
  Rig rig({.nodes = node("paused")});
  EXPECT_EQ(rig.scheduler->recurrence("a"), Recurrence::paused);
  rig.scheduler->set_recurrence("a", Recurrence::normal);
  rig.restart();
  rig.reload(node("paused"));
  EXPECT_EQ(rig.scheduler->recurrence("a"), Recurrence::normal);
  rig.reload(node("dry-run"));
  EXPECT_EQ(rig.scheduler->recurrence("a"), Recurrence::dry_run);
  rig.start();
  rig.restart();
  rig.reload(node("paused"));
  EXPECT_EQ(rig.scheduler->recurrence("a"), Recurrence::paused);
}

TEST(Recurrence, ANamedNodeRunsWhateverItsRecurrence) {
  for (const auto parked : {Recurrence::skip_execution, Recurrence::dry_run, Recurrence::paused}) {
    Rig rig({.nodes = "a: {kind: shell, command: x}"});
    rig.scheduler->set_recurrence("a", parked);
    EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "");
    EXPECT_EQ(rig.run("20161114"), "");
    EXPECT_EQ(rig.run("20161114", {"a"}), "a 20161114");
    EXPECT_EQ(rig.rerun("20161114"), "");
    EXPECT_EQ(rig.state("a 20161114"), parked == Recurrence::paused ? "held" : "succeeded");
    EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "");
  }
}

}  // namespace
}  // namespace daysync::testing
