#include "daemon/engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/advice.hpp"
#include "daemon/system/service_log.hpp"

namespace daysync {
namespace {

Scheduler::Mode scheduler_mode(Engine::Role role) {
  if (role == Engine::Role::scheduling) return Scheduler::Mode::scheduling;
  return role == Engine::Role::serving ? Scheduler::Mode::serving : Scheduler::Mode::on_request;
}

void no_change(Scheduler& /*scheduler*/, Instant /*now*/) {}

}  // namespace

Engine::Engine(EventLoop& loop, std::shared_ptr<const Config> config, std::unique_ptr<History> history,
               Descriptor turn_lock, Role role)
    : loop_(loop),
      config_(std::move(config)),
      configured_at_(wall_time()),
      role_(role),
      folder_(config_->state_dir),
      turn_lock_(std::move(turn_lock)),
      history_(std::move(history)),
      scheduler_(config_, history_->instances(), scheduler_mode(role)),
      alarm_(loop, [this] { handle(no_change); }),
      alerting_(*this, site(), scheduler_mode(role),
                [this](const auto& write) { handle([&](Scheduler&, Instant) { write(); }); }) {
  if (role_ == Role::reading) return;
  change([this](Scheduler&, Instant) {
    adopt_orphans();
    read_ledgers();
    // A brief command asks the source only if it would otherwise know no tables.
    const auto is_empty_group = [](const Node& node) { return node.name == node.group; };
    if (role_ != Role::editing || std::ranges::any_of(config_->nodes, is_empty_group)) discovery_.restart();
  });
}

void Engine::when_ready(std::function<void()> proceed, bool patient) {
  for (auto& [name, reading] : readings_) reading.attempt();
  if (patient && !stopping_) discovery_.refresh();
  if (stopping_ || recovered(patient)) {
    proceed();
  } else {
    waiters_.push_back({.proceed = std::move(proceed), .patient = patient});
  }
}

void Engine::change(const Change& edit) {
  if (stopping_) throw failure_.value_or(Error(ErrorCode::unavailable, "daysync is stopping"));
  if (const std::optional<Error> error = handle(edit)) throw Error(*error);
}

void Engine::cancel(const std::vector<InstanceKey>& keys) {
  change([&](Scheduler& scheduler, Instant now) {
    for (const InstanceKey& key : keys) {
      if (!scheduler.cancel(key, now)) continue;
      active_.at(key).stop({.kind = Outcome::Kind::cancelled,
                            .reason = "cancelled by command",
                            .hint = advice::run(key.node, key.date)});
    }
  });
}

void Engine::prepare_reload(const Config& next) const {
  for (const auto& observer : observers_) observer->before_reload(next);
}

void Engine::reconfigure(std::shared_ptr<const Config> config) {
  change([&](Scheduler& scheduler, Instant now) {
    config_ = std::move(config);
    configured_at_ = now;
    scheduler.reconfigure(config_);
    alerting_.reconfigure();
    read_ledgers();
    discovery_.restart();
  });
}

void Engine::observe(std::shared_ptr<EngineObserver> observer) {
  if (observer->on_event()) observers_.push_back(std::move(observer));
}

void Engine::stop() {
  if (stopping_) return;
  wind_down();
  announce();
}

const Run* Engine::running(const InstanceKey& key) const {
  const auto found = active_.find(key);
  return found == active_.end() ? nullptr : &found->second.run();
}

std::vector<Notice> Engine::notices() const {
  std::vector<Notice> notices = scheduler_.notices();
  for (const auto& [node, message, hint] : config_->remarks) notices.push_back({node, message, hint});
  for (const Connection* connection : unread_ledgers(*config_, *history_)) {
    const auto reading = readings_.find(connection->name());
    Outcome cause{.reason = fmt::format("the receipts in {} have not been read yet", connection->name())};
    if (reading != readings_.end()) cause = reading->second.failure().value_or(cause);
    notices.push_back(
        {.message = cause.reason + "; until they are, nothing writes there and the history may lack runs",
         .hint = cause.hint,
         .cause = cause.cause});
  }
  return notices;
}

bool Engine::recovered(bool patient) const {
  if (discovery_.under_way() && (patient || role_ == Role::editing)) return false;
  return orphans_.empty() && std::ranges::none_of(readings_, [&](const auto& entry) {
           return entry.second.under_way() && (patient || !entry.second.failure());
         });
}

// Returns what the scheduler refused, or what stopped the engine.
std::optional<Error> Engine::handle(const Change& event, ActiveRun* concluded) {
  std::optional<Error> refusal;
  std::vector<Recorded> starts;
  std::vector<Question> questions;
  try {
    if (!failure_) {
      sqlite::Transaction transaction = history_->transaction();
      const Instant now = wall_time();
      try {
        event(scheduler_, now);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::usage) throw;
        refusal = error;
      }
      if (role_ == Role::scheduling && !stopping_) discovery_.prompt(now);
      if (may_start_runs()) starts = record_starts(now);
      if (may_start_runs()) alerting_.decide(!starts.empty() || !active_.empty(), now);
      transaction.commit();
      if (may_start_runs()) alerting_.deliver();
      if (may_start_runs()) questions = scheduler_.questions(now);
      alarm_.set(may_start_runs() ? scheduler_.next_wakeup() : std::nullopt);
    }
  } catch (const std::exception& exception) {
    starts.clear();
    fail(as_error(exception));
  }
  for (Recorded& start : starts) launch(std::move(start), concluded);
  if (auto idle = concluded != nullptr ? concluded->take_idle_worker() : nullptr) dismiss(std::move(idle));
  asker_.follow(stopping_ ? std::vector<Question>{} : questions, *config_);
  if (role_ != Role::editing && may_start_runs()) pruner_.prompt(config_->retention);
  announce();
  return failure_ ? failure_ : refusal;
}

