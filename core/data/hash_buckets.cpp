#include "core/data/hash_buckets.hpp"

#include <algorithm>
#include <utility>

#include "core/data/row_encoding.hpp"

namespace daysync {

HashBuckets::HashBuckets(std::filesystem::path scratch, unsigned level, std::size_t memory)
    : file_(std::move(scratch)), level_(level), memory_(memory) {}

char* HashBuckets::add(std::uint64_t hash, std::size_t size) {
  Bucket& bucket = buckets_[(hash >> (8 * (levels - 1 - level_))) % count];
  if (bucket.used + size > bucket.pending.size()) {
    if (held_ + bucket.pending.size() + size > memory_) spill();
    const std::size_t room = std::max(bucket.used + size, 2 * bucket.pending.size());
    held_ += room - bucket.pending.size();
    bucket.pending.resize(room);
  }
  return bucket.pending.data() + std::exchange(bucket.used, bucket.used + size);
}

void HashBuckets::finish() {
  if (file_.size() > 0 || held_ > memory_) spill();
}

void HashBuckets::spill() {
  for (Bucket& bucket : buckets_) {
    if (bucket.pending.empty()) continue;
    put_plain(bucket.pending.data(), bucket.last);
    const Block block{.offset = file_.size(), .size = bucket.used};
    file_.append({bucket.pending.data(), bucket.used});
    bucket = {.last = block};
  }
  held_ = 0;
}

bool HashBuckets::read(std::size_t bucket, const std::function<bool(std::string_view)>& take) const {
  const auto& [pending, used, last] = buckets_.at(bucket);
  if (!pending.empty() && !take({pending.data() + sizeof(Block), used - sizeof(Block)})) return false;
  for (Block block = last; block.size > 0;) {
    std::vector<char> bytes(block.size);
    file_.read(block.offset, bytes);
    std::string_view records(bytes.data(), bytes.size());
    block = take_plain<Block>(records);
    if (!take(records)) return false;
  }
  return true;
}

}  // namespace daysync
