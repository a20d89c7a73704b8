#include "core/job/increment_span.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/advice.hpp"
#include "core/config/probe.hpp"
#include "core/job/merge_progress.hpp"

namespace daysync {
namespace {

struct Neighbours {
  const Receipt* same_date = nullptr;  // this date's last publish
  const Receipt* previous = nullptr;   // that of the latest earlier date
  bool later_history = false;
};

Neighbours neighbours_of(const Job& job, const TableRecord& table, const Slice& slice) {
  Neighbours found;
  for (const auto& receipt : table.publishes()) {
    const bool still_there = table.holder(receipt.slice.partition) == &receipt;
    if (!in_series_of(job.node, receipt) || (receipt.provisional && !still_there)) continue;
    if (receipt.date == job.date) {
      found.same_date = &receipt;
    } else if (receipt.date > job.date) {
      found.later_history = found.later_history || (receipt.history && receipt.slice != slice);
    } else if (found.previous == nullptr || receipt.date >= found.previous->date) {
      found.previous = &receipt;
    }
  }
  return found;
}

const Node* merge_yet_to_fold(const Work& work, const Receipt& increment) {
  for (const Node* merge : merges_that_read(work)) {
    if (MergeProgress(work, *merge, increment.date).through() < increment.date) return merge;
  }
  return nullptr;
}

Outcome blocked_span(std::string reason, std::string hint) {
  return {.kind = Outcome::Kind::blocked, .reason = std::move(reason), .hint = std::move(hint)};
}

// Guarantee 4. The table has room for one load, so this one takes on the dates that its readers have not had.
std::variant<DateSpan, Outcome> reach_back(const Work& work, const Receipt& previous, DateSpan span) {
  const Job& job = work.job;
  const bool can_reach = can_reach_back(job.node, work.connection(job.node.from).connector->dialect);
  if (const Node* merge = merge_yet_to_fold(work, previous)) {
    // Only a merge can be given a date twice with no harm.
    const bool only_merges = std::ranges::all_of(
        job.node.readers, [&](NodeIndex index) { return job.config.nodes[index].kind == NodeKind::merge; });
    if (can_reach && only_merges) return DateSpan{previous.first_date, previous.history};
    if (!job.forced) {
      return blocked_span(fmt::format("{} holds {}, which {} has not merged", previous.slice.text(),
                                      previous.date.compact(), merge->name),
                          advice::run(merge->name, previous.date));
    }
  }
  const BizDate unread = previous.provisional ? previous.date : previous.date + 1;
  if (can_reach)
    return DateSpan{previous.provisional ? previous.first_date : unread,
                    previous.provisional && previous.history};
  if (unread >= span.first_date || job.forced) return span;
  return blocked_span(
      fmt::format("{} was not loaded, and the node's filter cannot reach back over it as a `cursor` could",
                  unread.compact()),
      advice::run(job.node.name, unread, span.first_date - 1));
}

}  // namespace

std::variant<DateSpan, Outcome> choose_span(const Work& work, const TableRecord& table, const Slice& slice) {
  const Job& job = work.job;
  const auto [same_date, previous, later_history] = neighbours_of(job, table, slice);
  const bool history = job.node.first_run_history && previous == nullptr && !later_history;
  // A rerun reads what the first run read, whatever has been loaded since.
  if (same_date != nullptr) return DateSpan{same_date->first_date, same_date->history || history};

  DateSpan span{job.node.schedule.first_date_covered_by(job.date), history};
  span.first_date = std::min(span.first_date, job.precedents.first_off_day.value_or(job.date));
  if (previous == nullptr) return span;
  if (previous->slice == slice) return reach_back(work, *previous, span);
  span.first_date = std::max(span.first_date, previous->date + 1);
  return span;
}

}  // namespace daysync
