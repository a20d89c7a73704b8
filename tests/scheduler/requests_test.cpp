#include <gmock/gmock.h>

#include <set>

#include "rig.hpp"

namespace daysync::testing {
namespace {

constexpr auto by_hand = Scheduler::Mode::serving;

const std::string diamond = R"(top: {kind: shell, command: x}
                               left: {kind: shell, command: x, after: top}
                               right: {kind: shell, command: x, after: top}
                               bottom: {kind: shell, command: x, after: [left, right]})";

const std::string merged_report =
    R"(daily: {kind: incremental, from: src.t, cursor: at, to: dw.t, partition: ds=$<bizdate>}
       fold: {kind: merge, from: dw.t, to: dw.total, key: id}
       report: {kind: shell, command: x, after: fold})";

TEST(Run, TakesUnfinishedAncestorsAndRepeatsNothing) {
  Rig rig({.nodes = diamond, .mode = by_hand});
  EXPECT_EQ(rig.run("20161114", {"left"}), "top 20161114, left 20161114");
  EXPECT_EQ(rig.run("20161114", {"bottom"}), "right 20161114, bottom 20161114");

  const Submission again = rig.submit("20161114", {.nodes = {"top"}});
  EXPECT_TRUE(again.instances.empty());
  ASSERT_EQ(again.left_alone.size(), 1);
  EXPECT_EQ(again.left_alone[0].hint, "daysync rerun --date 20161114 top");
  EXPECT_EQ(rig.drain(), "");
}

TEST(Run, ABackfillHasEachDayOfALeapYearsFebruary) {
  Rig rig({.nodes = "a: {kind: shell, command: x}", .mode = by_hand});
  EXPECT_EQ(rig.run("20160227-20160301"), "a 20160227, a 20160228, a 20160229, a 20160301");
  EXPECT_EQ(rig.run("20150227-20150301"), "a 20150227, a 20150228, a 20150301");
}

TEST(Run, TheScheduledDateGoesAheadOfABackfill) {
  for (const std::string node :
       {"a: {kind: shell, command: x}",
        "a: {kind: incremental, from: src.t, cursor: at, to: dw.t, partition: ds=$<bizdate>}"}) {
    Rig rig({.nodes = node, .workers = 1});
    rig.submit("20161101-20161103");
    EXPECT_EQ(rig.start(), "a 20161101");
    rig.set_clock("2016-11-15 00:30");
    EXPECT_EQ(rig.drain(), "a 20161114, a 20161102, a 20161103");
  }
}

TEST(Run, TheScheduledDateOfAMergeStaysBehindItsBackfill) {
  Rig rig({.nodes = merged_report, .workers = 1});
  rig.submit("20161112-20161113", {.nodes = {"fold"}});
  EXPECT_EQ(rig.start(), "daily 20161112");
  rig.set_clock("2016-11-15 00:30");
  EXPECT_EQ(rig.drain(),
            "daily 20161114, fold 20161112, daily 20161113, fold 20161113, fold 20161114, report 20161114");
}

TEST(Run, NonsenseIsRefusedAndChangesNothing) {
  Rig rig({.nodes = diamond, .mode = by_hand});
  const auto refused = [&](std::string_view dates, const RunRequest& request) {
    return refusal([&] { rig.submit(dates, request); });
  };
  EXPECT_EQ(refused("20161114-20161116", {}), "20161116 is in the future | today is 20161115 in UTC");
  EXPECT_EQ(refused("20161114-20161113", {}),
            "the dates run backwards, from 20161114 to 20161113 | give the earlier one to --date");
  EXPECT_EQ(refused("20161114", {.rerun = true, .force = true}),
            "--force needs node names | name each node whose rows may be overwritten");
  EXPECT_THAT(refused("20161114", {.nodes = {"top", "botom"}}),
              ::testing::EndsWith(R"(did you mean "bottom"?)"));
  EXPECT_EQ(refused("10161114-20161114", {}),
            "a request may span 36600 dates and 1000000 instances at most | check the dates, or split the "
            "backfill");
  EXPECT_EQ(rig.store.writes, 0);
}

