#include <fmt/format.h>

#include <csignal>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

// Its shell has a child that ignores SIGTERM, whose number it leaves in the file `started`.
std::string stubborn_node(const std::string& other_keys = "") {
  return "  slow:\n    kind: shell\n"
         "    command: (trap '' TERM; exec sleep 600) & echo $! > pid; mv pid started; wait\n" +
         other_keys;
}

bool stubborn_child_ends(const DaemonProject& project) {
  const pid_t child = std::stoi(project.read("started"));
  return eventually([&] { return !is_alive(child); });
}

TEST(Shell, GetsItsDateAndFolderButNoPasswordOrInput) {
  const DaemonProject project;
  project.folder().write("jobs/more.yaml",
                         "nodes:\n  probe: {kind: shell, command: 'env > env; cat > input; ls /proc/$$/fd; "
                         "grep -E \"Sig(Blk|Ign)\" /proc/self/status > signals'}\n");
  project.configure(
      "state_dir: state\ninclude: jobs/*.yaml\n"
      "connections: {rds: {url: 'mysql://sync@127.0.0.1:1/shop', password_env: RDS_PASSWORD}}\n");
  Command run = project.command({"run", "--date", day});
  run.env.insert({{"RDS_PASSWORD", "a-long-secret"}, {"WATCHDOG_USEC", "5"}, {"KEPT", "yes"}});
  run.input = "typed";
  output_of(run);
  const std::string environment = "\n" + project.read("jobs/env");
  EXPECT_THAT(environment, ::testing::AllOf(HasSubstr("\nDAYSYNC_BIZDATE=20161114\n"),
                                            HasSubstr("\nDAYSYNC_NODE=probe\n"), HasSubstr("\nKEPT=yes\n"),
                                            Not(HasSubstr("RDS_PASSWORD")), Not(HasSubstr("WATCHDOG_USEC"))));
  EXPECT_EQ(project.read("jobs/input"), "");
  // Signals 32 and 33 are the C library's own.
  EXPECT_THAT(project.read("jobs/signals"), ::testing::MatchesRegex("SigBlk:\t0+\nSigIgn:\t0+(18|1|8)?0+\n"));
  EXPECT_THAT(project.out({"logs", "probe"}),
              ::testing::AllOf(HasSubstr("| 2\n"), Not(HasSubstr("| 3\n")), Not(HasSubstr("| 4\n"))));
}

TEST(Shell, ABackgroundProcessNeitherHoldsUpNorOutlivesTheRun) {
  const DaemonProject project;
  project.define("  quick: {kind: shell, command: 'sleep 600 & echo $! > started'}\n");
  project.out({"run", "--date", day});
  EXPECT_TRUE(stubborn_child_ends(project));
}

TEST(Shell, AllOutputReachesTheLogAndTheLastLineTheReason) {
  const DaemonProject project;
  project.define(
      "  noisy: {kind: shell, command: 'head -c 300000 /dev/zero | tr -c x x; echo; seq 9999; exit 4'}\n");
  project.out({"run", "--date", day}, 1);
  EXPECT_EQ(project.runs(), Lines{"noisy failed: the command exited with status 4: 9999"});
  const std::string log = project.read("state/logs/1.log");
  EXPECT_EQ(std::ranges::count(log.substr(log.find("| "), log.find("| 1\n") - log.find("| ")), 'x'), 300000);
}

TEST(Retries, AreMadeOnlyWhenAskedForAndOnlyForFaultsThatMayPass) {
  const DaemonProject project;
  project.define(
      "  flaky: {kind: shell, command: 'echo >> tries; test $(wc -l < tries) -ge 4'}\n"
      "  missing: {kind: shell, command: 'exit 127'}\n",
      "defaults: {retry_delay: 10ms}\n");
  project.out({"run", "--date", day, "flaky"}, 1);
  EXPECT_EQ(project.runs().size(), 1);
  project.out({"run", "--date", day, "--retries", "5"}, 1);
  EXPECT_EQ(project.states(day), (States{{"flaky", "succeeded"}, {"missing", "failed"}}));
  EXPECT_EQ(project.json({"history", "flaky"}).at("runs").at(0).at("try"), 4);
  EXPECT_EQ(project.json({"history", "missing"}).at("runs").size(), 1);
}

TEST(Timeout, EndsTheRunAndIsRetried) {
  const DaemonProject project;
  project.define("  slow: {kind: shell, command: 'sleep 600', timeout: 200ms, retry_delay: 10ms}\n");
  project.out({"run", "--date", day, "--retries", "1"}, 1);
  EXPECT_EQ(project.runs(), Lines(2, "slow failed: timed out after 200ms"));
}

