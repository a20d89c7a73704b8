#include "core/alerts/alert_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/alerts/deadline.hpp"
#include "core/config/catalog.hpp"
#include "core/schedule/board.hpp"
#include "core/schedule/cause_key.hpp"

namespace daysync {
namespace {

// Whether it is news to whoever could mend it.
bool calls_for_a_person(const RootCause& cause, const Instance& instance, Scheduler::Mode mode) {
  const bool holds_a_later_night = cause.last_scheduled_held > instance.key.date;
  switch (cause.kind) {
    case RootCause::Kind::failed:
    case RootCause::Kind::blocked:
      return !instance.seen || holds_a_later_night;
    case RootCause::Kind::missing:
      // Without the schedule, it may only seem that nobody will ask for it.
      return mode == Scheduler::Mode::scheduling && cause.last_scheduled_held >= instance.key.date;
    case RootCause::Kind::cancelled:
      return holds_a_later_night;
    default:
      return false;
  }
}

std::string first_and_count(const std::string& first, std::size_t count) {
  return count == 1 ? first : fmt::format("{} and {} more", first, count - 1);
}

}  // namespace

class AlertPolicy::Review {
 public:
  Review(AlertPolicy& policy, const Situation& situation)
      : policy_(policy),
        memory_(policy.memory_),
        situation_(situation),
        now_(situation.now),
        causes_(situation.scheduler.root_causes(now_)) {
    add_notices();
  }

  std::vector<Alert> run() {
    close_incidents();
    open_incidents();
    if (situation_.mode == Scheduler::Mode::scheduling) check_deadlines();
    return std::move(alerts_);
  }

 private:
  void wake_at(Instant time) { policy_.wakeup_ = std::min(time, policy_.wakeup_.value_or(time)); }

  // A notice is a cause that has struck no instance, unless runs have failed for the same reason.
  void add_notices() {
    std::map<std::string, std::vector<const Notice*>> groups;
    for (const Notice& notice : situation_.notices) {
      groups[notice.cause.empty() ? cause_key::without_numbers(notice.message) : notice.cause].push_back(
          &notice);
    }
    std::erase_if(policy_.noticed_at_, [&](const auto& entry) { return !groups.contains(entry.first); });
    const std::set<std::string> of_runs(std::from_range, causes_ | std::views::transform(&RootCause::key));
    for (const auto& [key, notices] : groups) {
      const Instant since = policy_.noticed_at_.try_emplace(key, now_).first->second;
      const Notice& first = *notices.front();
      if (of_runs.contains(key) || is_left_to_runs(first, since)) continue;
      std::string title = first.cause;
      if (title.empty()) {
        title = first.node.empty() ? "a person is needed"
                                   : "a person is needed for " + first_and_count(first.node, notices.size());
      }
      causes_.push_back({.kind = RootCause::Kind::blocked,
                         .key = key,
                         .title = std::move(title),
                         .reason = first.message,
                         .hint = first.hint});
    }
  }

  // What makes a group's runs fail is told when they do, and not a second time as a notice.
  bool is_left_to_runs(const Notice& notice, Instant since) {
    const Config& config = situation_.config;
    if (const Node* node = config.find(notice.node)) {
      return node->obstacle && !node->obstacle_is_harmless && notice.message == node->obstacle->what();
    }
    if (!config.catalog || !config.catalog->groups.contains(notice.node)) return false;
    // Any other notice of a whole group only counts those of its nodes.
    if (config.catalog->groups.at(notice.node).failure.empty()) return true;
    return std::ranges::all_of(config.nodes_named(notice.node), [&](const std::string& name) {
      const auto success = success_of(name);
      if (!success || success->state != State::succeeded || success->changed_at < since) return true;
      if (success->changed_at + listing_time <= now_) return false;
      wake_at(success->changed_at + listing_time);
      return true;
    });
  }

  // The node's latest date that it has done itself.
  std::optional<Instance> success_of(const std::string& node) const {
    auto done = situation_.store.last_before(node, end_of_time, InstanceStore::Filter::ever_done);
    return done && is_done(done->state) && !done->marked_done ? done : std::nullopt;
  }

