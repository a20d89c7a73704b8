#include "core/schedule/readiness.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/advice.hpp"

namespace daysync {
namespace {

using Kind = Verdict::Kind;

bool awaits_history_load(const Board& board, NodeIndex index) {
  return board.config().nodes[index].first_run_history && !board.last_done(index);
}

}  // namespace

bool runs_one_date_at_a_time(const Board& board, NodeIndex index) {
  const Node& node = board.config().nodes[index];
  const bool independent_dates =
      (node.kind == NodeKind::full || node.kind == NodeKind::incremental) && node.writes_one_slice_a_date;
  return !independent_dates || awaits_history_load(board, index);
}

Verdict Readiness::judge(Slot slot) const {
  const Instance& instance = board_.open(slot)->instance;
  const Node& node = board_.node(slot);
  const Recurrence recurrence = instance.named ? Recurrence::normal : board_.recurrence(slot.node);
  if (recurrence == Recurrence::paused) {
    return {Kind::hold, "the node is paused", advice::resume(node.name), {.stuck = true}};
  }
  if (recurrence == Recurrence::skip_execution) {
    return {Kind::skip, "the node is set to skip-execution", advice::run(node.name, slot.date)};
  }
  if (auto objection = own_circumstances(slot, instance)) return *objection;
  if (auto objection = parents(slot)) return *objection;
  if (auto objection = previous_dates(slot)) return *objection;
  if (recurrence == Recurrence::dry_run) {
    return {Kind::pass, "the node is set to dry-run", advice::run(node.name, slot.date)};
  }
  // An increment's off day is in the window of the next date that runs, so not even force may load it apart.
  if (node.schedule.is_off_day(slot.date) &&
      (!(instance.forced || instance.repair) || node.kind == NodeKind::incremental)) {
    return {Kind::pass, fmt::format("an off day of the schedule \"{}\"", node.schedule.text())};
  }
  if (auto objection = earlier_work(slot, instance)) return *objection;
  if (auto objection = unread_increment(slot, instance)) return *objection;
  return {};
}

Verdict Readiness::judge_absent(Slot slot) const {
  const Node& node = board_.node(slot);
  if (const auto due = calendar_.due_later(slot, now_)) {
    return {Kind::wait, "falls due at " + board_.config().zone.wall_clock(*due), {}, {.until = due}};
  }
  if (slot.date > board_.config().zone.date_of(now_))
    return {Kind::wait, "its date is in the future", {}, {.stuck = true}};
  if (calendar_.awaits_receipts(node)) {
    return {Kind::wait,
            fmt::format("waits until the receipts in {} have been read", node.to.connection),
            "daysync check --connect",
            {.stuck = true}};
  }
  std::string reason = "nobody has asked for it";
  if (node.schedule.manual()) reason = "its schedule is manual, and nobody has asked for it";
  if (!in_service(node, slot.date)) reason = "the date is outside the node's start and end";
  return {Kind::wait, reason, advice::run(node.name, slot.date), {.stuck = true}};
}

Readiness::Objection Readiness::own_circumstances(Slot slot, const Instance& instance) const {
  const Node& node = board_.node(slot);
  if (is_blocked(instance)) return Verdict{Kind::wait, instance.reason, instance.hint, {.stuck = true}};
  if (instance.retry_at && *instance.retry_at > now_) {
    return Verdict{Kind::wait,
                   fmt::format("retry {} of {} at {}, after: {}", instance.failures, instance.retries,
                               board_.config().zone.wall_clock(*instance.retry_at), instance.reason),
                   {},
                   {.until = instance.retry_at}};
  }
  // These hold only when the clock has been set back since it was asked for.
  if (instance.scheduled && !node.schedule.once() && calendar_.due_later(slot, now_)) {
    return judge_absent(slot);
  }
  if (const Instant begins = board_.config().zone.instant_of(slot.date); begins > now_) {
    return Verdict{Kind::wait, "its date is in the future", {}, {.until = begins}};
  }
  return std::nullopt;
}

Readiness::Objection Readiness::parents(Slot slot) const {
  const auto& parents = board_.node(slot).parents;
  // The last one under way is likely to end last, so a node with thousands of parents is seldom judged again.
  for (const NodeIndex index : parents | std::views::reverse) {
    const auto* entry = board_.open({slot.date, index});
    if (entry != nullptr && !entry->wait.stuck) return wait_for({slot.date, index});
  }
  Objection gravest;
  for (const NodeIndex index : parents) {
    auto objection = parent(slot, index);
    if (objection && objection->kind == Kind::skip) return objection;
    if (objection && (!gravest || (gravest->wait.stuck && !objection->wait.stuck)))
      gravest = std::move(objection);
  }
  return gravest;
}

Readiness::Objection Readiness::parent(Slot slot, NodeIndex index) const {
  const Slot wanted{slot.date, index};
  const auto found = board_.answering(wanted);
  if (!found) return in_service(board_.node(wanted), slot.date) ? Objection(wait_for(wanted)) : std::nullopt;

  const Slot actual{found->key.date, index};
  if (board_.node(wanted).schedule.once() && found->ever_done) {
    const bool redone_first =
        is_open(found->state) && !board_.open(actual)->wait.stuck && actual.date <= slot.date;
    if (!redone_first && !(found->provisional && actual.date == slot.date)) return std::nullopt;
  }
  // A run from before the day ended does not hold the whole day.
  if (found->provisional && !is_open(found->state) && actual.date < board_.config().zone.date_of(now_)) {
    return wait_for(actual);
  }
  if (found->state == State::skipped) {
    return Verdict{Kind::skip, found->key.text() + " was skipped", advice::run(found->key.node, slot.date)};
  }
  return ended_well(found->state) ? std::nullopt : Objection(wait_for(actual));
}

Readiness::Objection Readiness::previous_dates(Slot slot) const {
  // A merge finds the dates that its target lacks. A user's SQL would pass over them, and making them up
  // later would roll rows back.
  if (const Node& own = board_.node(slot); own.kind == NodeKind::sql && own.builds_on_previous) {
    const auto last = board_.store().last_before(own.name, slot.date, InstanceStore::Filter::any);
    if (last && (!ended_well(last->state) || last->provisional)) return wait_for({last->key.date, slot.node});
  }
  for (const NodeIndex index : board_.node(slot).after_previous) {
    const Slot previous{slot.date - 1, index};
    const Node& node = board_.node(previous);
    const auto last = board_.store().last_before(node.name, slot.date, InstanceStore::Filter::any);
    if (!last) continue;  // its first date has none before it
    const bool exists = last->key.date == previous.date;
    if (exists ? !ended_well(last->state) || last->provisional
               : in_service(node, previous.date) && !node.schedule.once()) {
      return wait_for(previous);
    }
  }
  return std::nullopt;
}

// Dates run in order, and a table's readers get each date before the next replaces it. What is stuck is
// passed over: a failure holds back only what depends on it, and the recipes refuse what would lose rows.
Readiness::Objection Readiness::earlier_work(Slot slot, const Instance& instance) const {
  if (!runs_one_date_at_a_time(board_, slot.node)) return std::nullopt;
  const Node& node = board_.node(slot);
  const bool cumulative =
      node.builds_on_previous || is_unpartitioned_increment(node) || awaits_history_load(board_, slot.node);
  const auto earlier_date_of = [&](NodeIndex index) -> std::optional<Slot> {
    const auto& dates = board_.open_dates(index);
    for (auto it = std::make_reverse_iterator(dates.lower_bound(slot.date)); it != dates.rend(); ++it) {
      const Slot earlier{it->first, index};
      const auto& [other, wait] = it->second;
      if (instance.scheduled && !other.scheduled && !cumulative) continue;
      // The gap that blocks an earlier date would block this one too.
      if (!wait.stuck || (index == slot.node && is_blocked(other) && board_.active(earlier))) return earlier;
    }
    return std::nullopt;
  };
  if (const auto earlier = earlier_date_of(slot.node)) return wait_for(*earlier);
  if (!reuses_its_slice(node)) return std::nullopt;
  for (const NodeIndex reader : node.readers) {
    if (const auto earlier = earlier_date_of(reader)) return wait_for(*earlier, " to read its table");
  }
  return std::nullopt;
}

// Guarantee 4: the table has room for one date, which its readers must have finished before the next is
// loaded.
Readiness::Objection Readiness::unread_increment(Slot slot, const Instance& instance) const {
  const Node& node = board_.node(slot);
  if (!is_unpartitioned_increment(node) || instance.forced || (instance.ever_done && !instance.provisional)) {
    return std::nullopt;
  }
  const auto loaded = board_.last_done(slot.node, slot.date);
  if (!loaded) return std::nullopt;
  for (const NodeIndex index : node.readers) {
    const Slot reading{loaded->key.date, index};
    const Node& reader = board_.node(reading);
    const auto last = board_.store().last_before(reader.name, reading.date + 1, InstanceStore::Filter::any);
    bool finished = false;
    if (last && last->key.date == reading.date) {
      // A script that accumulates could never make that date up, and no load reaches back for it as for a
      // merge.
      const bool needs_every_date = reader.kind == NodeKind::sql && reader.builds_on_previous;
      finished =
          needs_every_date ? is_done(last->state) || passed_as_off_day(*last) : ended_well(last->state);
    } else {
      const bool never_scheduled = !last || reader.schedule.manual();
      finished = reader.schedule.once() || !in_service(reader, reading.date) ||
                 (instance.scheduled && never_scheduled);
    }
    if (!finished) return wait_for(reading, " to read its table");
  }
  return std::nullopt;
}

Verdict Readiness::wait_for(Slot other, std::string_view purpose) const {
  const auto found = board_.find(other);
  Verdict verdict{Kind::wait};
  std::string condition;
  if (const auto* entry = board_.open(other)) {
    condition = to_string(entry->instance.state);
    verdict.wait.stuck = entry->wait.stuck;
    if (entry->instance.state == State::held) verdict.hint = advice::resume(entry->instance.key.node);
  } else if (!found || found->provisional) {
    verdict = judge_absent(other);
    condition = found ? "ran before the day had ended" : verdict.reason;
  } else {
    condition = to_string(found->state);
    verdict.wait.stuck = true;
    verdict.hint = advice::run(found->key.node, other.date);
  }
  verdict.wait.on = other;
  verdict.reason = fmt::format("waits for {}{} ({})", board_.key(other).text(), purpose, condition);
  return verdict;
}

}  // namespace daysync
