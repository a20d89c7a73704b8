#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/data/row_matcher.hpp"
#include "core/job/recipe.hpp"

namespace daysync {

// Counts the rows of a slice that its replacement lacks: by key where there is one, else by number.
class DroppedRows {
 public:
  // `key` holds positions in the plan's columns. Reads the slice, so it must come before the draft.
  DroppedRows(const Work& work, const DraftPlan& plan, std::vector<std::size_t> key);

  void add_replacement(const RowBatch& rows);
  std::int64_t count();

 private:
  std::vector<std::size_t> key_;
  std::optional<RowMatcher> keys_;
  std::int64_t surplus_ = 0;
};

}  // namespace daysync
