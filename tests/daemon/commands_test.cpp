#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

constexpr const char* chain_nodes =
    "  first: {kind: shell, command: 'echo first $DAYSYNC_BIZDATE >> trace; echo hello; test ! -e broken'}\n"
    "  second: {kind: shell, after: first, command: 'echo second $DAYSYNC_BIZDATE >> trace'}\n";

// Every command must give the same answers in process and through the socket.
class Commands : public ::testing::TestWithParam<bool> {
 protected:
  void begin(const std::string& nodes, const std::string& other_keys = "") {
    project.define(nodes, other_keys);
    if (GetParam()) project.start_daemon();
  }

  DaemonProject project;
};

INSTANTIATE_TEST_SUITE_P(Both, Commands, ::testing::Bool(),
                         [](const auto& mode) { return mode.param ? "Daemon" : "Foreground"; });

TEST_P(Commands, RunDoesEachDateOnceAndRerunDoesItAgain) {
  begin(chain_nodes, "workers: 1\n");
  project.out({"run", "--date", "2016-11-13", "--to", day, "second"});
  EXPECT_EQ(project.read("trace"), "first 20161113\nsecond 20161113\nfirst 20161114\nsecond 20161114\n");

  project.folder().write("trace", "");
  EXPECT_THAT(project.out({"run", "--date", day, "first"}),
              ::testing::EndsWith("Nothing to run.\n\nLeft alone:\n"
                                  "  first 20161114: daysync rerun --date 20161114 first\n"));
  project.out({"rerun", "--date", day, "first", "--only"});
  project.out({"rerun", "--date", "20161113", "first"});
  EXPECT_EQ(project.read("trace"), "first 20161114\nfirst 20161113\nsecond 20161113\n");
}

TEST_P(Commands, AFailureIsExplainedAndCanBeMarkedDone) {
  begin(chain_nodes);
  project.folder().write("broken", "");
  const ProcessResult run = project.daysync({"run", "--date", day});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(run.err,
            "first 20161114 running\nfirst 20161114 failed: the command exited with status 1: hello\n");
  EXPECT_THAT(run.out, HasSubstr("Root cause: first failed (20161114)\n"
                                 "  the command exited with status 1: hello\n"
                                 "  blocks 1 node: second\n"
                                 "  hint: daysync logs --date 20161114 first\n"
                                 "  to go on: daysync rerun --failed first\n"));
  EXPECT_EQ(project.states(day), (States{{"first", "failed"}, {"second", "waiting"}}));

  const Json why = project.json({"why", "second"}).at("instances");
  ASSERT_EQ(why.size(), 2);
  EXPECT_EQ(why[0].at("bizdate"), day);
  EXPECT_EQ(why[1].at("reason"), "the command exited with status 1: hello");

  project.out({"mark-done", "first", "--date", day, "--reason", "loaded from the backup"});
  EXPECT_EQ(project.instance("first").at("reason"), "marked done: loaded from the backup");
  project.out({"run", "--date", day});
  EXPECT_EQ(project.read("trace"), "first 20161114\nsecond 20161114\n");
}

TEST_P(Commands, HistoryAndLogsFindRuns) {
  begin(chain_nodes, "workers: 1\n");
  project.out({"run", "--date", "20161113", "--to", day});
  const auto numbers = [&](const Project::Arguments& arguments) {
    const Json history = project.json(arguments);
    std::vector<int> found;
    for (const Json& run : history.at("runs")) found.push_back(run.at("run"));
    return found;
  };
  EXPECT_EQ(numbers({"history"}), (std::vector{4, 3, 2, 1}));
  EXPECT_EQ(numbers({"history", "first"}), (std::vector{3, 1}));
  EXPECT_EQ(numbers({"history", "--date", "20161113"}), (std::vector{2, 1}));
  EXPECT_EQ(numbers({"history", "first", "second", "--limit", "3"}), (std::vector{4, 3, 2}));

  EXPECT_THAT(project.out({"logs", "first"}), HasSubstr(" run 3: first 20161114, try 1, by command\n"));
  EXPECT_THAT(project.out({"logs", "first", "--date", "20161113"}), HasSubstr(" | hello\n"));
  EXPECT_EQ(project.json({"logs", "--run", "2"}).at("run").at("node"), "second");
  EXPECT_EQ(project.json({"logs", "first", "--run", "2"}, 2).at("error").at("message"),
            "run 2 is of second 20161113");
  EXPECT_EQ(project.json({"logs", "first", "--date", "20161101"}, 1).at("error").at("message"),
            "the history has no run of first for 20161101");
}