  void close_incidents() {
    std::set<InstanceKey> roots;
    for (const RootCause& cause : causes_) {
      for (const Instance& instance : cause.struck) roots.insert(instance.key);
    }
    std::vector<const Incident*> over;
    bool more_to_come = false;
    for (Incident& incident : memory_.incidents) {
      forget_what_is_mended(incident, roots);
      const auto goes_on = [&](const InstanceKey& key) { return situation_.scheduler.can_go_on(key); };
      // Only a daemon has every notice.
      const bool noticed =
          policy_.noticed_at_.contains(incident.key) ||
          (situation_.mode == Scheduler::Mode::on_request && incident.last_struck_at == Instant{});
      if (noticed || !std::ranges::all_of(incident.struck, goes_on)) continue;
      if (incident.struck.empty() && std::ranges::none_of(incident.held, goes_on)) {
        over.push_back(&incident);
      } else {
        more_to_come = true;
      }
    }
    // One command often mends several, and one message should say so.
    if (over.empty() || more_to_come) return;
    Alert alert{.event = Alert::Event::recovery};
    std::set<std::int64_t> closed;
    for (const Incident* incident : over) {
      closed.insert(incident->id);
      if (!incident->mended) continue;
      alert.incidents.push_back(incident->id);
      alert.details.push_back(fmt::format("was: {}", incident->title));
    }
    std::erase_if(memory_.incidents, [&](const Incident& incident) { return closed.contains(incident.id); });
    if (alert.incidents.empty()) return;
    alert.title = memory_.incidents.empty() ? "recovered" : "recovered, but other trouble remains";
    alerts_.push_back(std::move(alert));
  }

  void forget_what_is_mended(Incident& incident, const std::set<InstanceKey>& roots) const {
    // A group that failed as one node has since got its tables.
    std::set<InstanceKey> heirs;
    for (const InstanceKey& key : incident.struck) {
      if (situation_.config.find(key.node) != nullptr) continue;
      for (std::string& node : situation_.config.nodes_named(key.node))
        heirs.insert({std::move(node), key.date});
    }
    incident.struck.merge(heirs);
    std::erase_if(incident.struck, [&](const InstanceKey& key) {
      if (situation_.config.find(key.node) == nullptr) return true;
      if (roots.contains(key) || !ended_well(situation_.scheduler.inspect(key, now_).state)) return false;
      incident.mended = true;
      return true;
    });
  }

  void open_incidents() {
    std::map<std::string, std::vector<Incident*>> by_key;
    // So that adding to them moves none.
    memory_.incidents.reserve(memory_.incidents.size() + causes_.size());
    for (Incident& incident : memory_.incidents) by_key[incident.key].push_back(&incident);
    std::vector<Alert> opened;
    Alert notices;
    for (const RootCause& cause : causes_) {
      const std::vector<Incident*>& earlier = by_key[cause.key];
      const std::vector<const Instance*> fresh = untold_instances(cause, earlier);
      if (!earlier.empty() && (fresh.empty() || !has_come_anew(cause, earlier, fresh))) {
        extend(*earlier.back(), cause, fresh);
      } else if (is_ripe(cause, fresh)) {
        Incident& incident = begin_incident(cause.key, cause.title);
        incident.mended = fresh.empty();  // a notice, which ends by going away
        extend(incident, cause, fresh);
        if (!fresh.empty() && opened.size() < most_alerts_at_once) opened.emplace_back();
        Alert& alert = fresh.empty() ? notices : opened.back();
        alert.causes.push_back(cause);
        alert.incidents.push_back(incident.id);
        alert.title = alert.causes.size() == 1 ? cause.title
                                               : fmt::format("{} {}", alert.causes.size(),
                                                             fresh.empty() ? "notices" : "more causes");
      }
    }
    if (!notices.causes.empty()) opened.push_back(std::move(notices));
    std::ranges::move(opened, std::back_inserter(alerts_));
  }

  static std::vector<const Instance*> untold_instances(const RootCause& cause,
                                                       const std::vector<Incident*>& earlier) {
    std::vector<const Instance*> fresh;
    for (const Instance& instance : cause.struck) {
      const auto has_it = [&](const Incident* incident) { return incident->struck.contains(instance.key); };
      if (std::ranges::none_of(earlier, has_it)) fresh.push_back(&instance);
    }
    return fresh;
  }

  // Otherwise one failed date that nobody mends would silence its cause for ever, and one node that fails
  // every night would silence all that fail like it.
  bool has_come_anew(const RootCause& cause, const std::vector<Incident*>& earlier,
                     const std::vector<const Instance*>& fresh) const {
    const Instant last_struck_at = earlier.back()->last_struck_at;
    if (last_struck_at == Instant{}) return false;
    const auto has_worked_since = [&](const InstanceKey& key) {
      const auto success = success_of(key.node);
      return success && success->changed_at > last_struck_at;
    };
    if (std::ranges::any_of(earlier.back()->struck, has_worked_since) ||
        std::ranges::any_of(fresh, has_worked_since, &Instance::key)) {
      return true;
    }
    if (!cause_key::is_derived(cause.key)) return false;
    std::set<std::string_view> told;
    for (const Incident* incident : earlier) {
      for (const InstanceKey& key : incident->struck) told.insert(key.node);
    }
    return std::ranges::any_of(fresh, [&](const Instance* instance) {
      if (told.contains(instance->key.node)) return false;
      if (cause.lookalike && instance->changed_at > last_struck_at + longest_lull) return true;
      const auto success = success_of(instance->key.node);
      return success && success->key.date >= cause.struck.front().key.date;
    });
  }