TEST(Cancel, EndsTheWholeProcessGroupAndTheWaitingCommand) {
  DaemonProject project;
  project.define(stubborn_node());
  project.start_daemon();
  Process run(project.command({"run", "--date", day}));
  ASSERT_TRUE(project.gets_file("started"));
  EXPECT_EQ(project.json({"cancel", "slow"}).at("instances").at(0).at("state"), "cancelled");
  EXPECT_EQ(run.wait().exit_code, 1);
  EXPECT_TRUE(stubborn_child_ends(project));
  EXPECT_EQ(project.runs(), Lines{"slow cancelled: cancelled by command"});
}

TEST(Cancel, ACommandThatExitsCleanlyWhenStoppedHasNotSucceeded) {
  DaemonProject project;
  project.define(
      "  slow: {kind: shell, command: 'trap \"touch tidied; exit 0\" TERM; sleep 600 & touch started; "
      "wait'}\n");
  project.start_daemon();
  project.out({"run", "--date", day, "--no-wait"});
  ASSERT_TRUE(project.gets_file("started"));
  project.out({"cancel", "--all"});
  EXPECT_TRUE(project.has("tidied"));
  EXPECT_EQ(project.instance("slow").at("state"), "cancelled");
}

TEST(Cancel, EndsTheQueryOnTheServer) {
  struct Case {
    Engine engine;
    const char* slow_query;
    const char* count_of_it;
  };
  for (const Case& server : {Case{Engine::mysql, "select sleep(600) as s",
                                  "select count(*) from information_schema.processlist where db = database() "
                                  "and state = 'User sleep'"},
                             Case{Engine::postgresql, "select 1 as s from pg_sleep(600)",
                                  "select count(*) from pg_stat_activity where datname = current_database() "
                                  "and wait_event = 'PgSleep'"}}) {
    const TestDatabase shop(server.engine);
    DaemonProject project;
    project.define(
        fmt::format("  slow: {{kind: full, from: shop, query: '{}', to: dw.t}}\n", server.slow_query),
        fmt::format("connections: {{shop: '{}', dw: 'sqlite:dw.db'}}\n", shop.url()));
    project.start_daemon();
    project.out({"run", "--date", day, "--no-wait"});
    ASSERT_TRUE(eventually([&] { return shop.value(server.count_of_it) == "1"; }));
    project.out({"cancel", "slow", "--date", day});
    EXPECT_TRUE(eventually([&] { return shop.value(server.count_of_it) == "0"; }));
    EXPECT_EQ(project.runs(), Lines{"slow cancelled: cancelled by command"});
    EXPECT_THAT(project.out({"logs", "slow"}), HasSubstr(server.slow_query));
  }
}

TEST(Worker, ItsDeathFailsOnlyItsRunAndLeavesNoProcess) {
  DaemonProject project;
  project.define(stubborn_node() + "  other: {kind: shell, command: 'true'}\n");
  const Process& daemon = project.start_daemon();
  project.out({"run", "--date", day, "slow", "--no-wait"});
  ASSERT_TRUE(project.gets_file("started"));
  ASSERT_EQ(::kill(children_of(daemon.pid()).at(0), SIGKILL), 0);
  ASSERT_TRUE(project.reaches("slow", "failed"));
  EXPECT_EQ(project.runs(), Lines{"slow failed: the worker was killed by signal 9 (Killed)"});
  EXPECT_TRUE(stubborn_child_ends(project));
  project.out({"run", "--date", day, "other"});
}

TEST(Worker, EndsItsCommandsWhenTheDaemonIsKilled) {
  DaemonProject project;
  project.define(stubborn_node());
  const Process& daemon = project.start_daemon();
  Process run(project.command({"run", "--date", day, "--json"}));
  ASSERT_TRUE(project.gets_file("started"));
  daemon.signal(SIGKILL);
  EXPECT_EQ(Json::parse(run.wait().out).at("error").at("message"),
            "the daemon went away before it had answered");
  EXPECT_TRUE(stubborn_child_ends(project));
}

