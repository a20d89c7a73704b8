#include "daemon/alerts/alerting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "daemon/alerts/alert_document.hpp"
#include "daemon/alerts/delivery.hpp"
#include "daemon/alerts/webhook.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/system/service_log.hpp"

namespace daysync {
namespace {

using namespace std::chrono_literals;

std::chrono::seconds alert_backoff(int earlier_failures, std::chrono::seconds asked) {
  const auto doubled = std::min<std::chrono::seconds>(1s * (1 << std::min(earlier_failures, 9)), 5min);
  return std::max(doubled, std::min<std::chrono::seconds>(asked, 1h));
}

// One alert that a channel will never take must not keep all the later ones from it.
bool has_had_its_chance(const QueuedAlert& alert) {
  return alert.behind > 0 && alert.failures >= 10 && wall_time() - alert.queued_at > 24h;
}

const AlertChannel* find_channel(const Config& config, const std::string& name) {
  const auto found = std::ranges::find(config.alerts, name, &AlertChannel::name);
  return found == config.alerts.end() ? nullptr : &*found;
}

}  // namespace

Alerting::Alerting(const Engine& engine, WorkerSite site, Scheduler::Mode mode, Commit commit)
    : engine_(engine),
      site_(site),
      mode_(mode),
      commit_(std::move(commit)),
      table_(engine.history().alerts()),
      alarm_(site.loop, [this] { commit_([] {}); }) {}

void Alerting::decide(bool busy, Instant now) {
  if (engine_.role() == Engine::Role::editing) return;
  if (std::exchange(reconfigured_, false)) drop_alerts_of_removed_channels();
  const Config& config = engine_.config();
  if (config.alerts.empty()) return;
  if (!policy_) policy_.emplace(table_.memory());
  if (policy_->review_is_due(busy, now)) {
    const AlertMemory before = policy_->memory();
    const std::vector<Alert> alerts =
        policy_->review({.config = config,
                         .scheduler = engine_.scheduler(),
                         .store = engine_.history().instances(),
                         .mode = mode_,
                         .notices = engine_.is_daemon() ? engine_.notices() : std::vector<Notice>{},
                         .busy = busy,
                         .now = now});
    if (policy_->memory() != before) table_.remember(policy_->memory());
    for (const Alert& alert : alerts) {
      service_log(Severity::warning, "alert: " + alert.title);
      const std::string document = new_document(alert, now);
      for (const AlertChannel& channel : config.alerts) table_.enqueue(channel.name, document, now);
      queue_changed_ = true;
    }
  }
  alarm_.set(policy_->next_wakeup());
}

void Alerting::deliver() {
  if (engine_.role() == Engine::Role::editing || !std::exchange(queue_changed_, false)) return;
  for (const QueuedAlert& alert : table_.heads()) {
    const AlertChannel* channel = find_channel(engine_.config(), alert.channel);
    Line& line = lines_[alert.channel];
    if (channel == nullptr || line.worker || line.pause) continue;
    line.worker = start_delivery(
        site_, engine_.config(), *channel, alert.document,
        [this, alert, kind = channel->kind](const Outcome& outcome) { conclude(alert, kind, outcome); });
  }
}

void Alerting::conclude(const QueuedAlert& alert, AlertChannel::Kind kind, const Outcome& outcome) {
  Line& line = lines_[alert.channel];
  line.worker.reset();
  line.failing = outcome.kind != Outcome::Kind::succeeded;
  const auto backoff = line.failing ? alert_backoff(alert.failures, outcome.retry_after) : 0s;
  line.pause = site_.loop.after(std::max<std::chrono::milliseconds>(backoff, pause_between_alerts(kind)),
                                [this, &line] {
                                  line.pause.reset();
                                  queue_changed_ = true;
                                  commit_([] {});
                                });
  const bool dropped = line.failing && has_had_its_chance(alert);
  if (line.failing) {
    service_log(Severity::error, fmt::format("an alert did not reach {}{}: {}", alert.channel,
                                             dropped ? " in a day, and is dropped" : "", outcome.reason));
  }
  commit_([&] {
    if (line.failing && !dropped) {
      table_.note_failure(alert.id, outcome.reason, outcome.hint);
    } else {
      table_.remove(alert.id);
    }
  });
}

void Alerting::reconfigure() {
  reconfigured_ = true;
  queue_changed_ = true;
  if (policy_) policy_->reconfigure();
  for (auto& [name, line] : lines_) {
    if (line.failing) line.pause.reset();
  }
}

void Alerting::drop_alerts_of_removed_channels() {
  for (const QueuedAlert& alert : table_.heads()) {
    if (find_channel(engine_.config(), alert.channel) != nullptr) continue;
    service_log(Severity::warning, fmt::format("the channel {} has left the file; alerts dropped with it: {}",
                                               alert.channel, alert.behind + 1));
    table_.remove_channel(alert.channel);
  }
}

bool Alerting::settled() const {
  return std::ranges::all_of(table_.heads(), [&](const QueuedAlert& alert) {
    const auto line = lines_.find(alert.channel);
    return line == lines_.end() || (!line->second.worker && (line->second.failing || !line->second.pause));
  });
}

std::vector<Notice> Alerting::notices() const {
  std::vector<Notice> notices;
  for (const QueuedAlert& alert : table_.heads()) {
    if (alert.failures == 0) continue;
    notices.push_back(
        {.message = fmt::format("{} alert{} not reached {} since {}: {}", alert.behind + 1,
                                alert.behind == 0 ? " has" : "s have", alert.channel,
                                engine_.config().zone.wall_clock(alert.queued_at), alert.error),
         .hint = alert.hint.empty() ? "daysync test-alert" : alert.hint + "; then daysync test-alert"});
  }
  return notices;
}

void Alerting::send_test(const AlertChannel& channel, std::function<void(const Outcome&)> ended) {
  const Alert alert{.event = Alert::Event::test, .title = "this is a test; nothing is wrong"};
  const std::string document = new_document(alert, wall_time());
  const auto place = tests_.emplace(tests_.end());
  *place = start_delivery(site_, engine_.config(), channel, document,
                          [this, place, notify = std::move(ended)](const Outcome& outcome) {
                            tests_.erase(place);
                            notify(outcome);
                          });
}

std::string Alerting::new_document(const Alert& alert, Instant now) const {
  return json_line(alert_document(alert, engine_.history().instances().new_token(), engine_.config(), now));
}

}  // namespace daysync
