#include "core/alerts/deadline.hpp"

#include <algorithm>

#include "core/schedule/calendar.hpp"

namespace daysync {
namespace {

bool has_deadline(const Node& node) {
  return node.deadline && node.schedule.kind == Schedule::Kind::recurring;
}

BizDate last_date_past_deadline(const Node& node, const Zone& zone, Instant now) {
  BizDate date = zone.date_of(now) - 1;
  while (deadline_of(node, date, zone) > now) date = date - 1;
  return date;
}

// A person's rerun takes nothing away from the readers, but a run from before the day ended never served
// them.
bool meets_deadline(const Instance& instance) {
  return !instance.provisional && (ended_well(instance.state) || (instance.ever_done && !instance.scheduled));
}

}  // namespace

Instant deadline_of(const Node& node, BizDate date, const Zone& zone) {
  const auto allowed = *node.deadline - node.schedule.time_of_day;
  const Instant at = zone.instant_of(date + (allowed.count() > 0 ? 1 : 2), *node.deadline);
  const Instant due = node.schedule.due(date, zone);
  // Daylight saving may skip both times, which would leave the run no time at all.
  return at > due ? at : due + allowed;
}

std::optional<Instant> next_deadline(const Config& config, Instant now) {
  std::optional<Instant> next;
  for (const Node& node : config.nodes) {
    if (!has_deadline(node)) continue;
    const Instant at = deadline_of(node, last_date_past_deadline(node, config.zone, now) + 1, config.zone);
    next = std::min(at, next.value_or(at));
  }
  return next;
}

std::vector<Instance> overdue_instances(const Config& config, const Scheduler& scheduler, Instant since,
                                        Instant now) {
  std::vector<Instance> overdue;
  for (const Node& node : config.nodes) {
    if (!has_deadline(node) || scheduler.recurrence(node.name) != Recurrence::normal) continue;
    BizDate date = last_date_past_deadline(node, config.zone, now);
    if (node.schedule.is_off_day(date)) date = node.schedule.first_date_covered_by(date) - 1;
    if (!in_service(node, date) || deadline_of(node, date, config.zone) <= since) continue;
    Instance instance = scheduler.inspect({node.name, date}, now);
    // A date from before the node was added has no instance. A gap has none either, but has its notice.
    const bool asked_for = instance.changed_at != Instant{};
    if (asked_for && !meets_deadline(instance)) overdue.push_back(std::move(instance));
  }
  return overdue;
}

}  // namespace daysync
