#include "core/data/row_matcher.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/data/decimal_digits.hpp"
#include "core/data/hash_buckets.hpp"
#include "core/data/row_encoding.hpp"
#include "core/data/value_order.hpp"

namespace daysync {
namespace {

// Equal only for the same float. Zero keeps its sign, and every NaN is one.
std::uint64_t real_identity(double real) {
  return std::isnan(real) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(real);
}

// Equal for values that are same_value().
std::uint64_t hash_of_value(Value value) {
  if (value.has_number()) return value.number();
  if (value.has_real()) return real_identity(value.real());
  if (!value.has_bytes()) return 0;
  const std::hash<std::string_view> hash;
  if (value.kind() == ValueKind::decimal) {
    if (const auto digits = DecimalDigits::parse(value.bytes())) {
      return hash(digits->whole) + (3 * hash(digits->fraction)) + (digits->negative ? 1 : 0);
    }
  }
  return hash(value.bytes());
}

std::uint64_t add_to_hash(std::uint64_t hash, Value value) {
  // Without the kind, keys of many columns that are each NULL or 0 would all collide.
  const auto kind = static_cast<std::uint64_t>(value.has_real() ? ValueKind::float64 : value.kind());
  hash += hash_of_value(value) + ((kind + 1) * 0x9e3779b97f4a7c15);
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9;  // SplitMix64's finaliser
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31U);
}

// Compares the first `width` values of two encoded rows.
bool same_encoded(std::string_view left, std::string_view right, std::size_t width) {
  if (left == right) return true;
  for (; width > 0 && !left.empty() && !right.empty(); --width) {
    if (!same_value(decode_value(left), decode_value(right))) return false;
  }
  return width == 0 || left.size() == right.size();
}

Value encoded_value_at(std::string_view row, std::size_t position) {
  for (; position > 0; --position) decode_value(row);
  return decode_value(row);
}

// One side's row in a bucket: the key's hash, the size and side, and the encoded values.
struct SideRecord {
  static constexpr std::size_t header_size = 2 * sizeof(std::uint64_t);

  std::uint64_t hash = 0;
  std::size_t side = 0;
  std::string_view row;

  // Returns the room for the values.
  static char* add_to(HashBuckets& buckets, std::uint64_t hash, std::size_t side, std::size_t size) {
    char* const out = put_plain(buckets.add(hash, header_size + size), hash);
    return put_plain<std::uint64_t>(out, (size * 2) + side);
  }

  static SideRecord take(std::string_view& records) {
    const auto hash = take_plain<std::uint64_t>(records);
    const auto size_and_side = take_plain<std::uint64_t>(records);
    const std::string_view row = records.substr(0, size_and_side / 2);
    records.remove_prefix(row.size());
    return {.hash = hash, .side = size_and_side % 2, .row = row};
  }
};

// The keys of one bucket. It keeps one row a side of each, so a repeated key costs no memory.
class KeyTable {
 public:
  explicit KeyTable(std::size_t key_width) : key_width_(key_width) {}

  std::size_t keys() const { return groups_.size(); }
  std::size_t bytes() const {
    return rows_.size() + (groups_.size() * (sizeof(Group) + (2 * sizeof(std::size_t))));
  }

  void clear() {
    groups_.clear();
    rows_.clear();
    std::ranges::fill(slots_, free_slot);
  }

  void add(const SideRecord& record, std::optional<std::size_t> rank) {
    if (2 * groups_.size() >= slots_.size()) grow();
    Group& group = group_of(record);
    if (group.counts[record.side]++ > 0) {
      if (!rank ||
          !precedes(encoded_value_at(row_of(group, record.side), *rank), encoded_value_at(record.row, *rank)))
        return;
      const Extent replaced = group.rows[record.side];
      if (replaced.offset + replaced.size == rows_.size()) rows_.resize(replaced.offset);
    }
    const std::size_t other = 1 - record.side;
    if (!rank && group.counts[other] > 0 && row_of(group, other) == record.row) {
      group.rows[record.side] = group.rows[other];
      return;
    }
    group.rows[record.side] = {.offset = rows_.size(), .size = record.row.size()};
    rows_ += record.row;
  }

  void visit_differences(const std::function<void(const KeyGroup&)>& visit) {
    for (const Group& group : groups_) {
      const auto [left_count, right_count] = group.counts;
      if (left_count == 1 && right_count == 1 && same_encoded(row_of(group, 0), row_of(group, 1), whole_row))
        continue;
      visit({.left_count = left_count,
             .right_count = right_count,
             .left = decode(group, 0),
             .right = decode(group, 1)});
    }
  }

 private:
  struct Extent {
    std::size_t offset = 0;
    std::size_t size = 0;
  };
  struct Group {
    std::uint64_t hash = 0;
    std::array<std::int64_t, 2> counts{};
    std::array<Extent, 2> rows{};
  };
  static constexpr std::size_t free_slot = ~std::size_t{0};
  static constexpr std::size_t whole_row = ~std::size_t{0};

  std::string_view row_of(const Group& group, std::size_t side) const {
    return {rows_.data() + group.rows[side].offset, group.rows[side].size};
  }

  // Buckets go by the top of the hash, so slots go by the bottom.
  std::size_t slot_for(std::uint64_t hash) const { return hash & (slots_.size() - 1); }

