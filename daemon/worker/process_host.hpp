#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "core/job/job.hpp"
#include "daemon/history/run_log.hpp"
#include "daemon/worker/password_mask.hpp"
#include "daemon/worker/report.hpp"
#include "daemon/worker/shell_command.hpp"

namespace daysync {

// Gives a job the real servers, clock and shell.
class ProcessHost final : public JobHost {
 public:
  using Send = std::function<void(const Report&)>;

  ProcessHost(const Config& config, RunLog log, Send send);
  ~ProcessHost() override;

  Instant now() override { return wall_time(); }
  Source& source(const Connection& connection, const SessionTime& time) override;
  Warehouse& warehouse(const Connection& connection, const SessionTime& time) override;
  void run_command(const Job& job, const std::string& command) override;
  void log(std::string_view line) override { log_.write(mask_.apply(line)); }
  void progress(std::int64_t rows) override;
  std::filesystem::path scratch_directory() override { return config_.state_dir; }

  void run_shell(const ShellCall& call);
  void send_receipt(const Receipt& receipt);
  // Unless stop() came first, when the outcome would only be its echo. Then closes the sessions,
  // but with `may_linger` keeps those that can serve another run, and is true if there are any.
  bool send_outcome(Outcome outcome, bool may_linger);
  // Turns to the next job of a worker that has lingered.
  void begin(const Job& job);
  void close_warehouses();
  // For another thread: ends the statements on the servers, and asks a command's processes to end.
  void stop();
  bool ran_command() const { return ran_command_; }

 private:
  template <typename Session>
  using Sessions = std::map<std::string, std::unique_ptr<Session>>;

  template <typename Session, typename Open>
  Session& session(Sessions<Session>& sessions, Open open, const Connection& connection,
                   const SessionTime& time);
  void set_command_running(bool running);

  const Config& config_;
  RunLog log_;
  Send send_;
  PasswordMask mask_;
  std::chrono::steady_clock::time_point next_progress_;

  std::mutex mutex_;  // over changes to what follows
  std::condition_variable command_ended_;
  Sessions<Source> sources_;
  Sessions<Warehouse> warehouses_;
  bool command_running_ = false;
  std::atomic<bool> ran_command_ = false;
  std::atomic<bool> stopping_ = false;
};

}  // namespace daysync
