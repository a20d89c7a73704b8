#pragma once

#include <cstddef>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "core/data/value.hpp"

namespace daysync {

// Rows on their way from a reader to a writer, and the bytes of their values. Filled until full(), so it
// holds at most `capacity` bytes and one more row.
class RowBatch {
 public:
  static constexpr std::size_t capacity = std::size_t{256} * 1024;

  RowBatch();
  RowBatch(const RowBatch&) = delete;
  RowBatch& operator=(const RowBatch&) = delete;

  // Empties the batch, for rows of `width` values.
  void reset(std::size_t width);
  // A new row of NULLs. The span lasts until the next call.
  std::span<Value> add_row() {
    values_.resize(values_.size() + width_);
    return row(rows_++);
  }
  // A value whose bytes last until the next reset().
  Value keep(ValueKind kind, std::string_view bytes);
  Value keep(Value value) { return value.has_bytes() ? keep(value.kind(), value.bytes()) : value; }

  std::size_t width() const { return width_; }
  std::size_t size() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  std::size_t bytes() const { return kept_ + (values_.size() * sizeof(Value)); }
  bool full() const { return bytes() >= capacity; }
  std::span<Value> row(std::size_t index) { return {values_.data() + (index * width_), width_}; }
  std::span<const Value> row(std::size_t index) const { return {values_.data() + (index * width_), width_}; }

 private:
  std::size_t width_ = 0;
  std::size_t rows_ = 0;
  std::size_t kept_ = 0;
  std::vector<Value> values_;
  std::vector<char> first_block_;
  std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace daysync
