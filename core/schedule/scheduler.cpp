#include "core/schedule/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/advice.hpp"
#include "core/error.hpp"
#include "core/schedule/board.hpp"
#include "core/schedule/calendar.hpp"
#include "core/schedule/capacity.hpp"
#include "core/schedule/cause_key.hpp"
#include "core/schedule/conditions.hpp"
#include "core/schedule/corrections.hpp"
#include "core/schedule/obstacles.hpp"
#include "core/schedule/once.hpp"
#include "core/schedule/precedents.hpp"
#include "core/schedule/readiness.hpp"
#include "core/schedule/ready_queue.hpp"
#include "core/schedule/requests.hpp"

namespace daysync {
namespace {

State state_after(Outcome::Kind kind) {
  switch (kind) {
    case Outcome::Kind::succeeded:
      return State::succeeded;
    case Outcome::Kind::kept:
      return State::kept;
    case Outcome::Kind::passed:
      return State::passed;
    case Outcome::Kind::failed:
      return State::failed;
    case Outcome::Kind::cancelled:
      return State::cancelled;
    case Outcome::Kind::blocked:
    case Outcome::Kind::interrupted:
      break;
  }
  return State::waiting;
}

std::string cause_of(const Outcome& outcome, const std::string& name, const Config& config) {
  if (!outcome.cause.empty()) return outcome.cause;
  const Node* node = config.find(name);
  return outcome.kind == Outcome::Kind::failed && node != nullptr
             ? cause_key::of_failure(*node, outcome.reason)
             : cause_key::of_node(name, outcome.reason);
}

// A once node that loads the table which a node writes is among that node's parents.
bool may_unblock(const Config& config, NodeIndex publisher, NodeIndex blocked) {
  const Node& node = config.nodes[blocked];
  return publisher == blocked || std::ranges::count(node.readers, publisher) > 0 ||
         std::ranges::count(node.writers, publisher) > 0 ||
         (config.nodes[publisher].schedule.once() && std::ranges::count(node.parents, publisher) > 0);
}

}  // namespace

class Scheduler::Parts {
 public:
  Parts(std::shared_ptr<const Config> config, InstanceStore& store, Mode mode)
      : board(std::move(config), store, mode == Mode::on_request),
        calendar(board, mode == Mode::scheduling),
        capacity(board),
        mode_(mode) {
    for (NodeIndex node = 0; node < board.config().nodes.size(); ++node) {
      for (const auto& [date, entry] : board.open_dates(node)) {
        if (entry.instance.state == State::running) capacity.add({date, node});
      }
    }
    take_up_configuration();
  }

  void take_up_configuration() {
    ready_.clear();
    conditions.clear();
    calendar.recompute();
    if (mode_ == Mode::on_request) return;
    board.forget_overruled_commands();
    unblock([](Slot) { return true; });
  }

  // A publish may have filled the gap that blocks the nodes which share a table with its node.
  void note_progress(NodeIndex node, const InstanceKey& cause) {
    const auto related = [&](Slot slot) { return may_unblock(board.config(), node, slot.node); };
    unblock([&](Slot slot) { return related(slot) && board.active(slot); });
    for (auto& [key, overtaken] : overtaken_) {
      const auto slot = board.slot(key);
      overtaken = overtaken || (key != cause && slot && related(*slot));
    }
  }

  void finish(Instance instance, const Outcome& outcome, Instant now) {
    const auto slot = board.slot(instance.key);
    const auto overtaken = overtaken_.extract(instance.key);
    capacity.remove(instance.key);
    close_instance(instance, state_after(outcome.kind), outcome.reason, outcome.hint, now);
    if (outcome.kind == Outcome::Kind::succeeded) {
      instance.rows = outcome.rows;
      instance.late = std::ranges::any_of(outcome.receipts, &Receipt::late);
    }
    if (outcome.kind == Outcome::Kind::failed || outcome.kind == Outcome::Kind::blocked) {
      instance.cause = cause_of(outcome, instance.key.node, board.config());
      instance.seen = outcome.seen && !instance.scheduled;
    }
    if (outcome.kind == Outcome::Kind::failed && ++instance.failures <= instance.retries &&
        outcome.retryable && slot) {
      instance.state = State::waiting;
      instance.retry_at = now + board.node(*slot).retry_delay;
    }
    const bool stays_blocked = outcome.kind == Outcome::Kind::blocked && !(overtaken && overtaken.mapped());
    if (instance.state == State::waiting && !stays_blocked) instance.hint.clear();
    const bool needs_person = stays_blocked || !(is_open(instance.state) || ended_well(instance.state));
    if (needs_person && instance.hint.empty()) {
      instance.hint = advice::run(instance.key.node, instance.key.date);
    }

    const bool published = is_done(instance.state);
    if (instance.again) {
      reopen(instance, now);
      instance.token.clear();
    }
    board.put(instance);
    if (published && slot) note_progress(slot->node, instance.key);
  }

