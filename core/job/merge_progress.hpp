#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "core/job/recipe.hpp"
#include "core/job/table_record.hpp"

namespace daysync {

// How far a merge node has come, by the receipts of its target.
class MergeProgress {
 public:
  // `date` picks the target, and leaves out later dates that have partitions of their own.
  MergeProgress(const Work& work, const Node& merge, BizDate date);

  const Slice& slice() const { return slice_; }
  const TableRecord& table() const { return table_; }
  // The load that last replaced the target, such as a once node's; it stands for every date up to its own.
  const Receipt* base() const { return base_; }
  // The latest date merged since, for good or, in the second, also provisionally.
  std::optional<BizDate> merged_through() const { return merged_through_; }
  std::optional<BizDate> touched_through() const { return touched_through_; }
  // The latest date that the target has no more need of.
  std::optional<BizDate> through() const;

  bool folded(const Receipt& increment) const { return folded_.contains(increment.id); }
  // Whether the base has its rows or newer ones, so that folding it could only roll them back.
  bool in_base(const Receipt& increment) const;

 private:
  Slice slice_;
  TableRecord table_;
  const Receipt* base_ = nullptr;
  std::optional<BizDate> merged_through_;
  std::optional<BizDate> touched_through_;
  std::set<std::int64_t> folded_;
};

// The merges, still in service, that read what the job's node writes.
std::vector<const Node*> merges_that_read(const Work& work);

}  // namespace daysync
