#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "core/data/row_matcher.hpp"
#include "core/data/row_spool.hpp"

namespace daysync {

// Keeps from a RowMatcher most of the rows that both sides have equally often, for a fraction of its cost.
// Rows are grouped by a 64-bit hash of all their values, and a group is held back if its sides' hashes add up
// alike.
class RowSieve {
 public:
  RowSieve(const std::filesystem::path& scratch, std::size_t width);

  void add(RowMatcher::Side side, std::span<const Value> row);
  // Adds every row that one side has more often, with all its equals and some others.
  void pass_on(RowMatcher& matcher);

 private:
  RowSpool rows_;  // each after one number for its group and side
  std::vector<Value> row_;
  std::vector<std::uint64_t> balances_;
};

}  // namespace daysync
