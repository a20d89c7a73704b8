#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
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
  // A batch of fewer bytes has borrowed none.
  static constexpr std::size_t borrowing_size = 64 * capacity;

  RowBatch();
  RowBatch(const RowBatch&) = delete;
  RowBatch& operator=(const RowBatch&) = delete;

  // Empties the batch, for rows of `width` values.
  void reset(std::size_t width);
  // A new row of NULLs. The span lasts until the next call.
  std::span<Value> add_row() {
    if (values_.size() < (rows_ + 1) * width_) values_.resize(2 * (rows_ + 1) * width_);
    const std::span<Value> added = row(rows_++);
    std::ranges::fill(added, Value());
    return added;
  }
  // A value whose bytes last until the next reset().
  Value keep(ValueKind kind, std::string_view bytes) {
    char* const copy =
        kept_ + bytes.size() <= capacity ? first_block_->data() + kept_ : overflow(bytes.size());
    kept_ += bytes.copy(copy, bytes.size());
    return Value::of_bytes(kind, {copy, bytes.size()});
  }
  // For bytes that last until their reader is next called. Those of a huge row are not copied.
  Value keep_or_borrow(ValueKind kind, std::string_view bytes) {
    if (kept_ + bytes.size() < borrowing_size) return keep(kind, bytes);
    kept_ += bytes.size();
    return Value::of_bytes(kind, bytes);
  }
  Value keep(Value value) { return value.has_bytes() ? keep(value.kind(), value.bytes()) : value; }

  std::size_t width() const { return width_; }
  std::size_t size() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  std::size_t bytes() const { return kept_ + (rows_ * width_ * sizeof(Value)); }
  bool full() const { return bytes() >= capacity; }
  std::span<Value> row(std::size_t index) { return {values_.data() + (index * width_), width_}; }
  std::span<const Value> row(std::size_t index) const { return {values_.data() + (index * width_), width_}; }

 private:
  using Block = std::array<char, capacity>;

  char* overflow(std::size_t size);

  std::size_t width_ = 0;
  std::size_t rows_ = 0;
  std::size_t kept_ = 0;
  std::vector<Value> values_;
  std::unique_ptr<Block> first_block_;
  std::pmr::monotonic_buffer_resource overflow_;
};

}  // namespace daysync
