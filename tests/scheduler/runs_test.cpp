#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "rig.hpp"

namespace daysync::testing {
namespace {

const std::string parent_and_child = R"(a: {kind: full, from: src.t, to: dw.t, partition: ds=$<bizdate>}
                                        b: {kind: shell, command: x, after: a})";
const std::string after_due = "2016-11-15 01:00";

Receipt receipt_of(const Rig& rig, std::string_view instance, std::string_view published) {
  const InstanceKey of = key(instance);
  return {.node = of.node, .date = of.date, .published_at = rig.instant(published), .rows = 5};
}

TEST(Retries, AFaultThatMayPassIsTriedAgainAfterTheDelayUnderOneToken) {
  Rig rig({.nodes = parent_and_child, .now = after_due});
  rig.runner = ending({"a 20161114"}, passing_fault());
  std::set<std::string> tokens;
  rig.on_start = [&](const Start& run) { tokens.insert(run.instance.token); };
  EXPECT_EQ(rig.run_until("2016-11-15 01:01:59"), "a 20161114");
  EXPECT_EQ(rig.status("a 20161114"), "waiting: retry 1 of 2 at 2016-11-15 01:02:00, after: connection lost");
  EXPECT_TRUE(rig.scheduler->can_go_on(key("b 20161114")));
  rig.restart();
  EXPECT_EQ(rig.run_until("2016-11-15 01:03:59"), "a 20161114");
  EXPECT_EQ(rig.run_until("2016-11-15 23:00"), "a 20161114");
  EXPECT_EQ(rig.state("a 20161114"), "failed");
  EXPECT_FALSE(rig.scheduler->can_go_on(key("b 20161114")));
  EXPECT_EQ(tokens.size(), 1);
}

TEST(Retries, APersonGetsOneTryUnlessTheyAskForMore) {
  Rig rig({.nodes = parent_and_child, .mode = Scheduler::Mode::serving});
  rig.runner = ending({"a 20161114"}, passing_fault());
  rig.submit("20161114");
  EXPECT_EQ(rig.run_until("2016-11-15 06:00"), "a 20161114");
  rig.submit("20161114", {.retries = 1});
  EXPECT_EQ(rig.run_until("2016-11-15 12:00"), "a 20161114, a 20161114");
}

TEST(Retries, AnInterruptedRunCostsNoneAndKeepsItsToken) {
  Rig rig({.nodes = "a: {kind: shell, command: x, retries: 0}", .now = after_due});
  std::set<std::string> tokens;
  rig.on_start = [&](const Start& run) { tokens.insert(run.instance.token); };
  for (int crash = 0; crash < 3; ++crash) {
    EXPECT_EQ(rig.start(), "a 20161114");
    rig.restart();
  }
  EXPECT_EQ(tokens.size(), 1);
}

TEST(Retries, AClockSteppedBackDoesNotPutOneOff) {
  Rig rig({.nodes = parent_and_child, .now = "2016-11-15 12:00"});
  rig.start();
  rig.finish(key("a 20161114"), passing_fault());
  rig.set_clock("2016-11-15 03:00");
  EXPECT_EQ(rig.run_until("2016-11-15 03:02"), "a 20161114, b 20161114");
}

TEST(Capacity, NoMoreRunThanThereAreWorkers) {
  Rig rig(
      {.nodes = "a: {kind: shell, command: x}\nb: {kind: shell, command: x}\nc: {kind: shell, command: x}",
       .now = after_due,
       .workers = 2});
  EXPECT_EQ(rig.start(), "a 20161114, b 20161114");
  EXPECT_EQ(rig.status("c 20161114"), "waiting: waits for one of the 2 workers");
  EXPECT_TRUE(rig.scheduler->can_go_on(key("c 20161114")));
  EXPECT_EQ(rig.finish(key("b 20161114")), "c 20161114");
}

TEST(Capacity, MaxRunsSparesItsConnectionAlone) {
  Rig rig({.nodes = R"(a: {kind: full, from: scarce.a, to: dw.a}
                       b: {kind: full, from: src.b, to: scarce.b}
                       c: {kind: full, from: src.c, to: dw.c})",
           .now = after_due});
  EXPECT_EQ(rig.start(), "a 20161114, c 20161114");
  EXPECT_EQ(rig.status("b 20161114"), "waiting: waits for connection scarce, which has max_runs: 1");
  EXPECT_EQ(rig.finish(key("a 20161114")), "b 20161114");
}

