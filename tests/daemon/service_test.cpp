#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <list>

#include "core/error.hpp"
#include "core/time/zone.hpp"
#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

// Connects to a stream socket, or binds a datagram one.
class RawSocket {
 public:
  explicit RawSocket(const std::filesystem::path& path, int type = SOCK_STREAM)
      : number_(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.string().copy(address.sun_path, sizeof address.sun_path - 1);
    const auto attach = type == SOCK_STREAM ? ::connect : ::bind;
    const timeval limit{.tv_sec = 120};
    if (attach(number_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::setsockopt(number_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) != 0) {
      throw Error(ErrorCode::internal, "cannot use " + path.string());
    }
  }
  RawSocket(const RawSocket&) = delete;
  RawSocket& operator=(const RawSocket&) = delete;
  ~RawSocket() { ::close(number_); }

  // The daemon may hang up before it has all of a request that it refuses.
  void send(const std::string& bytes) const { ::send(number_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void stop_sending() const { ::shutdown(number_, SHUT_WR); }

  std::string receive() const {
    std::array<char, 4096> block{};
    return {block.data(),
            static_cast<std::size_t>(std::max<ssize_t>(::recv(number_, block.data(), block.size(), 0), 0))};
  }

  std::string receive_all() const {
    std::string all;
    for (std::string part; !(part = receive()).empty();) all += part;
    return all;
  }

  bool receives(const std::string& text) const {
    for (std::string message; !(message = receive()).empty();) {
      if (message.contains(text)) return true;
    }
    return false;
  }

 private:
  int number_;
};

std::string post(const std::string& path, const std::string& body) {
  return fmt::format("POST {} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", path, body.size(), body);
}

struct HttpReply {
  int status = 0;
  std::string body;
};

HttpReply http_exchange(const Project& project, const std::string& request) {
  const RawSocket client(project.socket());
  client.send(request);
  client.stop_sending();
  const std::string reply = client.receive_all();
  return {.status = std::stoi(reply.substr(9, 3)), .body = reply.substr(reply.find("\r\n\r\n") + 4)};
}

TEST(Service, FiresAtItsScheduledTimeByItself) {
  using namespace std::chrono;
  const sys_seconds due = ceil<seconds>(system_clock::now()) + seconds(2);
  const std::string date = (Zone().date_of(due) - 1).compact();
  DaemonProject project;
  project.define(
      fmt::format("  nightly: {{kind: shell, schedule: '{}', start: {}, "
                  "command: 'date +%s > time; mv time fired'}}\n",
                  Zone().wall_clock(due).substr(11), date));
  project.start_daemon({});
  ASSERT_TRUE(project.gets_file("fired"));
  EXPECT_GE(std::stoll(project.read("fired")), due.time_since_epoch().count());
  ASSERT_TRUE(project.reaches("nightly", "succeeded", date));

  EXPECT_EQ(project.stop_daemon().exit_code, 0);
  project.start_daemon({});
  const Json runs = project.json({"history"}).at("runs");
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0].at("trigger"), "schedule");
}

TEST(Service, ASecondDaemonIsRefused) {
  DaemonProject project;
  project.define(gated_node);
  const pid_t first = project.start_daemon().pid();
  const ProcessResult second = project.daysync({"serve"});
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_EQ(second.err, fmt::format("daysync: another daysync (pid {}) is already running on {}\n"
                                    "hint: wait for it to end, or stop it\n",
                                    first, project.path("state").string()));
  EXPECT_EQ(project.json({"status"}).at("daemon").at("pid"), first);
  EXPECT_EQ(std::filesystem::status(project.socket()).permissions(), std::filesystem::perms(0660));
  EXPECT_EQ(std::filesystem::status(project.path("state")).permissions(), std::filesystem::perms(0750));
}

TEST(Service, AStopTellsTheWaitingCommandAndAPauseOutlivesIt) {
  DaemonProject project;
  project.define(gated_node);
  project.start_daemon();
  project.out({"pause", "slow"});
  Process run(project.command({"run", "--date", day, "slow", "--json"}));
  ASSERT_TRUE(project.gets_file("started"));
  EXPECT_EQ(project.stop_daemon().exit_code, 0);
  const ProcessResult result = run.wait();
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(Json::parse(result.out).at("error").at("message"),
            "daysync was stopped before the runs had ended");
  project.start_daemon();
  EXPECT_EQ(project.instance("slow").at("recurrence"), "paused");
}

TEST(Service, TellsSystemdHowItIs) {
  const DaemonProject project;
  project.define(gated_node);
  const RawSocket systemd(project.path("notify"), SOCK_DGRAM);
  Command serve = project.command({"serve", "--no-schedule"});
  serve.env["NOTIFY_SOCKET"] = project.path("notify");
  serve.env["WATCHDOG_USEC"] = "300000";
  serve.env["WATCHDOG_PID"] = std::nullopt;
  // The shell says which file its standard error is, as systemd does of the journal.
  serve.argv.insert(
      serve.argv.begin(),
      {"sh", "-c", R"(export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/self/fd/2); exec "$0" "$@")"});
  Process daemon(serve);
  EXPECT_EQ(systemd.receive(), "READY=1");
  EXPECT_EQ(systemd.receive(), "STATUS=1 nodes, 0 running");
  for (int beat = 0; beat < 3; ++beat) EXPECT_EQ(systemd.receive(), "WATCHDOG=1");
  daemon.signal(SIGHUP);
  EXPECT_TRUE(systemd.receives("RELOADING=1\nMONOTONIC_USEC="));
  EXPECT_EQ(systemd.receive(), "READY=1");
  daemon.signal(SIGTERM);
  EXPECT_TRUE(systemd.receives("STOPPING=1"));
  EXPECT_THAT(daemon.wait().err, ::testing::EndsWith("\n<6>stopping\n<6>stopped\n"));
}

TEST(Reload, TakesAGoodFileAndLetsRunsFinish) {
  DaemonProject project;
  project.define(gated_node);
  project.start_daemon();
  Process run(project.command({"run", "--date", day}));
  ASSERT_TRUE(project.gets_file("started"));
  project.define("  added: {kind: shell, command: 'true'}\n");
  EXPECT_THAT(
      project.daysync({"run", "added"}).err,
      ::testing::EndsWith("daysync.yaml has changed since the daemon read it\nhint: daysync reload\n"));
  EXPECT_EQ(project.json({"reload"}).at("nodes"), 1);
  project.out({"run", "--date", day, "added"});
  project.folder().write("go", "");
  EXPECT_EQ(run.wait().exit_code, 0);
  EXPECT_EQ(project.json({"history", "slow"}).at("runs").at(0).at("state"), "succeeded");
}

TEST(Reload, ABadFileLeavesTheOldConfigurationRunning) {
  DaemonProject project;
  project.define("  old: {kind: shell, command: 'true'}\n");
  project.out({"reload"}, 1);
  const Process& daemon = project.start_daemon();
  project.define("  old: {kind: shel}\n");
  const Json reply = project.json({"reload"}, 2);
  EXPECT_EQ(reply.at("problems").size(), 1);
  EXPECT_EQ(reply.at("error").at("hint"), "the daemon goes on with the configuration that it had");
  project.out({"run", "--date", day, "old"});

  const std::vector<std::pair<std::string, std::string>> bad_files{
      {"nodes: {old: [\n", "not reloaded: the daemon goes on"},
      {"state_dir: elsewhere\n", "state_dir cannot change while the daemon runs"}};
  for (const auto& bad : bad_files) {
    const std::size_t logged = daemon.err().size();
    project.configure(bad.first);
    daemon.signal(SIGHUP);
    EXPECT_TRUE(eventually([&] { return daemon.err().find(bad.second, logged) != std::string::npos; }));
    EXPECT_EQ(Json::parse(http_exchange(project, post("/v1/rerun", R"({"nodes": "old"})")).body).at("ok"),
              true);
  }
  EXPECT_FALSE(project.has("elsewhere"));
}

TEST(Service, IsReachedWhileItsFileIsHalfEdited) {
  for (const std::string head :
       {"", "# state_dir: old\n", "state_dir: 'var/x y' # here\n", "state_dir:\n  var\n"}) {
    DaemonProject project;
    project.configure(head + "nodes:\n  a: {kind: shell, command: 'true'}\n");
    const Process daemon(project.command({"serve", "--no-schedule"}));
    ASSERT_TRUE(eventually([&] { return !project.json({"status"}).at("daemon").is_null(); })) << head;
    project.configure("workers: [\n" + head + "nodes:\n  a: {kind: shell, command: 'tr\n");
    EXPECT_EQ(project.json({"status"}).at("daemon").at("pid"), daemon.pid()) << head;
    EXPECT_EQ(project.json({"reload"}, 2).at("error").at("hint"),
              "the daemon goes on with the configuration that it had");
  }
}

TEST(Service, IsNotReachedThroughAFileThatMayMeanAnotherFolder) {
  DaemonProject project;
  project.define(gated_node);
  project.start_daemon();
  project.configure("{state_dir: other}\n");
  EXPECT_TRUE(project.json({"status"}).at("daemon").is_null());
  for (const char* unclear : {"state_dri: other\n", "state_dir:other\n", "state_dir: 'other\n",
                              "state_dir: state\nstate_dir: other\nnodes: [\n"}) {
    project.configure(unclear);
    EXPECT_EQ(project.json({"status"}, 2).at("error").at("code"), "config") << unclear;
  }
}

TEST(Socket, ServesQueriesRunsAndProgress) {
  DaemonProject project;
  project.define("  用户: {kind: shell, command: 'true'}\n  other: {kind: shell, command: 'true'}\n");
  project.start_daemon();
  const HttpReply run =
      http_exchange(project, post("/v1/run", R"({"date": 20161114, "nodes": "用户", "progress": true})"));
  EXPECT_EQ(run.status, 200);
  std::istringstream stream(run.body);
  std::vector<Json> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(Json::parse(line));
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0].at("progress").at("state"), "running");
  EXPECT_EQ(lines[1].at("progress").at("state"), "succeeded");
  EXPECT_EQ(lines[2].at("ok"), true);

  const HttpReply status =
      http_exchange(project, "GET /v1/status?date=2016-11-14&node=%E7%94%A8%E6%88%B7 HTTP/1.0\r\n\r\n");
  EXPECT_EQ(Json::parse(status.body), project.json({"status", "--date", day, "用户"}));
}