TEST_P(Commands, RecurrencesReachTheDescendants) {
  begin(chain_nodes);
  EXPECT_EQ(project.out({"skip", "first"}),
            "first: skip-execution\nThese descendants will be skipped too: second\n");
  project.out({"run", "--date", "20161112"});
  EXPECT_EQ(project.states("20161112"), (States{{"first", "skipped"}, {"second", "skipped"}}));

  EXPECT_EQ(project.out({"dry-run", "first"}), "first: dry-run\nThese descendants will still run: second\n");
  project.out({"run", "--date", "20161113"});
  EXPECT_EQ(project.states("20161113"), (States{{"first", "passed"}, {"second", "succeeded"}}));

  EXPECT_EQ(project.out({"pause", "first"}), "first: paused\nThese descendants will wait: second\n");
  project.out({"run", "--date", day}, 1);
  EXPECT_EQ(project.states(day), (States{{"first", "held"}, {"second", "waiting"}}));
  EXPECT_EQ(project.json({"status"}).at("recurrences"), (Json{{"first", "paused"}}));
  EXPECT_THAT(project.daysync({"check"}).err,
              ::testing::EndsWith(":4: first is set to paused by command, and has descendants (second); "
                                  "to undo that: daysync resume first\n"));

  project.out({"resume", "first"});
  project.out({"run", "--date", day});
  EXPECT_EQ(project.read("trace"), "second 20161113\nfirst 20161114\nsecond 20161114\n");
}

TEST_P(Commands, CancelDropsWhatWaits) {
  begin(chain_nodes);
  project.out({"pause", "first"});
  project.out({"run", "--date", "20161113", "--to", day}, 1);
  project.out({"cancel", "second", "--date", day});
  EXPECT_EQ(project.states(day), (States{{"first", "held"}, {"second", "cancelled"}}));
  project.out({"cancel"}, 2);
  EXPECT_EQ(project.json({"cancel", "--all"}).at("instances").size(), 3);
  EXPECT_EQ(project.out({"cancel", "first"}), "Nothing to cancel.\n");
}

TEST_P(Commands, StatusShowsTheLatestDateAndWhatIsUnfinished) {
  begin(chain_nodes);
  project.out({"run", "--date", "20161110"});
  project.out({"run", "--date", day});
  project.folder().write("broken", "");
  project.out({"run", "--date", "20161112"}, 1);
  const Json status = project.json({"status"});
  Lines shown;
  for (const Json& instance : status.at("instances")) {
    shown.push_back(instance.value("bizdate", "") + " " + instance.value("state", ""));
  }
  EXPECT_EQ(shown,
            (Lines{"20161114 succeeded", "20161114 succeeded", "20161112 failed", "20161112 waiting"}));
  EXPECT_EQ(status.at("daemon").is_null(), !GetParam());
}

TEST_P(Commands, ALongStatusCountsAllAndListsWhatNeedsALook) {
  begin(
      "  a: {kind: shell, command: 'true'}\n  b: {kind: shell, command: 'true'}\n"
      "  c: {kind: shell, command: 'true'}\n  d: {kind: shell, command: 'exit 3'}\n");
  project.out({"run", "--date", day}, 1);
  EXPECT_THAT(project.out({"status", "--date", day, "--limit", "2"}),
              ::testing::StartsWith("NODE  DATE      STATE      ROWS  REASON\n"
                                    "a     20161114  succeeded        exited with 0\n"
                                    "d     20161114  failed           the command exited with status 3\n\n"
                                    "1 failed, 3 succeeded.\n"
                                    "Not all are listed; name some nodes, or raise --limit.\n"));
  EXPECT_EQ(project.json({"status", "--limit", "4"}).at("more"), false);
}