TEST(Capacity, ASingleWriterEngineHasOneWriterAndAnyReaders) {
  Rig rig({.nodes = R"(a: {kind: full, from: src.a, to: lite.a}
                       b: {kind: sql, connection: lite, sql: delete from b}
                       c: {kind: full, from: lite.c, to: dw.c})",
           .now = after_due});
  EXPECT_EQ(rig.start(), "a 20161114, c 20161114");
  EXPECT_EQ(rig.status("b 20161114"), "waiting: waits for a 20161114, as lite takes one writer at a time");
  EXPECT_EQ(rig.finish(key("a 20161114")), "b 20161114");
}

TEST(Capacity, TwoNodesNeverWriteOneSliceAtOnce) {
  Rig rig({.nodes = R"(a: {kind: sql, connection: dw, sql: insert overwrite t partition (r=eu) select 1}
                       b: {kind: sql, connection: dw, sql: insert overwrite t partition (r=eu) select 2}
                       c: {kind: sql, connection: dw, sql: insert overwrite t partition (r=us) select 3})",
           .now = after_due});
  EXPECT_EQ(rig.start(), "a 20161114, c 20161114");
  EXPECT_EQ(rig.finish(key("a 20161114")), "b 20161114");
}

TEST(Capacity, AReaderGetsEachDateOfATableBeforeTheNextReplacesIt) {
  Rig rig({.nodes = R"(a: {kind: sql, connection: dw, sql: insert overwrite t select 1}
                       b: {kind: sql, connection: dw, sql: select 1, reads: t})",
           .mode = Scheduler::Mode::serving});
  rig.submit("20161113-20161114");
  EXPECT_EQ(rig.start(), "a 20161113");
  EXPECT_EQ(rig.finish(key("a 20161113")), "b 20161113");
  EXPECT_EQ(rig.finish(key("b 20161113")), "a 20161114");
}

TEST(Reload, ARunUnderWayOutlivesItsNodeAndKeepsItsWorker) {
  Rig rig({.nodes = parent_and_child, .now = after_due, .workers = 1});
  EXPECT_EQ(rig.start(), "a 20161114");
  rig.reload("c: {kind: shell, command: x}");
  EXPECT_EQ(rig.start(), "");
  EXPECT_EQ(rig.finish(key("a 20161114")), "c 20161114");
  EXPECT_EQ(rig.state("a 20161114"), "succeeded");
  EXPECT_EQ(rig.status("b 20161114"), "waiting: its node is no longer in the configuration");
  rig.reload(parent_and_child);
  EXPECT_EQ(rig.drain(), "b 20161114");
}

TEST(Reload, NewDependenciesApplyToWhatIsWaiting) {
  Rig rig({.nodes = parent_and_child, .now = after_due});
  rig.runner = ending({"a 20161114"});
  rig.drain();
  rig.reload("b: {kind: shell, command: x, after: c}\nc: {kind: shell, command: x}");
  EXPECT_EQ(rig.drain(), "c 20161114, b 20161114");
}

TEST(Reload, ANewTimeNeitherRepeatsNorLosesADate) {
  const auto at = [](std::string_view time) {
    return fmt::format("a: {{kind: shell, command: x, schedule: '{}'}}", time);
  };
  Rig rig({.nodes = at("00:30")});
  EXPECT_EQ(rig.run_until(after_due), "a 20161114");
  rig.reload(at("05:00"));
  EXPECT_EQ(rig.run_until("2016-11-16 04:00"), "");
  rig.reload(at("00:30"));
  EXPECT_EQ(rig.drain(), "a 20161115");
}

TEST(Restore, TheScheduleWaitsForReceiptsAndBeginsAfterTheNewest) {
  Rig rig({.nodes = parent_and_child, .now = after_due});
  rig.scheduler->set_awaiting_receipts("dw", true);
  EXPECT_EQ(rig.drain(), "");
  EXPECT_EQ(rig.status("a 20161114"),
            "waiting: waits until the receipts in dw have been read | daysync check --connect");
  rig.scheduler->restore(receipt_of(rig, "a 20161112", "2016-11-13 00:31"));
  rig.scheduler->set_awaiting_receipts("dw", false);
  EXPECT_EQ(rig.drain(), "a 20161113, a 20161114, b 20161114");
  EXPECT_EQ(rig.status("a 20161112"), "succeeded: restored from its receipt in the warehouse");
  EXPECT_EQ(rig.inspect("a 20161112").rows, 5);
}