std::vector<Engine::Recorded> Engine::record_starts(Instant now) {
  std::vector<Recorded> recorded;
  for (Start& start : scheduler_.advance(now)) {
    const Node& node = config_->nodes[config_->index_of(start.instance.key.node)];
    Run run = history_->runs().begin(start.instance, node.job_hash, now);
    recorded.push_back({.start = std::move(start), .run = std::move(run)});
  }
  return recorded;
}

void Engine::fail(const Error& error) {
  failure_ = Error(error.code(), fmt::format("stopped, because the history cannot be kept: {}", error.what()),
                   error.retryable() ? "mend that and start again; no row is lost" : error.hint());
  wind_down();
}

void Engine::wind_down() {
  stopping_ = true;
  asker_.follow({}, *config_);
  for (auto& [key, active] : active_) {
    active.stop({.kind = Outcome::Kind::interrupted, .reason = "daysync was stopped during the run"});
  }
}

// Waiters go on from the loop, so that their events do not begin inside this one.
void Engine::announce() {
  observers_.remove_if([](const auto& observer) { return !observer->on_event(); });
  if (waiters_.empty() && !stopping_) return;
  releasing_ = loop_.after({}, [this] {
    if (stopping_) {
      readings_.clear();
      discovery_.stop();
    }
    for (Waiter& waiter : std::exchange(waiters_, {})) {
      if (stopping_ || recovered(waiter.patient)) {
        waiter.proceed();
      } else {
        waiters_.push_back(std::move(waiter));
      }
    }
  });
}

void Engine::announce(const Run& run) {
  for (const auto& observer : observers_) observer->on_run(run);
}

ActiveRun& Engine::activate(Recorded&& recorded) {
  const InstanceKey key = recorded.run.key;
  ActiveRun::Handlers handlers{.progressed = [this, key] { announce(active_.at(key).run()); },
                               .ended = [this, key](const Outcome& outcome) { conclude_run(key, outcome); }};
  return active_
      .try_emplace(key, site(), config_, std::move(recorded.start), std::move(recorded.run),
                   std::move(handlers))
      .first->second;
}