TEST(Run, TheLimitCountsAncestorsAndDescendants) {
  std::string line = "n0: {kind: shell, command: x}";
  for (int i = 1; i < 40; ++i) {
    line += "\nn" + std::to_string(i) + ": {kind: shell, command: x, after: n" + std::to_string(i - 1) + "}";
  }
  Rig rig({.nodes = line, .mode = by_hand});
  EXPECT_THAT(refusal([&] { rig.submit("19200101-20161114", {.nodes = {"n39"}}); }),
              ::testing::StartsWith("a request may span"));
  EXPECT_THAT(refusal([&] { rig.submit("19200101-20161114", {.nodes = {"n0"}, .rerun = true}); }),
              ::testing::StartsWith("a request may span"));
}

TEST(Run, InTheForegroundOnlyWhatIsAskedForRuns) {
  Rig rig({.nodes = diamond, .now = "2016-11-15 01:00"});
  EXPECT_EQ(rig.start(), "top 20161114");
  rig.restart(Scheduler::Mode::on_request);
  const std::size_t writes = rig.store.writes;
  EXPECT_EQ(rig.run_until("2016-11-20 00:00"), "");
  EXPECT_FALSE(rig.scheduler->can_go_on(key("top 20161114")));
  EXPECT_EQ(rig.status("top 20161114"),
            "waiting: the daemon died; nothing is running it | daysync run --date 20161114 top");
  EXPECT_EQ(rig.store.writes, writes);

  EXPECT_EQ(rig.run("20161115", {"top"}), "top 20161115");
  EXPECT_EQ(rig.run("20161114", {"left"}), "top 20161114, left 20161114");
  rig.restart(by_hand);
  EXPECT_EQ(rig.drain(), "right 20161114, bottom 20161114");
}

TEST(Rerun, TakesDescendantsUnlessToldNotTo) {
  Rig rig({.nodes = diamond, .mode = by_hand});
  rig.run("20161113-20161114");
  EXPECT_EQ(rig.rerun("20161113", {"left"}), "left 20161113, bottom 20161113");
  rig.submit("20161113", {.nodes = {"top"}, .rerun = true, .only = true});
  EXPECT_EQ(rig.drain(), "top 20161113");
}

TEST(Rerun, ReplaysTheLaterDatesThatBuildOnIt) {
  Rig rig({.nodes = merged_report, .workers = 1, .mode = by_hand});
  rig.run("20161112-20161114");
  EXPECT_EQ(rig.rerun("20161113", {"daily"}),
            "daily 20161113, fold 20161113, report 20161113, fold 20161114, report 20161114");
  rig.submit("20161113", {.nodes = {"fold"}, .rerun = true, .only = true});
  EXPECT_EQ(rig.drain(), "fold 20161113, fold 20161114");
}

TEST(Rerun, ReplaysALaterDateThatIsOnItsFirstRun) {
  Rig rig(
      {.nodes = "a: {kind: sql, connection: dw, sql: insert overwrite t select * from t}", .mode = by_hand});
  rig.run("20161113");
  rig.submit("20161114");
  EXPECT_EQ(rig.start(), "a 20161114");
  EXPECT_EQ(rig.rerun("20161113"), "a 20161113, a 20161114");
}

TEST(Rerun, FollowsAfterPreviousAsFarAsDatesHaveRun) {
  Rig rig({.nodes = "a: {kind: shell, command: x, after_previous: a}", .mode = by_hand});
  rig.run("20161110-20161113");
  EXPECT_EQ(rig.rerun("20161111"), "a 20161111, a 20161112, a 20161113");
}

TEST(Rerun, ForcesOnlyTheNamedNodesOnTheNamedDates) {
  Rig rig({.nodes = merged_report, .mode = by_hand});
  rig.run("20161113-20161114");
  std::string forced;
  rig.on_start = [&](const Start& run) { forced += run.instance.forced ? run.instance.key.text() : ""; };
  rig.submit("20161113", {.nodes = {"fold"}, .rerun = true, .force = true});
  rig.drain();
  rig.rerun("20161113", {"fold"});
  EXPECT_EQ(forced, "fold 20161113");
}