TEST(Restore, AProvisionalReceiptDoesNotStandForItsDate) {
  for (const bool already_due : {false, true}) {
    Rig rig({.nodes = parent_and_child, .now = after_due});
    if (already_due) {
      rig.start();
      rig.restart();
    }
    Receipt receipt = receipt_of(rig, "a 20161114", "2016-11-14 15:00");
    receipt.provisional = true;
    rig.scheduler->restore(receipt);
    EXPECT_EQ(rig.drain(), "a 20161114, b 20161114") << already_due;
  }
}

TEST(Restore, AOnceNodeWithAReceiptNeverRunsAgain) {
  Rig rig({.nodes = R"(init: {kind: full, schedule: once, from: src.t, to: dw.t}
                       b: {kind: shell, command: x, after: init})",
           .now = after_due});
  rig.scheduler->restore(receipt_of(rig, "init 20150101", "2015-01-02 00:31"));
  EXPECT_EQ(rig.drain(), "b 20161114");
  EXPECT_TRUE(rig.scheduler->notices().empty());
}

TEST(Restore, AnOlderReceiptDoesNotHideAFailedRerun) {
  Rig rig({.nodes = parent_and_child, .now = after_due});
  rig.drain();
  rig.runner = ending({"a 20161114"});
  rig.set_clock("2016-11-15 02:00");
  rig.rerun("20161114");
  rig.scheduler->restore(receipt_of(rig, "a 20161114", after_due));
  EXPECT_EQ(rig.state("a 20161114"), "failed");
}

// Twice the job may cost twice the store's work, and a little more.
void expect_linear(const std::function<std::size_t(int size)>& work_for) {
  const std::size_t small = work_for(1000);
  EXPECT_LT(work_for(2000), small * 22 / 10);
}

std::size_t work_of_a_night(const std::string& nodes, std::size_t expected_runs) {
  Rig rig({.nodes = nodes, .now = after_due});
  std::size_t runs = 0;
  rig.on_start = [&](const Start&) { ++runs; };
  rig.drain();
  EXPECT_EQ(runs, expected_runs);
  return rig.store.work;
}

TEST(Scale, ALongChainOfNodes) {
  expect_linear([](int size) {
    std::string nodes = "n0: {kind: shell, command: x}";
    for (int i = 1; i < size; ++i)
      nodes += fmt::format("\nn{}: {{kind: shell, command: x, after: n{}}}", i, i - 1);
    return work_of_a_night(nodes, size);
  });
}

TEST(Scale, ThousandsOfTablesBetweenOneParentAndOneChild) {
  expect_linear([](int size) {
    std::string nodes = "init: {kind: shell, command: x, schedule: once}";
    std::string names = "init";
    for (int i = 0; i < size; ++i) {
      nodes += fmt::format("\nn{0}: {{kind: full, from: src.t{0}, to: lite.t{0}, after: init}}", i);
      names += fmt::format(", n{}", i);
    }
    return work_of_a_night(nodes + "\nlast: {kind: shell, command: x, after: [" + names + "]}", size + 2);
  });
}

TEST(Scale, YearsOfBackfillAndOfReplay) {
  expect_linear([](int size) {
    Rig rig(
        {.nodes = R"(daily: {kind: incremental, from: src.t, cursor: at, to: lite.t, partition: ds=$<bizdate>}
                         fold: {kind: merge, from: lite.t, to: lite.total, key: id}
                         report: {kind: shell, command: x, after: fold, after_previous: report})",
         .mode = Scheduler::Mode::serving});
    int runs = 0;
    rig.on_start = [&](const Start&) { ++runs; };
    const std::string first = (day("20161115") - size).compact();
    rig.run(first + "-20161114");
    rig.rerun(first);
    EXPECT_EQ(runs, (5 * size) + 1);
    return rig.store.work;
  });
}

TEST(Scale, YearsOfHeldDatesCostANightNothing) {
  expect_linear([](int size) {
    Rig rig({.nodes = parent_and_child});
    rig.scheduler->set_recurrence("a", Recurrence::paused);
    EXPECT_EQ(rig.run_until(rig.now + std::chrono::days(size)), "");
    rig.scheduler->set_recurrence("a", Recurrence::normal);
    rig.drain();
    EXPECT_TRUE(rig.store.open_instances().empty());
    return rig.store.work;
  });
}

}  // namespace
}  // namespace daysync::testing
