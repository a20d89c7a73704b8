#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "on_terminal.hpp"
#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::EndsWith;

constexpr const char* until_go = "'until [ -e go ]; do sleep 0.02; done'";

[[nodiscard]] bool prints(const Process& process, const std::string& text) {
  return eventually([&] { return (process.out() + process.err()).contains(text); });
}

TEST(Progress, FitsASmallTerminalAndIsErasedAtTheEnd) {
  const DaemonProject project;
  std::string nodes;
  for (int i = 0; i < 6; ++i)
    nodes += fmt::format("  很长很长很长很长的用户表{}: {{command: {}}}\n", i, until_go);
  project.define(nodes, "workers: 6\ndefaults: {kind: shell}\n");
  Process run(on_terminal(project.command({"run", "--date", day}), 40, 5));
  ASSERT_TRUE(prints(run, "time left unknown\nand 4 more\n"));
  project.folder().write("go", "");
  const ProcessResult result = run.wait();
  EXPECT_EQ(result.exit_code, 0) << result;
  EXPECT_THAT(result.out, ContainsRegex("很长\\.\\.\\.61114   [0-9]+s, time left unknown\nand 4 more\n"
                                        "0/6 ended, [0-9]+s\n\r\x1b\\[4A\x1b\\[J"));
  EXPECT_THAT(result.out, HasSubstr("\x1b[JNODE "));
}

TEST(Progress, TimeLeftComesFromEarlierRunsUntilTheyAreOutlasted) {
  const DaemonProject project;
  project.define(fmt::format("  a: {{command: {0}}}\n  b: {{command: {0}, after: a}}\n", until_go),
                 "defaults: {kind: shell}\n");
  project.folder().write("go", "");
  project.out({"run", "--date", day});
  const auto rerun_shows = [&](const char* minutes, const Lines& texts) {
    project.edit_history(fmt::format("update runs set ended_at = started_at + {} * 60000000", minutes));
    std::filesystem::remove(project.path("go"));
    Process run(on_terminal(project.command({"rerun", "--date", day}), 80, 24));
    for (const std::string& text : texts) EXPECT_TRUE(prints(run, text)) << text << run.out();
    project.folder().write("go", "");
    run.wait();
  };
  rerun_shows("30", {"s, about 30m left\n[", "s, about 1h00m left\n"});
  rerun_shows("0", {"s, usually 0.0s\n"});
}

TEST(Progress, CountsRowsWithTheirRate) {
  const TestDatabase shop(Engine::sqlite);
  shop.execute("create table t as select value as id from generate_series(1, 200000)");
  const DaemonProject project;
  project.define(
      "  copy: {kind: full, from: shop.t, to: dw.t}\n",
      fmt::format("connections: {{shop: {{url: '{}', max_rate: 20000 rows/s}}, dw: 'sqlite:dw.db'}}\n",
                  shop.url()));
  Process run(on_terminal(project.command({"run", "--date", day}), 80, 24));
  ASSERT_TRUE(prints(run, "/s, "));
  project.out({"cancel", "--all"});
  EXPECT_THAT(run.wait().out, ContainsRegex("copy 20161114  [0-9]+,[0-9]{3} rows, [0-9]+k?/s, [0-9]+s, "));
}

TEST(Progress, IsPlainLinesWhenPipedAndSaysWhatItWaitsFor) {
  const TestDatabase shop(Engine::sqlite);
  shop.execute("create table t (id integer)");
  const DaemonProject project;
  project.define(
      "  copy: {kind: full, from: shop.t, to: dw.t, wait_for: {sql: select 1 from t, every: 100ms}}\n",
      fmt::format("connections: {{shop: '{}', dw: 'sqlite:dw.db'}}\n", shop.url()));
  Process run(project.command({"run", "--date", day}));
  ASSERT_TRUE(prints(run, "for its condition on shop, which is not true: select 1 from t\n"));
  shop.execute("pragma busy_timeout = 60000; insert into t values (1), (2)");
  const std::string progress = run.wait().err;
  EXPECT_THAT(progress, HasSubstr("\ncopy 20161114 running\n"));
  EXPECT_THAT(progress, ContainsRegex("\ncopy 20161114 succeeded, 2 rows in [0-9.m]+s\n$"));
  EXPECT_EQ(progress.find_first_of("\r\x1b"), std::string::npos);
}

TEST(Summary, OfManyRunsIsShortAndEndsWithWhatFailed) {
  const DaemonProject project;
  std::string nodes = "  report: {kind: shell, command: 'true', after: t0}\n";
  for (int i = 0; i < 60; ++i)
    nodes += fmt::format("  t{}: {{kind: shell, command: 'exit {}'}}\n", i, i < 30 ? std::max(i, 24) : 0);
  project.define(nodes);
  const std::string trouble =
      "5 of 6 root causes; `daysync why` lists them all:\n\n"
      "25 nodes failed alike (20161114)\n"
      "  the command exited with status 24\n"
      "  fails 25 nodes: t0, t1, t2, t3, t4, ...\n"
      "  blocks 1 node: report\n"
      "  hint: daysync logs --date 20161114 t";
  EXPECT_THAT(project.out({"run", "--date", day}, 1),
              ::testing::StartsWith("30 failed, 30 succeeded, 1 waiting.\n\n" + trouble));
  const std::string again = project.out({"run", "--date", day}, 1);
  EXPECT_THAT(again, HasSubstr("30 done already, and left alone. To do one again: "
                               "daysync rerun --date 20161114 t30\n\n" +
                               trouble));
  EXPECT_LT(std::ranges::count(again, '\n'), 35);
}

