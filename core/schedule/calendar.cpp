#include "core/schedule/calendar.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/advice.hpp"
#include "core/schedule/once.hpp"

namespace daysync {
namespace {

BizDate last_due_date(const Node& node, const Zone& zone, Instant now) {
  BizDate date = zone.date_of(now);
  while (node.schedule.due(date, zone) > now) date = date - 1;
  return date;
}

int dates_never_asked_for(InstanceStore& store, const Node& node, DateRange dates) {
  const auto known = store.between(node.name, dates, InstanceStore::Filter::any);
  return dates.last - dates.first + 1 - static_cast<int>(known.size());
}

// A clock that leapt ahead left a gap that is still to come, once it is set right.
void reclaim_future_gap(NodeMemory& memory, BizDate last_due) {
  while (!memory.gaps.empty() && memory.gaps.back().last > last_due) {
    DateRange& gap = memory.gaps.back();
    memory.scheduled_through = std::max(last_due, gap.first - 1);
    gap.last = last_due;
    if (gap.last < gap.first) memory.gaps.pop_back();
  }
}

}  // namespace

bool in_service(const Node& node, BizDate date) {
  return date >= node.start.value_or(date) && date <= node.end.value_or(date);
}

void Calendar::set_awaiting_receipts(const std::string& connection, bool awaiting) {
  if (awaiting) {
    awaiting_receipts_.insert(connection);
  } else {
    awaiting_receipts_.erase(connection);
  }
  recompute();
}

bool Calendar::schedules(const Node& node) const {
  return enabled_ && !node.schedule.manual() && !awaits_receipts(node);
}

std::optional<Instant> Calendar::due_later(Slot slot, Instant now) const {
  const Node& node = board_.node(slot);
  const Instant due = node.schedule.due(slot.date, board_.config().zone);
  if (!schedules(node) || !in_service(node, slot.date) || due <= now) return std::nullopt;
  return due;
}

void Calendar::open_due_dates(Instant now) {
  if (!enabled_) return;
  today_ = board_.config().zone.date_of(now);
  if (current_ && (!next_due_ || now < *next_due_)) return;
  current_ = true;
  next_due_.reset();
  std::vector<Slot> opened;
  for (NodeIndex index = 0; index < board_.config().nodes.size(); ++index) {
    const Node& node = board_.config().nodes[index];
    if (!schedules(node)) continue;
    const DateRange due = take_due_dates(index, now);
    for (BizDate date = due.first; date <= std::min(due.last, node.end.value_or(due.last)); ++date) {
      if (const auto slot = open({date, index}, now)) opened.push_back(*slot);
    }
    const BizDate next = std::max(due.first, due.last + 1);
    if (!in_service(node, next)) continue;
    const Instant at = node.schedule.due(next, board_.config().zone);
    next_due_ = std::min(at, next_due_.value_or(at));
  }
  open_ancestors(std::move(opened), now);
}

BizDate Calendar::first_date(NodeIndex node, BizDate yesterday) const {
  if (const auto start = board_.config().nodes[node].start) return *start;
  BizDate first = yesterday;
  auto done = board_.last_done(node);
  for (; done && done->provisional; done = board_.last_done(node, done->key.date)) {
    first = std::min(first, done->key.date);
  }
  return done ? done->key.date + 1 : first;
}

// The dates that have fallen due since the last call. With none, `first` is the next that will.
DateRange Calendar::take_due_dates(NodeIndex node, Instant now) {
  const Node& settings = board_.config().nodes[node];
  const Zone& zone = board_.config().zone;
  const BizDate last_due = last_due_date(settings, zone, now);

  NodeMemory memory = board_.memory(node);
  if (memory.start != settings.start) {
    memory.start = settings.start;
    memory.scheduled_through.reset();
    memory.gaps.clear();
  }
  reclaim_future_gap(memory, last_due);
  DateRange due{
      memory.scheduled_through ? *memory.scheduled_through + 1 : first_date(node, zone.date_of(now) - 1),
      last_due};
  memory.scheduled_through = std::max(due.first - 1, last_due);

  // The date that has only just fallen due is never a gap by itself.
  const DateRange missed{due.first, std::min(last_due, settings.end.value_or(last_due))};
  const int most = std::max(settings.catch_up, 1);
  if (!settings.start && !settings.schedule.once() && missed.last - missed.first >= most &&
      dates_never_asked_for(board_.store(), settings, missed) > most) {
    memory.gaps.push_back(missed);
    due.first = last_due + 1;
  }
  board_.remember(node, memory);
  return due;
}

// Where the instance is, if the schedule's asking changed anything.
std::optional<Slot> Calendar::open(Slot slot, Instant now) {
  const Node& node = board_.node(slot);
  if (node.schedule.once()) {
    const auto single = board_.answering(slot);
    const bool was_parked = single && ended_well(single->state) && !single->ever_done;
    if (!single || (was_parked && single->key.date < slot.date) ||
        (is_open(single->state) && slot.date < single->key.date)) {
      slot = place_once(board_, slot);
    } else if (single->key.date != slot.date) {
      return std::nullopt;
    }
  }
  const auto existing = board_.find(slot);
  if (existing && !existing->provisional && (existing->scheduled || ended_well(existing->state))) {
    return std::nullopt;
  }

  Instance instance = existing.value_or(Instance{.key = board_.key(slot)});
  if (instance.state == State::running) {
    instance.again = instance.again || instance.provisional;
  } else if (!existing || !is_open(instance.state)) {
    reopen(instance, now);
    instance.named = false;
    instance.forced = false;
    instance.repair = false;
  }
  instance.scheduled = true;
  instance.retries = std::max(instance.retries, node.retries);
  if (existing == instance) return std::nullopt;
  board_.put(instance);
  return slot;
}

// A parent whose own schedule began later would otherwise be waited for in vain.
void Calendar::open_ancestors(std::vector<Slot> opened, Instant now) {
  while (!opened.empty()) {
    const Slot slot = opened.back();
    opened.pop_back();
    for (const NodeIndex parent : board_.node(slot).parents) {
      const Slot wanted{slot.date, parent};
      const Node& node = board_.node(wanted);
      if (!schedules(node) || !in_service(node, slot.date)) continue;
      if (!node.schedule.once() && due_later(wanted, now)) continue;
      if (const auto placed = open(wanted, now)) opened.push_back(*placed);
    }
  }
}

std::vector<Notice> Calendar::notices() const {
  std::vector<Notice> notices;
  for (NodeIndex index = 0; index < board_.config().nodes.size(); ++index) {
    const Node& node = board_.config().nodes[index];
    const NodeMemory memory = board_.memory(index);
    // Before a `start` that is still to come, the schedule stands at the day before it.
    if (const auto reached = memory.scheduled_through;
        schedules(node) && !node.schedule.once() && reached > today_ && in_service(node, *reached)) {
      notices.push_back({node.name,
                         fmt::format("its schedule has already reached {}, but today is {}",
                                     reached->compact(), today_.compact()),
                         "check the clock; if it is right now, give the node a new `start`"});
    }
    for (const DateRange gap : memory.gaps) {
      const int missed = dates_never_asked_for(board_.store(), node, gap);
      if (missed == 0) continue;
      notices.push_back({node.name,
                         fmt::format("{} missed dates from {} to {} are left for a person, as catch_up is {}",
                                     missed, gap.first.compact(), gap.last.compact(), node.catch_up),
                         advice::run(node.name, gap.first, gap.last)});
    }
  }
  return notices;
}

}  // namespace daysync
