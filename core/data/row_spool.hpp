#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "core/data/row_batch.hpp"
#include "core/data/scratch_file.hpp"

namespace daysync {

// Rows put aside to be read in order. All but the last batch of them wait in a scratch file.
class RowSpool {
 public:
  RowSpool(std::filesystem::path scratch, std::size_t width);

  // Takes the first `width` values. All calls come before the first next().
  void add(std::span<const Value> row);
  // As RowReader::next().
  bool next(RowBatch& rows);
  // Starts the reading again.
  void rewind();
  std::int64_t size() const { return size_; }

 private:
  ScratchFile file_;  // blocks of rows, each after its size
  std::size_t width_;
  std::int64_t size_ = 0;
  std::string pending_;
  std::uint64_t read_offset_ = 0;
  bool pending_read_ = false;
};

}  // namespace daysync