TEST(Rerun, OfARunningInstanceRunsItOnceMoreUnderANewToken) {
  Rig rig({.nodes = diamond, .mode = by_hand});
  std::set<std::string> tokens;
  rig.on_start = [&](const Start& run) { tokens.insert(run.instance.token); };
  rig.submit("20161114", {.nodes = {"left"}});
  EXPECT_EQ(rig.start(), "top 20161114");
  rig.submit("20161114", {.nodes = {"top"}, .rerun = true, .only = true});
  rig.submit("20161114", {.nodes = {"top"}, .rerun = true, .only = true});
  EXPECT_EQ(rig.drain(), "top 20161114, left 20161114");
  EXPECT_EQ(tokens.size(), 3);
}

TEST(Cancel, AWaitingInstanceEndsAndIsNotScheduledAgain) {
  Rig rig({.nodes = diamond, .now = "2016-11-15 01:00"});
  rig.start();
  EXPECT_FALSE(rig.scheduler->cancel(key("left 20161114"), rig.now));
  EXPECT_EQ(rig.drain(), "right 20161114");
  rig.restart();
  EXPECT_EQ(rig.run_until("2016-11-15 23:00"), "");
  EXPECT_EQ(rig.status("left 20161114"),
            "cancelled: cancelled before it ran | daysync run --date 20161114 left");
  EXPECT_EQ(rig.chain("bottom 20161114"), "bottom 20161114 < left 20161114");
  EXPECT_EQ(refusal([&] { rig.scheduler->cancel(key("top 20161114"), rig.now); }),
            "top 20161114 is not waiting, held or running | its state is succeeded");
}

TEST(Cancel, ARunningInstanceIsNotTriedAgainHoweverItEnds) {
  for (const Outcome& outcome : {Outcome{.kind = Outcome::Kind::cancelled}, passing_fault()}) {
    Rig rig({.nodes = diamond, .now = "2016-11-15 01:00"});
    rig.start();
    rig.submit("20161114", {.nodes = {"top"}, .rerun = true});
    EXPECT_TRUE(rig.scheduler->cancel(key("top 20161114"), rig.now));
    EXPECT_EQ(rig.finish(key("top 20161114"), outcome), "");
    EXPECT_EQ(rig.run_until("2016-11-15 23:00"), "");
  }
}

TEST(MarkDone, LetsDescendantsGoOnAndRecordsWhy) {
  Rig rig({.nodes = merged_report});
  rig.runner = ending({"fold 20161114"});
  rig.run_until("2016-11-15 01:00");
  rig.scheduler->mark_done(key("fold 20161114"), "fixed by hand", rig.now);
  EXPECT_EQ(rig.drain(), "report 20161114");
  EXPECT_EQ(rig.status("fold 20161114"), "succeeded: marked done: fixed by hand");

  std::vector<BizDate> passed_over;
  rig.on_start = [&](const Start& run) {
    if (run.instance.key.node == "fold") passed_over = run.precedents.marked_done;
  };
  rig.run_until("2016-11-16 01:00");
  EXPECT_EQ(passed_over, std::vector{day("20161114")});
}

TEST(MarkDone, IsRefusedForWhatRunsOrIsDoneOrIsInTheFuture) {
  Rig rig({.nodes = diamond, .now = "2016-11-15 01:00"});
  const auto refused = [&](std::string_view instance) {
    return refusal([&] { rig.scheduler->mark_done(key(instance), "", rig.now); });
  };
  rig.start();
  EXPECT_EQ(refused("top 20161114"),
            "top 20161114 cannot be marked done: its state is running | cancel it first");
  rig.drain();
  EXPECT_EQ(refused("top 20161114"), "top 20161114 cannot be marked done: its state is succeeded");
  EXPECT_EQ(refused("top 20161116"), "20161116 is in the future | today is 20161115 in UTC");
}

}  // namespace
}  // namespace daysync::testing
