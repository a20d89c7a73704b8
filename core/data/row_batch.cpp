#include "core/data/row_batch.hpp"

namespace daysync {

RowBatch::RowBatch() : first_block_(std::make_unique_for_overwrite<Block>()) {}

void RowBatch::reset(std::size_t width) {
  width_ = width;
  rows_ = 0;
  kept_ = 0;
  overflow_.release();
}

// Never a null pointer, which drivers would take for NULL.
char* RowBatch::overflow(std::size_t size) {
  return static_cast<char*>(overflow_.allocate(std::max<std::size_t>(size, 1), 1));
}

}  // namespace daysync