TEST_P(Commands, BadUsageExitsWithTwoAndOneDocument) {
  begin(chain_nodes);
  const std::vector<std::pair<Project::Arguments, std::string>> cases{
      {{"run", "--date", "20160231"}, "\"20160231\" is not a date"},
      {{"run", "--date", "29990101"}, "29990101 is in the future"},
      {{"run", "--to", day}, "--to needs --date, the first date"},
      {{"rerun", "--force"}, "--force needs node names"},
      {{"run", "--retries", "-1"}, "`retries` must be a whole number from 0 to 1000"},
      {{"pause", "first", "frist"}, "unknown node \"frist\""},
      {{"why", "first", "second"}, "name exactly one node"},
      {{"stats"}, "there is no command \"stats\""},
      {{"run", "--fast"}, "The following argument was not expected: --fast"},
      {{}, "name a command"}};
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(project.json(arguments, 2).at("error").at("message"), message);
  }
  EXPECT_EQ(project.json({"status"}).at("recurrences"), Json::object());
  EXPECT_FALSE(project.has("trace"));
}

TEST_P(Commands, TheCommandThatForcesWorksAsPrinted) {
  const TestDatabase shop(Engine::sqlite);
  shop.execute("create table t (id integer); insert into t values (1)");
  begin("  copy: {kind: full, from: shop.t, to: dw.t, partition: 'ds=${bizdate}'}\n",
        fmt::format("connections: {{shop: '{}', dw: 'sqlite:dw.db'}}\n", shop.url()));
  project.out({"run", "--date", "20161113", "--to", day});
  shop.execute("insert into t values (2)");
  std::filesystem::rename(project.path("daysync.yaml"), project.path("my jobs.yaml"));

  const std::string forcing = "daysync rerun -c 'my jobs.yaml' --date 20161113 copy --force";
  EXPECT_THAT(project.out({"-c", "my jobs.yaml", "rerun", "--date", "20161113"}),
              ::testing::EndsWith("Not rewritten:\n  copy 20161113: " + forcing + "\n"));
  Command pasted = project.command({});
  pasted.argv = {"sh", "-c", R"(daysync() { "$0" --json "$@"; }; )" + forcing, DAYSYNC_BINARY};
  EXPECT_EQ(Json::parse(output_of(pasted)).at("instances").at(0).at("rows"), 2);
}

