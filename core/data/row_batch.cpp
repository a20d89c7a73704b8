#include "core/data/row_batch.hpp"

#include <cstring>

namespace daysync {

RowBatch::RowBatch() : first_block_(capacity), arena_(first_block_.data(), first_block_.size()) {}

void RowBatch::reset(std::size_t width) {
  width_ = width;
  rows_ = 0;
  kept_ = 0;
  values_.clear();
  arena_.release();
}

Value RowBatch::keep(ValueKind kind, std::string_view bytes) {
  // Never a null pointer, which drivers would take for NULL.
  if (bytes.empty()) return Value::of_bytes(kind, "");
  auto* copy = static_cast<char*>(arena_.allocate(bytes.size(), 1));
  std::memcpy(copy, bytes.data(), bytes.size());
  kept_ += bytes.size();
  return Value::of_bytes(kind, {copy, bytes.size()});
}

}  // namespace daysync
