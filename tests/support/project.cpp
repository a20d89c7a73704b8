#include "tests/support/project.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/error.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

// The file alone proves nothing, since a killed daemon leaves it behind.
bool accepts_connections(const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  const int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (client < 0) throw Error(ErrorCode::internal, "cannot make a socket");
  const bool accepted = connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(client);
  return accepted;
}

}  // namespace

Project::Project(std::filesystem::path binary) : binary_(std::move(binary)) {}

void Project::configure(std::string_view yaml) const {
  folder_.write("daysync.yaml", yaml);
}

std::filesystem::path Project::socket() const {
  return folder_.path() / "state/daysync.sock";
}

Command Project::command(const Arguments& arguments) const {
  // Never the machine's own configuration, nor the service manager of whatever runs the tests.
  Command result{.argv = {binary_},
                 .env = {{"DAYSYNC_CONFIG", folder_.path() / "daysync.yaml"},
                         {"NOTIFY_SOCKET", std::nullopt},
                         {"JOURNAL_STREAM", std::nullopt}},
                 .directory = folder_.path()};
  result.argv.insert(result.argv.end(), arguments.begin(), arguments.end());
  return result;
}

ProcessResult Project::daysync(const Arguments& arguments) const {
  return run_process(command(arguments));
}

std::map<std::string, std::string> Project::states(const std::string& date) const {
  const auto status = nlohmann::json::parse(output_of(command({"status", "--date", date, "--json"})));
  std::map<std::string, std::string> result;
  for (const auto& instance : status.at("instances")) {
    result.emplace(instance.at("node").get<std::string>(), instance.at("state").get<std::string>());
  }
  return result;
}

Process& Project::start_daemon(const Arguments& options, const decltype(Command::env)& env) {
  Command serve = command(options);
  serve.argv.insert(serve.argv.begin() + 1, "serve");
  serve.env.insert(env.begin(), env.end());
  Process& daemon = daemon_.emplace(serve);
  if (!eventually([&] { return !daemon.running() || accepts_connections(socket()); }) || !daemon.running()) {
    throw Error(ErrorCode::internal, "the daemon did not start:\n" + daemon.out() + daemon.err());
  }
  return daemon;
}

ProcessResult Project::stop_daemon() {
  daemon_.value().signal(SIGTERM);
  return daemon_->wait();
}

}  // namespace daysync::testing