TEST(Socket, MalformedRequestsGetAStatusAndAReason) {
  DaemonProject project;
  project.define(gated_node);
  project.start_daemon();
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"\x01\xff nonsense\r\n\r\n", 400, "the request is not HTTP: bad method"},
      {"GET /v1/stat", 400, "the request is not HTTP: partial message"},
      {"GET /v2/status HTTP/1.1\r\n\r\n", 404, "there is no such path; try /v1/status"},
      {"GET /v1/run HTTP/1.1\r\n\r\n", 405, "/v1/run takes POST"},
      {"GET /v1/status?date=%f HTTP/1.1\r\n\r\n", 400, "a % in the query is not followed by two hex digits"},
      {"GET /v1/status?date=%ff HTTP/1.1\r\n\r\n", 400, "\"\uFFFD\" is not a date"},
      {"GET /v1/status HTTP/1.1\r\nX: " + std::string(40'000, 'x'), 431, "the header is larger than 16 KiB"},
      {"POST /v1/run HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n", 413, "the body is larger than 1 MiB"},
      {post("/v1/run", "{"), 400, "the body is not JSON: see byte 2"},
      {post("/v1/run", "[]"), 400, "the body must be a JSON object"},
      {post("/v1/run", std::string(100'000, '[')), 400, "the body is nested more than 16 deep"},
      {post("/v1/run", R"({"nodes": [1]})"), 400, "`nodes` must be a name or a list of names"},
      {post("/v1/run", R"({"force": 2})"), 400, "`force` must be true or false"},
      {post("/v1/run", R"({"dat": "today"})"), 400, "there is no argument \"dat\""},
      {post("/v1/logs", R"({"nodes": "slow"})"), 409, "the history has no run of slow"}};
  for (const auto& [request, status, message] : cases) {
    const HttpReply reply = http_exchange(project, request);
    EXPECT_EQ(reply.status, status) << message;
    EXPECT_EQ(Json::parse(reply.body).at("error").at("message"), message);
  }
  EXPECT_EQ(project.runs(), Lines{});
}

TEST(Socket, SilentSlowAndNonReadingClientsDisturbNobody) {
  DaemonProject project;
  project.define("  noisy: {kind: shell, command: 'seq 40000'}\n");
  project.start_daemon();
  project.out({"run", "--date", "20161113"});
  std::list<RawSocket> clients;
  for (int count = 0; count < 300; ++count) {
    const RawSocket& client = clients.emplace_back(project.socket());
    if (count % 2 == 0) client.send("POST /v1/run HTTP/1.1\r\nContent-Length: 9\r\n\r\n{");
  }
  clients.emplace_back(project.socket()).send(post("/v1/logs", R"({"run": 1})"));
  project.out({"run", "--date", day});
  EXPECT_EQ(clients.front().receive_all(), "");
  EXPECT_EQ(project.stop_daemon().exit_code, 0);
}

TEST(Socket, RunsGoOnWhenTheirClientLeaves) {
  DaemonProject project;
  project.define(std::string(gated_node) + "  next: {kind: shell, after: slow, command: 'true'}\n");
  project.start_daemon();
  Process run(project.command({"run", "--date", day}));
  ASSERT_TRUE(eventually([&] { return run.err() == "slow 20161114 running\n"; }));
  run.signal(SIGKILL);
  run.wait();
  project.folder().write("go", "");
  EXPECT_TRUE(project.reaches("next", "succeeded"));
}

}  // namespace
}  // namespace daysync::testing
