#include "core/job/overwrite_guard.hpp"

#include <fmt/format.h>

#include "core/advice.hpp"
#include "core/error.hpp"

namespace daysync {
namespace {

bool replaces_older_date(const Job& job, const TableRecord& table, const Slice& slice) {
  const Receipt* holder = table.holder(slice.partition);
  return !job.forced && !slice.partition.empty() && holder != nullptr && !holder->provisional &&
         holder->date == job.date && job.date < table.newest_date();
}

const Receipt* later_partition_with_this_date(const Job& job, const TableRecord& table, const Slice& slice) {
  for (const auto& [partition, holder] : table.holders()) {
    if (partition != slice.partition && holder->date > job.date && covers(*holder, job.date) &&
        in_series_of(job.node, *holder)) {
      return holder;
    }
  }
  return nullptr;
}

const Receipt* earlier_copy(const Job& job, const TableRecord& table) {
  for (const auto& [partition, holder] : table.holders()) {
    if (holder->date < job.date && holder->action == Receipt::Action::copied &&
        in_series_of(job.node, *holder))
      return holder;
  }
  return nullptr;
}

// Two increments of one date, or two first loads, are parts of a whole that one table cannot hold.
void refuse_rival(const Job& job, const Receipt& holder) {
  const Node& node = job.node;
  const Node* other = job.config.find(holder.node);
  if (other == nullptr || other == &node || holder.date != job.date || !holder.slice.partition.empty())
    return;
  const bool increments = node.kind == NodeKind::incremental && other->kind == NodeKind::incremental;
  if (!increments && !(node.schedule.once() && other->schedule.once() && other->copies())) return;
  throw Error(ErrorCode::conflict,
              fmt::format("{} has just been loaded by {}, whose rows this run would replace",
                          holder.slice.text(), other->name),
              "give each of the two a table or a partition of its own");
}

void refuse_rows_with_no_receipt(const Work& work, const Slice& slice) {
  if (work.warehouse.count(slice, 1) == 0) return;
  throw Error(ErrorCode::conflict,
              fmt::format("{} has rows but no receipt, so they are someone else's; --force replaces them",
                          slice.text()),
              advice::force(work.node().name, work.job.date));
}

}  // namespace

Outcome kept_unless_forced(const Job& job, std::string reason) {
  return {.kind = Outcome::Kind::kept,
          .reason = std::move(reason),
          .hint = advice::force(job.node.name, job.date)};
}

std::optional<Outcome> guard_others_partition(const Work& work, const TableRecord& table,
                                              const Slice& slice) {
  const Job& job = work.job;
  if (job.forced || !table.columns()) return std::nullopt;
  if (slice.partition.empty()) {
    // In a group, nobody chose the target by name.
    if (table.holders().empty() && !job.node.group.empty()) refuse_rows_with_no_receipt(work, slice);
    if (table.holders().empty() || table.holders().rbegin()->first.empty()) return std::nullopt;
    throw Error(ErrorCode::conflict,
                fmt::format("{} holds partitions, and this run would write the whole table", slice.text()),
                "give the node its `partition`, or: " + advice::force(job.node.name, job.date));
  }
  const Receipt* holder = table.holder(slice.partition);
  if (holder == nullptr) {
    require_column(*table.columns(), slice.partition.front().column, "partition column", slice.table.text());
    refuse_rows_with_no_receipt(work, slice);
    return std::nullopt;
  }
  if (holder->node == job.node.name || table.emptied(*holder)) return std::nullopt;
  return kept_unless_forced(
      job, fmt::format("{} was published by {}, whose rows would be lost", slice.text(), holder->node));
}

std::optional<Outcome> guard_copy(const Work& work, const TableRecord& table, const Slice& slice) {
  const Job& job = work.job;
  if (job.forced) return std::nullopt;
  if (auto kept = guard_others_partition(work, table, slice)) return kept;

  const bool increment = job.node.kind == NodeKind::incremental;
  if (const Receipt* later = increment ? later_partition_with_this_date(job, table, slice) : nullptr) {
    return kept_unless_forced(job, fmt::format("the rows of {} are in {}, so they would be there twice",
                                               job.date.compact(), later->slice.text()));
  }
  if (const Receipt* earlier = loads_history(job.node, slice) ? earlier_copy(job, table) : nullptr) {
    return kept_unless_forced(
        job, fmt::format("{} has earlier rows already, so they would be there twice", earlier->slice.text()));
  }
  const Receipt* holder = table.holder(slice.partition);
  if (holder == nullptr) return std::nullopt;
  refuse_rival(job, *holder);
  if (const auto held = table.date_held(slice.partition); held > job.date && !table.emptied(*holder)) {
    return kept_unless_forced(
        job, fmt::format("{} holds a later date, {}", slice.text(), held.value_or(job.date).compact()));
  }
  if (!increment && replaces_older_date(job, table, slice) &&
      work.warehouse.count(slice, std::nullopt) == holder->rows) {
    return kept_unless_forced(
        job, fmt::format("{} is an older snapshot, and the source no longer has that day", slice.text()));
  }
  return std::nullopt;
}

bool must_keep_every_row(const Job& job, const TableRecord& table, const Slice& slice) {
  return job.node.kind == NodeKind::incremental && replaces_older_date(job, table, slice);
}

}  // namespace daysync