  std::vector<Start> advance(Instant now) {
    if (now < last_now_) follow_clock_back(now);
    last_now_ = now;
    calendar.open_due_dates(now);
    std::vector<Start> starts;
    do {
      judge_stale(now);
    } while (start_ready(starts, now) || break_circle(now));
    return starts;
  }

  // True if there was one. It is looked for only when all else has come to rest.
  bool break_circle(Instant now) {
    const auto child = capacity.idle() ? child_in_a_circle(board) : std::nullopt;
    if (child) open_ancestors_of(board, *child, now);
    return child.has_value();
  }

  // One pass in order of priority. True if it judged any, as that can make others ready.
  bool start_ready(std::vector<Start>& starts, Instant now) {
    bool judged = false;
    for (auto turn = ready_.next(); turn; turn = ready_.next(turn)) {
      const Slot slot = turn->slot;
      if (capacity.obstacle(slot)) continue;
      // What it passed over as stuck may have come back to life since it was judged.
      judge(slot, now);
      if (ready_.erase(slot)) starts.push_back(start(slot, now));
      judge_stale(now);
      judged = true;
    }
    return judged;
  }

  Verdict verdict(Slot slot, Instant now) const {
    Verdict verdict = Readiness(board, calendar, now).judge(slot);
    if (board.active(slot)) return verdict.kind == Verdict::Kind::run ? conditions.judge(slot, now) : verdict;
    const bool waits_for_more =
        verdict.kind == Verdict::Kind::hold || (verdict.wait.stuck && verdict.kind == Verdict::Kind::wait);
    if (!waits_for_more) {
      verdict.reason = fmt::format("{}; nothing is running it", board.open(slot)->instance.reason);
      verdict.hint = advice::run(board.node(slot).name, slot.date);
      verdict.wait.on.reset();
    }
    verdict.kind = Verdict::Kind::wait;
    verdict.wait = {.on = verdict.wait.on, .stuck = true};
    return verdict;
  }

  // The instance as people see it, and what it waits for.
  std::pair<Instance, std::optional<Slot>> explain(Slot slot, Instant now) const {
    auto found = board.answering(slot);
    if (!found) {
      const Verdict absent = Readiness(board, calendar, now).judge_absent(slot);
      return {{.key = board.key(slot), .reason = absent.reason, .hint = absent.hint}, std::nullopt};
    }
    slot.date = found->key.date;
    if (found->provisional && ended_well(found->state) && slot.date < board.config().zone.date_of(now)) {
      found->reason += ", before the day had ended";
      found->hint = advice::run(found->key.node, slot.date);
    }
    if (!is_open(found->state) || found->state == State::running) return {*std::move(found), std::nullopt};
    Verdict judged = verdict(slot, now);
    // Of several obstacles, name the one that can_go_on() answers by.
    if (const Wait& wait = board.open(slot)->wait; wait.on && wait.stuck != judged.wait.stuck) {
      judged = Readiness(board, calendar, now).wait_for(*wait.on);
    }
    if (judged.kind == Verdict::Kind::run) judged.reason = capacity.obstacle(slot).value_or("about to start");
    if (is_blocked(*found) && judged.hint == found->hint) judged.wait.on = origin_of_gap(board, slot);
    found->reason = judged.reason;
    found->hint = judged.hint;
    return {*std::move(found), judged.wait.on};
  }

  Obstacles obstacles(Instant now) const {
    return {board, [&](Slot slot) { return explain(slot, now); }};
  }

  Slot slot_of(const InstanceKey& key) const { return {key.date, board.config().index_of(key.node)}; }

