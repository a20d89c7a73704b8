#include "daemon/worker/process_host.hpp"

#include <fmt/format.h>

#include <thread>
#include <utility>
#include <vector>

#include "core/engine/source.hpp"
#include "core/engine/warehouse.hpp"
#include "core/text.hpp"
#include "daemon/system/state_folder.hpp"
#include "daemon/worker/paced_source.hpp"
#include "daemon/worker/shell_command.hpp"

namespace daysync {
namespace {

constexpr std::chrono::milliseconds progress_interval(250);
constexpr std::chrono::seconds command_grace(2);

// A forked worker has SQLite's memory of that file, without its descriptors or locks.
void refuse_own_history(const Connection& connection, const Config& config) {
  std::error_code missing;
  if (!std::filesystem::equivalent(connection.endpoint.path, StateFolder(config.state_dir).history(),
                                   missing)) {
    return;
  }
  throw Error(ErrorCode::config, fmt::format("connection {} is daysync's own history", connection.name()),
              "read it with `daysync history --json`, or from a copy");
}

}  // namespace

ProcessHost::ProcessHost(const Config& config, RunLog log, Send send)
    : config_(config), log_(std::move(log)), send_(std::move(send)), mask_(config) {}

ProcessHost::~ProcessHost() = default;

template <typename Session, typename Open>
Session& ProcessHost::session(Sessions<Session>& sessions, Open open, const Connection& connection,
                              const SessionTime& time) {
  if (const auto found = sessions.find(connection.name()); found != sessions.end()) return *found->second;
  refuse_own_history(connection, config_);
  std::unique_ptr<Session> opened;
  try {
    opened = open(connection.endpoint_with_password(), time, [this, &connection](std::string_view statement) {
      log(fmt::format("{}> {}", connection.name(), statement));
    });
  } catch (const Error& error) {
    if (error.shared().kind != SharedFault::Kind::none) throw;
    // Nothing of the node has been sent yet, so any other would fail alike.
    throw Error(
        error.code(), error.what(), error.hint(),
        {error.retryable() ? SharedFault::Kind::unreachable : SharedFault::Kind::refused, connection.name()});
  }
  const std::scoped_lock lock(mutex_);
  if (stopping_) throw Error(ErrorCode::unavailable, "the run was stopped");
  return *sessions.emplace(connection.name(), std::move(opened)).first->second;
}

Source& ProcessHost::source(const Connection& connection, const SessionTime& time) {
  const auto open = [&](const Endpoint& endpoint, const SessionTime& at, SqlLog log) {
    auto source = connection.connector->open_source(endpoint, at, std::move(log));
    if (!connection.max_rate) return source;
    return paced(std::move(source), *connection.max_rate,
                 scratch_directory() / fmt::format("rate-{:016x}.lock", stable_hash(connection.name())));
  };
  return session(sources_, open, connection, time);
}

Warehouse& ProcessHost::warehouse(const Connection& connection, const SessionTime& time) {
  return session(warehouses_, connection.connector->open_warehouse, connection, time);
}

void ProcessHost::run_command(const Job& job, const std::string& command) {
  run_shell(
      {.command = command,
       .directory = job.node.directory,
       .variables = {{"DAYSYNC_BIZDATE", job.date.compact()},
                     {"DAYSYNC_NODE", job.node.name},
                     {"DAYSYNC_RUN", std::to_string(job.run)}},
       .hint = fmt::format("daysync logs --date {} {}", job.date.compact(), shell_word(job.node.name))});
}

void ProcessHost::run_shell(const ShellCall& call) {
  set_command_running(true);
  try {
    if (stopping_) throw Error(ErrorCode::unavailable, "the run was stopped");
    run_shell_command(call, config_, log_, mask_, stopping_);
  } catch (const Error&) {
    set_command_running(false);
    throw;
  }
  set_command_running(false);
}

void ProcessHost::set_command_running(bool running) {
  const std::scoped_lock lock(mutex_);
  command_running_ = running;
  ran_command_ = true;
  command_ended_.notify_all();
}

void ProcessHost::progress(std::int64_t rows) {
  const auto time = std::chrono::steady_clock::now();
  if (time < next_progress_) return;
  next_progress_ = time + progress_interval;
  send_({.rows = rows});
}

void ProcessHost::send_receipt(const Receipt& receipt) {
  Report report{.receipts = {receipt}};
  report.receipts.front().sql = mask_.apply(receipt.sql);
  send_(report);
}

bool ProcessHost::send_outcome(Outcome outcome, bool may_linger) {
  const bool failed = outcome.kind == Outcome::Kind::failed;
  if (failed || outcome.kind == Outcome::Kind::blocked) outcome.reason = mask_.apply(outcome.reason);
  for (Receipt& receipt : outcome.receipts) receipt.sql = mask_.apply(receipt.sql);
  // Declared before the lock, so that a server that is slow to say goodbye cannot hold up stop().
  Sessions<Source> sources;
  Sessions<Warehouse> warehouses;
  std::unique_lock lock(mutex_);
  if (stopping_) return false;
  send_({.outcome = std::move(outcome)});
  sources.swap(sources_);
  warehouses.swap(warehouses_);
  lock.unlock();
  if (failed || !may_linger || warehouses.size() != 1 || !warehouses.begin()->second->release()) return false;
  lock.lock();
  warehouses.swap(warehouses_);
  return true;
}

void ProcessHost::begin(const Job& job) {
  log_ = RunLog(StateFolder(config_.state_dir).log(job.run), config_.zone, RunLog::Opening::append);
  next_progress_ = {};
  try {
    if (warehouses_.at(job.node.to.connection)->renew(job.session_time())) return;
  } catch (const Error& error) {
    log(fmt::format("connecting again: {}", error.what()));
  }
  close_warehouses();
}

void ProcessHost::close_warehouses() {
  Sessions<Warehouse> closing;
  const std::scoped_lock lock(mutex_);
  closing.swap(warehouses_);
}

void ProcessHost::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  // Side by side, so that a server that does not answer cannot keep another's statement running.
  std::vector<std::jthread> interrupts;
  for (const auto& entry : sources_) interrupts.emplace_back([&entry] { entry.second->interrupt(); });
  for (const auto& entry : warehouses_) interrupts.emplace_back([&entry] { entry.second->interrupt(); });
  interrupts.clear();
  if (command_running_ && ::kill(0, SIGTERM) == 0) {
    command_ended_.wait_for(lock, command_grace, [this] { return !command_running_; });
  }
}

}  // namespace daysync
