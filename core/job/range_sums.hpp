#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/pair_hash.hpp"
#include "core/data/row_spool.hpp"
#include "core/engine/read_ahead.hpp"
#include "core/job/cursor_time.hpp"
#include "core/job/mirror_source.hpp"
#include "core/job/stored_rows.hpp"

namespace daysync {

// Spares a mirror most of the source's (key, cursor) pairs. The source counts and sums them for each range of
// keys. Its recent pairs are read and left out of the sums, as a few changes would spoil nearly every range.
// Where the rest add up to the same as the target's, the range is settled.
class RangeSums {
 public:
  // Sets the source to work, after which it is busy until add_unsettled(). Null unless the primary key is one
  // integer, the cursor a time or an integer, and `rows`, those of the target, are many.
  static std::unique_ptr<RangeSums> start(const Work& work, MirrorSource& source, std::int64_t rows);

  struct Ranges {
    std::int64_t lowest = 0;  // key
    std::int64_t highest = 0;
    int shift = 0;  // a range has 2^shift keys

    // Nothing for a key that is in none.
    std::optional<std::size_t> of(std::optional<std::int64_t> key) const;
    std::size_t count() const { return *of(highest) + 1; }
  };
  RangeSums(const Work& work, MirrorSource& source, Ranges ranges, const NumberSql& key,
            const NumberSql& cursor);

  // Takes each of the target's pairs.
  void add_stored(std::span<const Value> pair);
  // Gives `stored` and `read` both sides' pairs of every key that may differ, or whose cursor is in doubt.
  // Returns the number of rows in the source. Nothing if reading all pairs is better, and then those that it
  // gave are void.
  std::optional<std::int64_t> add_unsettled(const DoubtfulCursors& doubtful, const TakeRow& stored,
                                            const TakeRow& read);
  // All that add_stored() took.
  void visit_stored(const TakeRow& take);

 private:
  // Of the source's pairs less the target's. The sum wraps round.
  struct Balance {
    std::int64_t source_rows = 0;
    std::int64_t rows = 0;
    std::uint64_t sum = 0;
    bool spoilt = false;

    bool settled() const { return rows == 0 && sum == 0 && !spoilt; }
  };

  void enter(std::size_t range, std::span<const Value> pair, int sign);
  std::optional<std::int64_t> receive_sums();
  bool read_recent(const DoubtfulCursors& doubtful, const TakeRow& read);
  bool is_recent(std::int64_t key) const;
  bool read_unsettled(const TakeRow& read);

  const Work& work_;
  MirrorSource& source_;
  Ranges ranges_;
  PairHash hash_;
  std::vector<Balance> balances_;
  RowSpool stored_;
  std::vector<std::int64_t> recent_keys_;  // in order
  std::vector<bool> maybe_recent_;         // by a key's low bits
  std::optional<ReadAhead> sums_;
};

}  // namespace daysync