  Board board;
  Calendar calendar;
  Capacity capacity;
  Conditions conditions{board};
  std::map<std::string, std::vector<BizDate>> restored;  // by node, until end_restoring()

 private:
  template <typename Predicate>
  void unblock(Predicate chosen) {
    for (const Slot slot : std::set<Slot>(board.blocked())) {
      if (!chosen(slot)) continue;
      Instance instance = board.open(slot)->instance;
      instance.hint.clear();
      board.put(instance);
    }
  }

  void follow_clock_back(Instant now) {
    calendar.recompute();
    board.mark_all_stale();
    for (NodeIndex node = 0; node < board.config().nodes.size(); ++node) {
      const Instant latest = now + board.config().nodes[node].retry_delay;
      for (const auto& [date, entry] : board.open_dates(node)) {
        if (entry.instance.retry_at <= latest || !board.active({date, node})) continue;
        Instance instance = entry.instance;
        instance.retry_at = latest;
        board.put(instance);
      }
    }
  }

  void judge_stale(Instant now) {
    while (const auto slot = board.take_stale(now)) judge(*slot, now);
  }

  void judge(Slot slot, Instant now) {
    ready_.erase(slot);
    if (board.open(slot) == nullptr) return;
    Instance instance = board.open(slot)->instance;
    if (instance.state == State::running || !board.active(slot)) {
      board.set_wait(slot, {.stuck = instance.state != State::running});
      return;
    }
    const Verdict judged = verdict(slot, now);
    board.set_wait(slot, judged.wait);
    if (judged.kind == Verdict::Kind::skip || judged.kind == Verdict::Kind::pass) {
      close_instance(instance, judged.kind == Verdict::Kind::skip ? State::skipped : State::passed,
                     judged.reason, judged.hint, now);
      instance.provisional = slot.date >= board.config().zone.date_of(now);
      board.put(instance);
      return;
    }
    if (judged.kind == Verdict::Kind::run) ready_.insert({!instance.scheduled, slot});
    if (judged.wait.condition == Wait::Condition::awaited) conditions.await(slot);
    const State state = judged.kind == Verdict::Kind::hold ? State::held : State::waiting;
    if (state != instance.state) {
      reopen(instance, now);
      instance.state = state;
      if (state == State::held) instance.reason = judged.reason;
      board.put(instance);
    }
  }

  Start start(Slot slot, Instant now) {
    Instance instance = board.open(slot)->instance;
    std::optional<Outcome> refusal;
    if (board.open(slot)->wait.condition == Wait::Condition::given_up)
      refusal = conditions.take_failure(slot);
    const bool provisional = slot.date >= board.config().zone.date_of(now);
    // A receipt from before the day ended must not pass for this try's.
    if (instance.token.empty() || instance.provisional != provisional) {
      // A script's first success has a token that any store would give, so one from a backup cannot repeat
      // it.
      const bool first = board.node(slot).kind == NodeKind::sql && !provisional && !instance.ever_done;
      instance.token = first ? "first " + instance.key.text() : board.store().new_token();
    }
    instance.provisional = provisional;
    instance.state = State::running;
    instance.reason = instance.failures == 0
                          ? "running"
                          : fmt::format("retry {} of {}", instance.failures, instance.retries);
    instance.changed_at = now;
    instance.retry_at.reset();
    board.put(instance);
    capacity.add(slot);
    overtaken_[instance.key] = false;

    return {instance, precedents_of(board, slot), std::move(refusal)};
  }

