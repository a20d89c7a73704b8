#pragma once

#include <optional>
#include <string>

#include "core/job/recipe.hpp"
#include "core/job/table_record.hpp"

// Guarantee 3: history is not overwritten by accident.
namespace daysync {

// A once node's whole partition is the guide's way to load history: it stands for all earlier dates too.
inline bool loads_history(const Node& node, const Slice& slice) {
  return node.schedule.once() && node.kind != NodeKind::incremental && !slice.partition.empty();
}

// `kept`, with the command that forces it.
Outcome kept_unless_forced(const Job& job, std::string reason);

// `kept` if the partition is another node's. Throws Error if it has rows that daysync did not publish.
std::optional<Outcome> guard_others_partition(const Work& work, const TableRecord& table, const Slice& slice);

// `kept` if a copy must leave the slice as it is, whatever the source now has.
std::optional<Outcome> guard_copy(const Work& work, const TableRecord& table, const Slice& slice);

// Whether the copy replaces an older increment, which it may do only if no row is dropped.
bool must_keep_every_row(const Job& job, const TableRecord& table, const Slice& slice);

}  // namespace daysync
