#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/schedule/scheduler.hpp"
#include "daemon/alerts/alerting.hpp"
#include "daemon/engine/active_run.hpp"
#include "daemon/engine/asker.hpp"
#include "daemon/engine/ledger_reading.hpp"
#include "daemon/engine/pruner.hpp"
#include "daemon/engine/table_discovery.hpp"
#include "daemon/history/history.hpp"

namespace daysync {

// Follows the engine's work. It must not call the engine's changing methods from these.
class EngineObserver {
 public:
  virtual ~EngineObserver() = default;
  // It started, moved rows or ended.
  virtual void on_run(const Run& run) = 0;
  // After each event. False: call me no more.
  virtual bool on_event() = 0;
  // Whether it shows how this instance ends to a person at a terminal.
  virtual bool shows(const InstanceKey& /*key*/) const { return false; }
  // It may throw Error, to refuse the configuration.
  virtual void before_reload(const Config& /*next*/) {}
};

// Owns the scheduler, and carries out its decisions. Each event is one transaction of the history, committed
// before any run that it starts. If one cannot be committed the engine stops, since the scheduler then knows
// more than the history does; the next start settles what was under way.
class Engine {
 public:
  enum class Role : std::uint8_t {
    scheduling,  // serve
    serving,     // serve --no-schedule
    foreground,  // run and rerun with no daemon
    editing,     // the other commands that change something, with no daemon
    reading,     // it holds no lock, and writes nothing
  };
  using Change = std::function<void(Scheduler&, Instant now)>;

  Engine(EventLoop& loop, std::shared_ptr<const Config> config, std::unique_ptr<History> history,
         Descriptor turn_lock, Role role);

  // Once the history is whole, as far as the warehouses allow, or the engine is stopping. Unread receipts
  // are tried again, and with `patient` that is waited for too, as is a fresh list of the groups' tables.
  void when_ready(std::function<void()> proceed, bool patient);

  // These throw Error, and change nothing more once the engine is stopping.
  void change(const Change& edit);
  void cancel(const std::vector<InstanceKey>& keys);
  void prepare_reload(const Config& next) const;
  void reconfigure(std::shared_ptr<const Config> config);

  void observe(std::shared_ptr<EngineObserver> observer);
  // Ends the runs as interrupted, so that the next start goes on with them.
  void stop();

  bool stopping() const { return stopping_; }
  bool stopped() const { return stopping_ && active_.empty() && leaving_.empty() && asker_.idle(); }
  const std::optional<Error>& failure() const { return failure_; }
  Role role() const { return role_; }
  bool is_daemon() const { return role_ == Role::scheduling || role_ == Role::serving; }
  const Config& config() const { return *config_; }
  Instant configured_at() const { return configured_at_; }
  EventLoop& loop() const { return loop_; }
  const StateFolder& folder() const { return folder_; }
  History& history() const { return *history_; }
  const Scheduler& scheduler() const { return scheduler_; }
  Alerting& alerting() { return alerting_; }
  const Alerting& alerting() const { return alerting_; }
  std::size_t running_count() const { return active_.size(); }
  const Run* running(const InstanceKey& key) const;  // with its rows so far
  std::vector<Notice> notices() const;

 private:
  struct Waiter {
    std::function<void()> proceed;
    bool patient = false;
  };
  struct Recorded {
    Start start;
    Run run;
  };

  WorkerSite site() { return {.loop = loop_, .folder = folder_, .turn_lock = turn_lock_}; }
  bool recovered(bool patient) const;
  bool may_start_runs() const { return !stopping_ && recovered(false) && !discovery_.holds_runs(); }

  std::optional<Error> handle(const Change& event, ActiveRun* concluded = nullptr);
  std::vector<Recorded> record_starts(Instant now);
  void fail(const Error& error);
  void wind_down();
  void announce();
  void announce(const Run& run);

  ActiveRun& activate(Recorded&& recorded);
  void launch(Recorded recorded, ActiveRun* concluded);
  void dismiss(std::unique_ptr<Worker> worker);
  void conclude_run(const InstanceKey& key, const Outcome& outcome);
  void hear(const Question& question, const std::optional<Outcome>& answer);
  void adopt_orphans();
  void read_ledgers();
  void conclude_reading(const std::string& connection);
  void take_up_listing(std::shared_ptr<const Config> config);

  EventLoop& loop_;
  std::shared_ptr<const Config> config_;
  Instant configured_at_;
  Role role_;
  StateFolder folder_;
  Descriptor turn_lock_;
  std::unique_ptr<History> history_;
  Scheduler scheduler_;
  Alarm alarm_;
  Pruner pruner_{loop_, *history_, folder_};
  Asker asker_{site(), [this](const auto& question, const auto& answer) { hear(question, answer); }};
  std::map<InstanceKey, ActiveRun> active_;
  std::list<std::unique_ptr<Worker>> leaving_;
  std::set<InstanceKey> orphans_;  // of the active runs, those of an engine that died
  std::map<std::string, LedgerReading> readings_;
  TableDiscovery discovery_{site(), config_, is_daemon(),
                            [this](auto config) { take_up_listing(std::move(config)); }};
  std::list<Waiter> waiters_;
  std::list<std::shared_ptr<EngineObserver>> observers_;
  EventLoop::Subscription releasing_;
  bool stopping_ = false;
  std::optional<Error> failure_;
  Alerting alerting_;
};

}  // namespace daysync