  Mode mode_;
  Instant last_now_ = Instant::max();
  ReadyQueue ready_{board, capacity};
  // For each run: whether something was published since it began that it may have been blocked on.
  std::map<InstanceKey, bool> overtaken_;
};

Scheduler::Scheduler(std::shared_ptr<const Config> config, InstanceStore& store, Mode mode)
    : parts_(std::make_unique<Parts>(std::move(config), store, mode)) {}

Scheduler::~Scheduler() = default;

void Scheduler::reconfigure(std::shared_ptr<const Config> config) {
  parts_->board.reconfigure(std::move(config));
  parts_->take_up_configuration();
}

void Scheduler::set_awaiting_receipts(const std::string& connection, bool awaiting) {
  parts_->calendar.set_awaiting_receipts(connection, awaiting);
  parts_->board.mark_all_stale();
}

void Scheduler::restore(const Receipt& receipt) {
  corrections::restore(parts_->board, receipt);
  parts_->restored[receipt.node].push_back(receipt.date);
}

void Scheduler::end_restoring(const std::string& connection) {
  const auto& nodes = parts_->board.config().nodes;
  for (NodeIndex index = 0; index < nodes.size(); ++index) {
    if (nodes[index].to.connection != connection) continue;
    auto confirmed = parts_->restored.extract(nodes[index].name);
    corrections::forget_unconfirmed(parts_->board, index,
                                    confirmed ? std::move(confirmed.mapped()) : std::vector<BizDate>{});
  }
  set_awaiting_receipts(connection, false);
}

Submission Scheduler::submit(const RunRequest& request, Instant now) {
  Submission submission = request.failed ? open_failed(parts_->board, request, parts_->obstacles(now), now)
                                         : open_request(parts_->board, request, now);
  parts_->conditions.forget_answers();  // whoever asks now expects the servers' present state to count
  return submission;
}

void Scheduler::finish(const InstanceKey& key, const Outcome& outcome, Instant now) {
  auto instance = parts_->board.store().find(key);
  if (!instance || instance->state != State::running) {
    throw Error(ErrorCode::internal, key.text() + " ended, but was not running");
  }
  parts_->finish(*std::move(instance), outcome, now);
}

bool Scheduler::cancel(const InstanceKey& key, Instant now) {
  return corrections::cancel(parts_->board, key, now);
}

void Scheduler::mark_done(const InstanceKey& key, const std::string& reason, Instant now) {
  const Slot slot = parts_->slot_of(key);
  corrections::mark_done(parts_->board, slot, reason, now);
  parts_->note_progress(slot.node, key);
}

void Scheduler::set_recurrence(const std::string& node, Recurrence recurrence) {
  corrections::set_recurrence(parts_->board, parts_->board.config().index_of(node), recurrence);
}

std::vector<Start> Scheduler::advance(Instant now) {
  return parts_->advance(now);
}

std::vector<Question> Scheduler::questions(Instant now) {
  return parts_->conditions.questions(now);
}

void Scheduler::answer(const Question& question, const Outcome& outcome, Instant now) {
  parts_->conditions.answer(question, outcome, now);
}

std::optional<Instant> Scheduler::next_wakeup() const {
  const auto due = parts_->calendar.next_due();
  const auto timer = parts_->board.next_timer();
  if (due && timer) return std::min(*due, *timer);
  return due ? due : timer;
}

Recurrence Scheduler::recurrence(const std::string& node) const {
  return parts_->board.recurrence(parts_->board.config().index_of(node));
}

bool Scheduler::can_go_on(const InstanceKey& key) const {
  const Board& board = parts_->board;
  const auto slot = board.slot(key);
  if (!slot) return parts_->capacity.contains(key);
  const auto& dates = board.open_dates(slot->node);
  const auto entry = board.node(*slot).schedule.once() ? dates.begin() : dates.find(key.date);
  return entry != dates.end() && !entry->second.wait.stuck;
}

Instance Scheduler::inspect(const InstanceKey& key, Instant now) const {
  if (!parts_->board.slot(key)) {
    if (auto orphan = parts_->board.store().find(key)) {
      if (is_open(orphan->state)) orphan->reason = "its node is no longer in the configuration";
      return *std::move(orphan);
    }
  }
  return parts_->explain(parts_->slot_of(key), now).first;
}

std::vector<Instance> Scheduler::why(const InstanceKey& key, Instant now) const {
  std::vector<Instance> chain;
  std::set<Slot> seen;
  for (std::optional<Slot> slot = parts_->slot_of(key); slot && seen.insert(*slot).second;) {
    auto [instance, next] = parts_->explain(*slot, now);
    chain.push_back(std::move(instance));
    slot = next;
  }
  return chain;
}

std::vector<RootCause> Scheduler::root_causes(Instant now) const {
  return parts_->obstacles(now).root_causes();
}

std::vector<Notice> Scheduler::notices() const {
  return parts_->calendar.notices();
}

}  // namespace daysync
