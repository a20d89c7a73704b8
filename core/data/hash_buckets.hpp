#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "core/data/scratch_file.hpp"

namespace daysync {

// Sorts records into buckets by one byte of their hash. What does not fit in memory goes to one scratch file,
// where each bucket is a chain of blocks.
class HashBuckets {
 public:
  static constexpr std::size_t count = 256;
  static constexpr unsigned levels = 8;  // the bytes of a hash

  // `level` chooses the byte, from the top.
  HashBuckets(std::filesystem::path scratch, unsigned level, std::size_t memory);

  // Room for one record, which the caller fills before the next call.
  char* add(std::uint64_t hash, std::size_t size);
  // Ends the adding.
  void finish();
  // Gives `take` runs of whole records until it returns false. Returns whether it took them all.
  bool read(std::size_t bucket, const std::function<bool(std::string_view)>& take) const;

  unsigned level() const { return level_; }
  const std::filesystem::path& scratch() const { return file_.directory(); }

 private:
  // In the file, each block begins with the place of the one before it.
  struct Block {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };
  struct Bucket {
    std::vector<char> pending;  // room for a Block, then records
    std::size_t used = sizeof(Block);
    Block last;
  };

  void spill();

  ScratchFile file_;
  unsigned level_;
  std::size_t memory_;
  std::size_t held_ = 0;
  std::array<Bucket, count> buckets_;
};

}  // namespace daysync