  bool is_ripe(const RootCause& cause, const std::vector<const Instance*>& fresh) {
    std::optional<Instant> since;
    for (const Instance* instance : fresh) {
      if (!calls_for_a_person(cause, *instance, situation_.mode)) continue;
      since = std::min(instance->changed_at, since.value_or(instance->changed_at));
    }
    if (since && !situation_.busy && cause.retrying.empty()) return true;
    // A notice has its time even when all is quiet, since a server that is starting causes one too.
    const auto noticed = policy_.noticed_at_.find(cause.key);
    if (noticed != policy_.noticed_at_.end() && cause.struck.empty() && cause.retrying.empty()) {
      since = noticed->second;
    }
    if (!since) return false;
    if (*since > now_ || *since + gathering_time <= now_) return true;
    wake_at(*since + gathering_time);
    return false;
  }

  Incident& begin_incident(const std::string& key, const std::string& title) {
    return memory_.incidents.emplace_back(Incident{.id = ++memory_.last_id, .key = key, .title = title});
  }

  void extend(Incident& incident, const RootCause& cause, const std::vector<const Instance*>& fresh) const {
    for (const Instance* instance : fresh) incident.struck.insert(instance->key);
    if (!fresh.empty()) incident.last_struck_at = now_;
    incident.held.insert(cause.held.begin(), cause.held.end());
    incident.held.insert(cause.retrying.begin(), cause.retrying.end());
  }

  void check_deadlines() {
    const Config& config = situation_.config;
    if (const auto next = next_deadline(config, now_)) wake_at(*next);
    const Instant since = std::exchange(memory_.deadlines_checked_at, now_).value_or(now_);
    std::vector<Instance> overdue = overdue_instances(config, situation_.scheduler, since, now_);
    // A clock that is set back passes a deadline twice.
    for (const Incident& incident : memory_.incidents) {
      if (!incident.key.empty()) continue;
      std::erase_if(overdue,
                    [&](const Instance& instance) { return incident.struck.contains(instance.key); });
    }
    if (overdue.empty()) return;

    const InstanceKey& first = overdue.front().key;
    const Instant missed = deadline_of(*config.find(first.node), first.date, config.zone);
    Incident& incident =
        begin_incident("", fmt::format("the deadline of {} was missed by {}", config.zone.wall_clock(missed),
                                       first_and_count(first.text(), overdue.size())));
    incident.last_struck_at = now_;
    for (const Instance& instance : overdue) incident.struck.insert(instance.key);
    Alert alert{.event = Alert::Event::deadline, .title = incident.title, .incidents = {incident.id}};
    std::set<InstanceKey> unexplained = incident.struck;
    for (const RootCause& cause : causes_) {
      bool explains = false;
      for (const InstanceKey& key : cause.reach()) {
        explains = explains || incident.struck.contains(key);
        unexplained.erase(key);
      }
      if (explains) alert.causes.push_back(cause);
    }
    for (const Instance& instance : overdue) {
      if (!unexplained.contains(instance.key)) continue;
      alert.details.push_back(fmt::format("{}: {}", instance.key.text(), instance.reason));
    }
    alerts_.push_back(std::move(alert));
  }

  AlertPolicy& policy_;
  AlertMemory& memory_;
  const Situation& situation_;
  Instant now_;
  std::vector<RootCause> causes_;
  std::vector<Alert> alerts_;
};

// A review reads every failure, so a busy night gets one a minute and not one a run.
bool AlertPolicy::review_is_due(bool busy, Instant now) {
  wakeup_ = std::min(now + gathering_time, wakeup_.value_or(Instant::max()));
  return !busy || reconfigured_ || now >= *wakeup_ || now < reviewed_at_;
}

std::vector<Alert> AlertPolicy::review(const Situation& situation) {
  wakeup_.reset();
  reconfigured_ = false;
  reviewed_at_ = situation.now;
  return Review(*this, situation).run();
}

}  // namespace daysync