TEST_P(Commands, TablesAlignAndHoldNoControlCharacters) {
  begin(R"(  用户表: {kind: shell, command: 'printf "\033[2Jbad \377"; exit 1'})"
        "\n  ab: {kind: shell, command: 'exit 3'}\n");
  project.out({"run", "--date", day}, 1);
  EXPECT_THAT(project.out({"status", "--date", day}),
              ::testing::StartsWith(
                  "NODE    DATE      STATE   ROWS  REASON\n"
                  "用户表  20161114  failed        the command exited with status 1: \uFFFD[2Jbad \uFFFD\n"
                  "ab      20161114  failed        the command exited with status 3\n"));
  EXPECT_THAT(project.out({"logs", "用户表"}), HasSubstr("| \uFFFD[2Jbad \uFFFD\n"));
  EXPECT_THAT(project.json({"logs", "用户表"}).value("log", ""), HasSubstr("| \033[2Jbad \uFFFD\n"));
}

TEST(FileCommands, CheckAndPlanWriteNothing) {
  const TestDatabase shop(Engine::sqlite);
  shop.execute("create table t (id integer)");
  const DaemonProject project;
  project.define(
      "  report: {kind: shell, after: copy, command: 'echo ${bizdate}'}\n"
      "  copy: {kind: full, from: shop.t, to: dw.t, where: 'id < ${yyyy}'}\n",
      fmt::format("connections: {{shop: '{}', dw: 'sqlite:dw.db'}}\n", shop.url()));
  EXPECT_EQ(project.out({"check", "--connect"}),
            fmt::format("connection dw: ok\nconnection shop: ok\n{} is valid: 2 nodes, 2 connections.\n",
                        project.path("daysync.yaml").string()));
  const Json steps = project.json({"plan", "--date", day}).at("steps");
  ASSERT_EQ(steps.size(), 2);
  EXPECT_THAT(steps[0].at("statements").dump(), HasSubstr("id < 2016"));
  EXPECT_EQ(steps[1].at("after"), Json::array({"copy"}));
  EXPECT_THAT(project.out({"plan", "report"}), HasSubstr("1. report (shell, 00:30)\n   waits for copy\n"));

  shop.execute("drop table t");
  project.out({"check"});
  EXPECT_THAT(project.out({"check", "--connect"}, 1), HasSubstr("daysync.yaml:6: copy: "));
  EXPECT_FALSE(project.has("state"));
  EXPECT_FALSE(project.has("dw.db"));
}

TEST(FileCommands, EveryProblemIsReportedWithItsLine) {
  const DaemonProject project;
  project.define("  a: {kind: shel}\n  b: {kind: shell, command: x, retries: many}\n");
  for (const char* command : {"check", "run", "status", "serve"}) {
    const Json problems = project.json({command}, 2).at("problems");
    ASSERT_EQ(problems.size(), 2) << problems;
    EXPECT_EQ(problems[0].at("line"), 4);
    EXPECT_EQ(problems[1].at("line"), 5);
  }
  EXPECT_THAT(project.daysync({"check"}).err,
              ::testing::EndsWith("daysync: the configuration has 2 problems\n"));
  EXPECT_FALSE(project.has("state"));
}

TEST(FileCommands, HelpAndVersionNeedNoConfiguration) {
  const DaemonProject project;
  EXPECT_THAT(project.out({"--version"}), ::testing::MatchesRegex("daysync [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(project.out({"rerun", "--help"}), HasSubstr("Examples:\n  daysync rerun --failed"));
  EXPECT_THAT(project.json({"--help"}).value("help", ""), HasSubstr("mark-done"));
}

TEST(StateFolder, ReadingChangesNothing) {
  const DaemonProject project;
  project.define(chain_nodes);
  project.out({"run", "--date", day});
  const std::string before = project.read("state/history.db") + project.read("state/history.db-wal");
  for (const Project::Arguments& arguments : std::vector<Project::Arguments>{
           {"status"}, {"history"}, {"logs", "first"}, {"why", "first"}, {"check"}}) {
    project.out(arguments);
  }
  EXPECT_TRUE(project.read("state/history.db") + project.read("state/history.db-wal") == before);
}

TEST(StateFolder, ANewerHistoryIsRefused) {
  const DaemonProject project;
  project.define(chain_nodes);
  project.out({"status"});
  project.edit_history("pragma user_version = 99");
  for (const char* command : {"status", "run", "serve"}) {
    EXPECT_EQ(project.json({command}, 1).at("error").at("message"),
              project.path("state/history.db").string() +
                  " was written by a newer daysync: its schema is version 99, and this one knows 1");
  }
}

TEST(StateFolder, ItsFilesStayItsOwners) {
  const uid_t owner = ::geteuid() == 0 ? 65534 : ::geteuid();
  const DaemonProject project;
  project.define("  who: {kind: shell, command: 'id -u'}\n");
  ASSERT_EQ(::chmod(project.folder().path().c_str(), 0755), 0);
  std::filesystem::create_directory(project.path("state"));
  ASSERT_EQ(::chown(project.path("state").c_str(), owner, static_cast<gid_t>(-1)), 0);
  project.out({"run", "--date", day});
  EXPECT_THAT(project.out({"logs", "who"}), HasSubstr(fmt::format("| {}\n", owner)));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(project.path("state"))) {
    struct stat status{};
    ASSERT_EQ(::stat(entry.path().c_str(), &status), 0);
    EXPECT_EQ(status.st_uid, owner) << entry;
    EXPECT_EQ(status.st_mode & S_IRWXO, 0) << entry;
  }
}

TEST(StateFolder, APathTooLongForASocketWorks) {
  const DaemonProject project;
  const std::string folder = std::string(120, 'x') + "/state";
  project.configure(fmt::format("state_dir: {}\nnodes:\n{}", folder, chain_nodes));
  Process daemon(project.command({"serve", "--no-schedule"}));
  ASSERT_TRUE(project.gets_file(folder + "/daysync.sock"));
  project.out({"run", "--date", day});
  EXPECT_EQ(project.json({"status"}).at("daemon").at("pid"), daemon.pid());
}

}  // namespace
}  // namespace daysync::testing
