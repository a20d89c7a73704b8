#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/job/shared_cause.hpp"
#include "core/schedule/board.hpp"
#include "rig.hpp"

namespace daysync::testing {
namespace {

const char* const two_copies_and_a_report =
    R"(a: {kind: full, from: src.a, to: dw.a, partition: "ds=${bizdate}"}
  b: {kind: full, from: scarce.b, to: dw.b, partition: "ds=${bizdate}", retry_delay: 1h}
  other: {kind: shell, command: x}
  report: {kind: shell, command: x, after: [a, b]})";

const char* const increment_and_merge =
    R"(inc: {kind: incremental, from: src.t, cursor: at, to: dw.inc, partition: "ds=${bizdate}"}
  all: {kind: merge, from: dw.inc, to: dw.t, key: id})";

const char* const group_and_report = R"(ods: {kind: full, from: src.*, to: "dw.ods_${table}"}
  report: {kind: shell, command: x, after: ods})";

// A line for each: the title, how many instances it struck, is retrying and holds, and the command.
std::string causes_in(const Rig& rig) {
  std::string text;
  for (const RootCause& cause : rig.scheduler->root_causes(rig.now)) {
    text += fmt::format("{}: {} {} {} | {}\n", cause.title, cause.struck.size(), cause.retrying.size(),
                        cause.held.size(), cause.mend);
  }
  return text;
}

Outcome shared_failure(const Rig& rig, SharedFault::Kind kind, const std::string& connection) {
  return failure_of({ErrorCode::unavailable, "trouble", "", {kind, connection}}, *rig.config);
}

std::string rerun_failed(Rig& rig, RunRequest request = {.dates = all_dates}) {
  request.rerun = request.failed = true;
  rig.scheduler->submit(request, rig.now);
  return rig.drain();
}

TEST(RootCauses, AServerThatIsDownIsOneCauseAcrossNodesConnectionsDatesAndRetries) {
  Rig rig({.nodes = two_copies_and_a_report});
  rig.runner = [&](const Instance& instance) {
    if (instance.key.node == "other") return success();
    return shared_failure(rig, SharedFault::Kind::unreachable, instance.key.node == "a" ? "src" : "scarce");
  };
  rig.run_until("2016-11-15 00:31:00");
  EXPECT_EQ(causes_in(rig), "dw, scarce, src cannot be reached: 0 2 1 | \n");
  rig.run_until("2016-11-16 01:00:00");
  EXPECT_EQ(causes_in(rig), "dw, scarce, src cannot be reached: 3 1 2 | daysync rerun --failed\n");
}

TEST(RootCauses, DistinctFaultsStayDistinctAndEachCountsWhatItHolds) {
  Rig rig({.nodes = two_copies_and_a_report});
  rig.runner = [&](const Instance& instance) {
    if (instance.key.node == "other") return failure();
    return instance.key.node == "a" ? shared_failure(rig, SharedFault::Kind::refused, "src")
                                    : shared_failure(rig, SharedFault::Kind::full, "lite");
  };
  rig.run("20161114");
  EXPECT_EQ(causes_in(rig),
            "src refuses access: 1 0 1 | daysync rerun --failed\n"
            "the disk of lite is full: 1 0 1 | daysync rerun --failed\n"
            "other failed: 1 0 0 | daysync rerun --failed other\n");
}

TEST(RootCauses, ANodesOwnFaultIsOneOnAnyDateAndKeyButNotOnAnotherColumn) {
  Rig rig({.nodes = "a: {kind: shell, command: x}"});
  rig.runner = [](const Instance& instance) {
    const char* column = instance.key.date == day("20161114") ? "col2" : "col1";
    return Outcome{.reason = fmt::format("bad value in {} of key {}", column, instance.key.date.compact())};
  };
  rig.run("20161112-20161114");
  EXPECT_EQ(causes_in(rig),
            "a failed: 2 0 0 | daysync rerun --failed a\na failed: 1 0 0 | daysync rerun --failed a\n");
}