TEST(Foreground, AnswersOnTheSocketButRefusesASecondRun) {
  const DaemonProject project;
  project.define(gated_node);
  Process run(project.command({"run", "--date", day}));
  ASSERT_TRUE(project.gets_file("started"));
  EXPECT_EQ(project.json({"status"}).at("daemon").at("mode"), "foreground");
  for (const char* command : {"run", "serve"}) {
    EXPECT_THAT(project.json({command}, 1).at("error").value("message", ""),
                HasSubstr(fmt::format("(pid {}) is already running", run.pid())));
  }
  project.folder().write("go", "");
  EXPECT_EQ(run.wait().exit_code, 0);
  EXPECT_FALSE(project.has("state/daysync.sock"));
}

TEST(Foreground, CtrlCCancelsWhatItAskedForAndSigtermLeavesItOpen) {
  const std::vector<std::pair<int, std::string>> endings{{SIGINT, "cancelled"}, {SIGTERM, "waiting"}};
  for (const auto& [signal, state] : endings) {
    const DaemonProject project;
    project.define(std::string(gated_node) + "  next: {kind: shell, after: slow, command: 'true'}\n");
    Process run(project.command({"run", "--date", day}));
    ASSERT_TRUE(project.gets_file("started"));
    run.signal(signal);
    EXPECT_EQ(run.wait().exit_code, 1);
    EXPECT_EQ(project.states(day), (States{{"slow", state}, {"next", state}}));
  }
}

TEST(Secrets, NoPasswordReachesALogAReplyTheHistoryOrTheProcessList) {
  const TestDatabase shop(Engine::mysql);
  const TestDatabase dw(Engine::postgresql);
  shop.execute("create table t (id int); insert into t values (1)");
  DaemonProject project;
  const std::string wrong = "not-the-password";
  project.folder().write("password", wrong + "\n");
  project.define(
      fmt::format("{0}  copy: {{kind: full, from: shop.t, to: dw.t}}\n"
                  "  refused: {{kind: full, from: locked.t, to: dw.u}}\n"
                  "  quoted: {{kind: sql, connection: dw, sql: \"select '{1}'\"}}\n"
                  "  unmet: {{kind: shell, command: 'true', wait_for: {{connection: shop, timeout: 1ms, "
                  "every: 100ms, sql: \"select 'x' = '{1}'\"}}}}\n"
                  "  wrong: {{kind: shell, command: 'true', wait_for: {{connection: shop, "
                  "sql: \"select nope, '{1}'\"}}}}\n"
                  "  leaky: {{kind: shell, command: 'env; cat daysync.yaml password; exit 1'}}\n",
                  gated_node, dw.server().password),
      fmt::format("alerts: {{file: {{command: 'cat >> alerts'}}}}\nconnections:\n  shop: {}\n  dw: {}\n"
                  "  locked: {{url: 'mysql://{}@127.0.0.1:{}/{}', password_file: password}}\n",
                  shop.url(), dw.url(), shop.server().user, shop.server().port, shop.name()));
  const Process& daemon = project.start_daemon();
  std::string seen;
  const auto look = [&](const ProcessResult& result) { seen += result.out + result.err; };
  project.out({"run", "--date", day, "slow", "--no-wait"});
  ASSERT_TRUE(project.gets_file("started"));
  for (const pid_t pid : {daemon.pid(), children_of(daemon.pid()).at(0)}) {
    seen += read_file(fmt::format("/proc/{}/cmdline", pid));
  }
  project.folder().write("go", "");
  for (const Project::Arguments& arguments : std::vector<Project::Arguments>{{"run", "--date", day},
                                                                             {"status", "--json"},
                                                                             {"history", "--json"},
                                                                             {"check", "--connect"},
                                                                             {"why", "--json"},
                                                                             {"verify", "--date", day},
                                                                             {"plan"}}) {
    look(project.daysync(arguments));
  }
  EXPECT_EQ(project.states(day), (States{{"slow", "succeeded"},
                                         {"copy", "succeeded"},
                                         {"refused", "failed"},
                                         {"quoted", "succeeded"},
                                         {"unmet", "failed"},
                                         {"wrong", "failed"},
                                         {"leaky", "failed"}}));
  EXPECT_EQ(project.instance("leaky").at("reason"), "the command exited with status 1: ***");
  ASSERT_TRUE(
      eventually([&] { return project.has("alerts") && project.read("alerts").contains("is not met"); }));
  look(project.stop_daemon());
  seen += project.read("alerts");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(project.path("state"))) {
    if (entry.is_regular_file()) seen += read_file(entry.path());
  }
  for (const std::string& password : {shop.server().password, dw.server().password, wrong}) {
    EXPECT_EQ(seen.find(password), std::string::npos) << password;
  }
}

}  // namespace
}  // namespace daysync::testing