void Engine::launch(Recorded recorded, ActiveRun* concluded) {
  const auto reading = readings_.find(config_->nodes[config_->index_of(recorded.run.key.node)].to.connection);
  const std::optional<Outcome> obstacle = reading == readings_.end() || recorded.start.refusal
                                              ? recorded.start.refusal
                                              : reading->second.failure();
  ActiveRun& active = activate(std::move(recorded));
  service_log(Severity::info, fmt::format("{} started (run {})", active.run().key.text(), active.run().id));
  if (obstacle) {
    active.refuse(*obstacle);
  } else {
    active.launch(concluded);
  }
  announce(active.run());
}

void Engine::dismiss(std::unique_ptr<Worker> worker) {
  const auto place = leaving_.insert(leaving_.end(), std::move(worker));
  (*place)->dismiss([this, place] {
    leaving_.erase(place);
    announce();
  });
}

void Engine::conclude_run(const InstanceKey& key, const Outcome& outcome) {
  auto concluded = active_.extract(key);
  orphans_.erase(key);
  Run run = concluded.mapped().run();
  run.ended_at = wall_time();
  run.state = to_string(outcome.kind);
  run.reason = outcome.reason;
  run.rows = outcome.rows;
  service_log(outcome.kind == Outcome::Kind::failed ? Severity::error : Severity::info,
              fmt::format("{} {} (run {}): {}", key.text(), run.state, run.id, run.reason));
  announce(run);
  handle(
      [&](Scheduler& scheduler, Instant now) {
        history_->runs().end(run.id, outcome, now);
        Outcome ended = outcome;
        ended.seen = std::ranges::any_of(observers_, [&](const auto& one) { return one->shows(key); });
        scheduler.finish(key, ended, now);
      },
      &concluded.mapped());
}

void Engine::hear(const Question& question, const std::optional<Outcome>& answer) {
  handle([&](Scheduler& scheduler, Instant now) {
    if (answer) scheduler.answer(question, *answer, now);
  });
}

void Engine::adopt_orphans() {
  for (Run& run : history_->runs().running()) {
    orphans_.insert(run.key);
    Start start{.instance = history_->instances().find(run.key).value_or(Instance{.key = run.key})};
    activate({.start = std::move(start), .run = std::move(run)}).adopt();
  }
}

void Engine::read_ledgers() {
  for (const auto& [name, reading] : readings_) scheduler_.set_awaiting_receipts(name, false);
  readings_.clear();
  const auto received = [this](const std::vector<Receipt>& receipts) {
    handle([&](Scheduler& scheduler, Instant) {
      for (const Receipt& receipt : receipts) {
        history_->runs().restore(receipt);
        scheduler.restore(receipt);
      }
    });
  };
  for (const Connection* connection : unread_ledgers(*config_, *history_)) {
    const std::string& name = connection->name();
    scheduler_.set_awaiting_receipts(name, true);
    LedgerReading::Handlers handlers{.received = received,
                                     .attempted = [this, name] { conclude_reading(name); }};
    readings_.try_emplace(name, site(), config_, *connection, std::move(handlers)).first->second.attempt();
  }
}

void Engine::take_up_listing(std::shared_ptr<const Config> config) {
  handle([&](Scheduler& scheduler, Instant) {
    if (!config) return;
    const auto before = std::exchange(config_, std::move(config));
    take_up_tables(scheduler, *before, config_);
  });
}

void Engine::conclude_reading(const std::string& connection) {
  handle([&](Scheduler& scheduler, Instant) {
    const LedgerReading& reading = readings_.at(connection);
    if (const auto& failure = reading.failure()) {
      service_log(Severity::warning, failure->reason);
      return;
    }
    history_->note_receipts_read(reading.connection());
    scheduler.end_restoring(connection);
    readings_.erase(connection);
  });
}

}  // namespace daysync