TEST(RootCauses, NodesWhoseMessagesDifferOnlyInTheirOwnTablesAreOneCause) {
  Rig rig({.nodes = std::string(group_and_report) + R"(
    three: {kind: shell, command: x}
    four: {kind: shell, command: x}
    also_four: {kind: shell, command: x})"});
  rig.list("ods", {{.name = {.name = "user"}}, {.name = {.name = "t1"}}, {.name = {.name = "t2"}}});
  rig.runner = [&](const Instance& instance) {
    const Node& node = *rig.config->find(instance.key.node);
    if (node.group.empty()) return Outcome{.reason = node.name == "three" ? "status 3" : "status 4"};
    return Outcome{
        .reason = fmt::format("src: denied to user 'me' for table `shop`.`{}`", node.from.slice.table.name)};
  };
  rig.run("20161114");
  EXPECT_EQ(causes_in(rig),
            "3 nodes of ods failed alike: 3 0 1 | daysync rerun --failed ods\n"
            "2 nodes failed alike: 2 0 0 | daysync rerun --failed\n"
            "three failed: 1 0 0 | daysync rerun --failed three\n");
}

TEST(RootCauses, APausedGroupIsOneCause) {
  Rig rig({.nodes = group_and_report});
  rig.list("ods", {{.name = {.name = "a"}}, {.name = {.name = "b"}}});
  for (const char* node : {"ods.a", "ods.b"}) rig.scheduler->set_recurrence(node, Recurrence::paused);
  rig.run_until("2016-11-15 01:00:00");
  EXPECT_EQ(causes_in(rig), "2 nodes of ods are paused: 2 0 1 | daysync resume ods\n");
}

TEST(RootCauses, WhatWaitsForAPersonIsACauseWithItsOwnCommand) {
  Rig rig({.nodes = R"(gate: {kind: shell, command: x, schedule: manual}
    behind_gate: {kind: shell, command: x, after: gate}
    parked: {kind: shell, command: x, recurrence: paused}
    behind_parked: {kind: shell, command: x, after: parked})"});
  rig.run_until("2016-11-16 01:00:00");
  EXPECT_EQ(causes_in(rig),
            "gate has not run: 2 0 2 | daysync run --date 20161114 --to 20161115 gate\n"
            "parked is paused: 2 0 2 | daysync resume parked\n");
}

TEST(RootCauses, AGapThatAFailureLeftIsThatFailuresAndIsMendedWithItEvenWithNoDaemon) {
  Rig rig({.nodes = increment_and_merge});
  rig.runner = [](const Instance& instance) {
    if (instance.key.text() == "inc 20161114") return failure();
    if (instance.key.node == "inc") return success();
    return Outcome{.kind = Outcome::Kind::blocked, .reason = "a gap", .hint = "fill it"};
  };
  rig.run_until("2016-11-16 01:00:00");
  EXPECT_EQ(causes_in(rig), "inc failed: 1 0 2 | daysync rerun --failed inc\n");
  EXPECT_EQ(rig.chain("all 20161115"), "all 20161115 < inc 20161114");

  rig.restart(Scheduler::Mode::on_request);
  EXPECT_EQ(causes_in(rig), "inc failed: 1 0 2 | daysync rerun --failed inc\n");
  rig.runner = ending({});
  EXPECT_EQ(rerun_failed(rig), "inc 20161114, all 20161114, all 20161115");
  EXPECT_EQ(causes_in(rig), "");
}

TEST(RerunFailed, RunsTheFailuresOfEveryDateAndWhatTheyHeldBackAndNothingElse) {
  Rig rig({.nodes = two_copies_and_a_report, .workers = 1, .mode = Scheduler::Mode::on_request});
  rig.runner = ending({"a 20161101", "a 20161112", "b 20161114"});
  rig.run("20161101", {"a"});
  rig.run("20161112-20161114");
  rig.restart();
  rig.runner = ending({});
  rig.on_start = [](const Start& start) { EXPECT_FALSE(start.instance.forced); };
  EXPECT_EQ(rerun_failed(rig), "a 20161101, a 20161112, report 20161112, b 20161114, report 20161114");
  EXPECT_EQ(rerun_failed(rig), "");
}

TEST(RerunFailed, DatesAndNamesNarrowItAndForceIsRefused) {
  Rig rig({.nodes = two_copies_and_a_report, .workers = 1, .mode = Scheduler::Mode::serving});
  rig.runner = ending({"a 20161112", "a 20161113", "other 20161113", "other 20161114"});
  rig.run("20161112-20161114");
  rig.runner = ending({});
  EXPECT_EQ(rerun_failed(rig, {.dates = {day("20161113"), day("20161114")}, .nodes = {"a"}}),
            "a 20161113, report 20161113");
  EXPECT_EQ(refusal([&] { rerun_failed(rig, {.dates = all_dates, .nodes = {"a"}, .force = true}); }),
            "--failed forces nothing | rerun the node by name and date with --force");
}

TEST(RerunFailed, RunsTheDatesThatAGroupFailedBeforeItsTablesWereKnownAndOnlyOnce) {
  Rig rig({.nodes = group_and_report, .workers = 1, .mode = Scheduler::Mode::on_request});
  rig.runner = ending({"ods 20161113", "ods 20161114"});
  rig.run("20161113-20161114");
  rig.restart();
  rig.list("ods", {{.name = {.name = "a"}}, {.name = {.name = "b"}}});
  EXPECT_EQ(
      rerun_failed(rig),
      "ods.a 20161113, ods.b 20161113, report 20161113, ods.a 20161114, ods.b 20161114, report 20161114");
  rig.list("ods", {{.name = {.name = "a"}}, {.name = {.name = "b"}}, {.name = {.name = "new"}}});
  EXPECT_EQ(rerun_failed(rig), "");
}

TEST(RerunFailed, LeavesATableThatEveryDateOverwritesWithItsLatestDate) {
  Rig rig({.nodes = R"(gate: {kind: shell, command: x}
    latest: {kind: sql, connection: dw, after: gate, sql: insert overwrite table t select 1}
    mail: {kind: shell, command: x, after: latest})",
           .workers = 1,
           .mode = Scheduler::Mode::serving});
  rig.runner = ending({"gate 20161110"});
  rig.run("20161110-20161112");
  rig.runner = ending({});
  EXPECT_EQ(rerun_failed(rig), "gate 20161110, latest 20161110, mail 20161110, latest 20161112");
  EXPECT_EQ(rig.rerun("20161111", {"latest"}), "latest 20161111, mail 20161111, latest 20161112");
}

TEST(RerunFailed, KeepsTheTokenByWhichATryThatCommittedIsFound) {
  Rig rig({.nodes = two_copies_and_a_report});
  rig.runner = ending({"a 20161114"});
  rig.run("20161114", {"a"});
  const std::string token = rig.inspect("a 20161114").token;
  ASSERT_NE(token, "");
  rig.on_start = [&](const Start& start) { EXPECT_EQ(start.instance.token, token); };
  EXPECT_EQ(rerun_failed(rig), "a 20161114");
}

}  // namespace
}  // namespace daysync::testing