class StatusGrid : public ::testing::Test {
 protected:
  StatusGrid() {
    project.define(
        "  a: {command: 'true'}\n  用户: {command: 'test $DAYSYNC_BIZDATE != 20161031'}\n"
        "  b: {command: 'true'}\n  c: {command: 'true', recurrence: dry-run}\n",
        "defaults: {kind: shell}\n");
    project.out({"run", "--date", "20161029", "--to", "20161103"}, 1);
  }

  DaemonProject project;
};

TEST_F(StatusGrid, ShowsNodesByDatesAndThenTheTrouble) {
  const std::string status = project.out({"status"});
  EXPECT_THAT(status, ::testing::StartsWith(
                          "      2016-10  2016-11\n"
                          "NODE  29 30 31 01 02 03  ROWS\n"
                          "a      +  +  +  +  +  +\n"
                          "用户   +  +  F  +  +  +\n"
                          "b      +  +  +  +  +  +\n"
                          "c      p  p  p  p  p  p        dry-run\n\n"
                          "F failed  p passed  + succeeded\n\n"
                          "Root cause: 用户 failed (20161031)\n  the command exited with status 1\n"));
  EXPECT_THAT(status, EndsWith("No date after 20161103 has run.\nNo daemon is running.\n"));
  EXPECT_FALSE(project.json({"status"}).contains("grid"));
}

TEST_F(StatusGrid, FoldsNodesThatFaredAlikeAndNotesOlderFailures) {
  EXPECT_THAT(project.out({"status", "--limit", "3", "--days", "3"}),
              HasSubstr("NODE          01 02 03  ROWS\n"
                        "a and 1 more   +  +  +\n"
                        "c              p  p  p        dry-run\n"
                        "用户           +  +  +        20161031 failed\n"));
}

TEST_F(StatusGrid, FitsATerminalInColourUnlessNoColorIsSet) {
  Command command = project.command({"status"});
  EXPECT_THAT(output_of(on_terminal(command, 80, 24)), HasSubstr("\x1b[1;31mF\x1b[m"));
  command.env["NO_COLOR"] = "1";
  const std::string narrow = output_of(on_terminal(command, 33, 24));
  EXPECT_THAT(narrow, HasSubstr("NODE  31 01 02 03  ROWS\n"));
  EXPECT_THAT(narrow, Not(HasSubstr("\x1b")));
}

class Follow : public ::testing::TestWithParam<bool> {
 protected:
  void begin(const std::string& ending) {
    project.define(
        fmt::format("  a: {{kind: shell, command: 'echo one; until [ -e two ]; do sleep 0.02; done; "
                    "echo two; until [ -e go ]; do sleep 0.02; done; {}'}}\n",
                    ending));
    if (GetParam()) daemon = &project.start_daemon();
    run.emplace(project.command({"run", "--date", day}));
    ASSERT_TRUE(project.gets_file("state/logs/1.log"));
    follower.emplace(project.command({"logs", "--follow", "a"}));
    ASSERT_TRUE(prints(*follower, "| one\n"));
    project.folder().write("two", "");
    ASSERT_TRUE(prints(*follower, "| two\n"));
  }

  DaemonProject project;
  Process* daemon = nullptr;
  std::optional<Process> run;
  std::optional<Process> follower;
};

INSTANTIATE_TEST_SUITE_P(Logs, Follow, ::testing::Bool(),
                         [](const auto& mode) { return mode.param ? "Daemon" : "Foreground"; });

TEST_P(Follow, PrintsEveryLineOnceHoweverFarBehindItFalls) {
  begin("yes $(printf %01000d 0) | head -n 5000");
  follower->signal(SIGSTOP);
  project.folder().write("go", "");
  EXPECT_EQ(run->wait().exit_code, 0);
  follower->signal(SIGCONT);
  const ProcessResult followed = follower->wait();
  EXPECT_EQ(followed.exit_code, 0) << followed.err;
  EXPECT_GT(followed.out.size(), 5'000'000);
  EXPECT_TRUE(followed.out == project.read("state/logs/1.log"));
}

TEST_P(Follow, EndsWithTheRunAndGivesOneDocumentWithJson) {
  begin("echo three");
  Process as_json(project.command({"logs", "--follow", "a", "--json"}));
  project.folder().write("go", "");
  EXPECT_THAT(follower->wait().out, EndsWith(" succeeded: exited with 0\n"));
  EXPECT_EQ(Json::parse(as_json.wait().out).at("log"), project.read("state/logs/1.log"));
}

TEST_P(Follow, SaysSoIfDaysyncDies) {
  begin("true");
  (GetParam() ? *daemon : *run).signal(SIGKILL);
  const ProcessResult followed = follower->wait();
  EXPECT_EQ(followed.exit_code, 1);
  EXPECT_THAT(followed.err, ::testing::StartsWith("daysync: daysync died during the run\n"));
}

}  // namespace
}  // namespace daysync::testing
