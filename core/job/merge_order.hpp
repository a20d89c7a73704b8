#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "core/job/merge_progress.hpp"

namespace daysync {

struct Fold {
  Receipt increment;  // with no id, if `from` is a table that no node writes
  bool wins_ties = true;
};

// What one run of a merge does, in one commit.
struct MergeOrder {
  std::optional<Partition> base;  // as DraftPlan::base
  std::int64_t base_rows = 0;     // of the previous snapshot
  std::vector<Fold> folds;
  std::vector<std::int64_t> inputs;  // those folded, and this date's if the base had its rows already
  BizDate first_date;
};

// Guarantee 4: merges stay in order. Gives the order, or the outcome of a run that must not write.
std::variant<MergeOrder, Outcome> order_merge(const Work& work, const MergeProgress& target,
                                              const TableRecord& from);

}  // namespace daysync