  Group& group_of(const SideRecord& record) {
    std::size_t slot = slot_for(record.hash);
    for (; slots_[slot] != free_slot; slot = slot_for(slot + 1)) {
      Group& group = groups_[slots_[slot]];
      if (group.hash == record.hash &&
          same_encoded(row_of(group, group.counts[0] > 0 ? 0 : 1), record.row, key_width_)) {
        return group;
      }
    }
    slots_[slot] = groups_.size();
    return groups_.emplace_back(Group{.hash = record.hash});
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(16, 2 * slots_.size()), free_slot);
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      std::size_t slot = slot_for(groups_[index].hash);
      while (slots_[slot] != free_slot) slot = slot_for(slot + 1);
      slots_[slot] = index;
    }
  }

  std::span<const Value> decode(const Group& group, std::size_t side) {
    std::vector<Value>& values = decoded_[side];
    values.clear();
    for (std::string_view row = row_of(group, side); !row.empty();) values.push_back(decode_value(row));
    return values;
  }

  std::size_t key_width_;
  std::vector<std::size_t> slots_;  // indexes into groups_, by open addressing
  std::vector<Group> groups_;
  std::string rows_;
  std::array<std::vector<Value>, 2> decoded_;
};

}  // namespace

// Half of the memory is for the buckets, and half for the keys of the one being matched.
class RowMatcher::Buckets {
 public:
  Buckets(std::filesystem::path scratch, std::size_t key_width, std::size_t memory)
      : key_width_(key_width), share_(memory / 2), first_(std::move(scratch), 0, share_), table_(key_width) {}

  void add(Side side, std::span<const Value> row, std::span<const std::size_t> columns) {
    std::uint64_t hash = 0;
    for (const std::size_t column : columns.first(key_width_)) hash = add_to_hash(hash, row[column]);
    std::size_t size = 0;
    for (const std::size_t column : columns) size += encoded_size(row[column]);
    char* out = SideRecord::add_to(first_, hash, static_cast<std::size_t>(side), size);
    for (const std::size_t column : columns) out = encode_value(out, row[column]);
  }

  void add(Side side, std::span<const Value> row) {
    if (all_columns_.size() < row.size()) {
      all_columns_.resize(row.size());
      std::ranges::iota(all_columns_, 0);
    }
    add(side, row, std::span(all_columns_).first(row.size()));
  }

  void prefer_greatest(std::size_t position) { rank_ = position; }
  void visit_differences(const std::function<void(const KeyGroup&)>& visit) { match(first_, visit); }

 private:
  void match(HashBuckets& buckets, const std::function<void(const KeyGroup&)>& visit) {
    buckets.finish();
    for (std::size_t bucket = 0; bucket < HashBuckets::count; ++bucket) {
      if (load(buckets, bucket)) {
        table_.visit_differences(visit);
        continue;
      }
      table_ = KeyTable(key_width_);
      match(*split(buckets, bucket), visit);
    }
  }

  // False if the bucket is too big, and splitting it can help.
  bool load(const HashBuckets& buckets, std::size_t bucket) {
    const bool can_split = buckets.level() + 1 < HashBuckets::levels;
    table_.clear();
    return buckets.read(bucket, [&](std::string_view records) {
      while (!records.empty()) {
        table_.add(SideRecord::take(records), rank_);
        if (can_split && table_.keys() > 1 && table_.bytes() > share_) return false;
      }
      return true;
    });
  }

  std::unique_ptr<HashBuckets> split(const HashBuckets& buckets, std::size_t bucket) const {
    auto finer = std::make_unique<HashBuckets>(buckets.scratch(), buckets.level() + 1, share_);
    buckets.read(bucket, [&](std::string_view records) {
      while (!records.empty()) {
        const auto [hash, side, row] = SideRecord::take(records);
        row.copy(SideRecord::add_to(*finer, hash, side, row.size()), row.size());
      }
      return true;
    });
    return finer;
  }

  std::size_t key_width_;
  std::size_t share_;
  HashBuckets first_;
  KeyTable table_;
  std::optional<std::size_t> rank_;
  std::vector<std::size_t> all_columns_;
};

RowMatcher::RowMatcher(std::filesystem::path scratch, std::size_t key_width, std::size_t memory)
    : buckets_(std::make_unique<Buckets>(std::move(scratch), key_width, memory)) {}

RowMatcher::~RowMatcher() = default;

void RowMatcher::add(Side side, const RowBatch& rows, std::span<const std::size_t> columns) {
  for (std::size_t row = 0; row < rows.size(); ++row) buckets_->add(side, rows.row(row), columns);
}

void RowMatcher::add(Side side, std::span<const Value> row) {
  buckets_->add(side, row);
}

void RowMatcher::prefer_greatest(std::size_t position) {
  buckets_->prefer_greatest(position);
}

void RowMatcher::visit_differences(const std::function<void(const KeyGroup&)>& visit) {
  buckets_->visit_differences(visit);
}

std::uint64_t hash_of_row(std::span<const Value> row) {
  return std::accumulate(row.begin(), row.end(), std::uint64_t{0}, add_to_hash);
}

bool same_value(Value left, Value right) {
  if (left.has_real()) return right.has_real() && real_identity(left.real()) == real_identity(right.real());
  if (left.kind() != right.kind()) return false;
  if (left.has_number()) return left.number() == right.number();
  if (!left.has_bytes() || left.bytes() == right.bytes()) return true;
  if (left.kind() != ValueKind::decimal) return false;
  const auto digits = DecimalDigits::parse(left.bytes());
  return digits && digits == DecimalDigits::parse(right.bytes());
}

}  // namespace daysync
