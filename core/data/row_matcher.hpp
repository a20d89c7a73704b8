#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "core/data/row_batch.hpp"

namespace daysync {

// The rows of both sides that have one key.
struct KeyGroup {
  std::int64_t left_count = 0;
  std::int64_t right_count = 0;
  std::span<const Value> left;  // one of that side's rows; empty if it has none
  std::span<const Value> right;
};

// Pairs two streams of rows by key, in any order and at any size, in bounded memory. Values are compared
// exactly, and under no collation: NULL equals NULL, and a decimal equals itself with more zeros after the
// point.
class RowMatcher {
 public:
  enum class Side : std::uint8_t { left, right };

  // The first `key_width` of a row's values are its key; rows of unequal width differ. Past `memory` bytes it
  // spills into `scratch`.
  RowMatcher(std::filesystem::path scratch, std::size_t key_width,
             std::size_t memory = std::size_t{16} << 20U);
  ~RowMatcher();

  // Adds these columns of each row, in this order.
  void add(Side side, const RowBatch& rows, std::span<const std::size_t> columns);
  void add(Side side, std::span<const Value> row);
  // Of one side's rows with the same key, KeyGroup then has one with the greatest value at `position`.
  void prefer_greatest(std::size_t position);
  // Calls `visit`, in no order, for each key that does not have exactly one row a side, equal to the other.
  void visit_differences(const std::function<void(const KeyGroup&)>& visit);

 private:
  class Buckets;
  std::unique_ptr<Buckets> buckets_;
};

// As RowMatcher compares them.
bool same_value(Value left, Value right);
// Equal for rows whose values are the same.
std::uint64_t hash_of_row(std::span<const Value> row);

}  // namespace daysync
