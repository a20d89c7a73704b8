#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/data/row_matcher.hpp"
#include "core/data/row_spool.hpp"
#include "core/job/cursor_time.hpp"
#include "core/job/mirror_source.hpp"

namespace daysync {

struct MirrorCounts {
  std::int64_t rows = 0;  // in the source
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
};

// What turns the rows of `base` into those of the source. In every matcher here the base is on the left, and
// values are in MirrorSource::order().
class MirrorChanges {
 public:
  MirrorChanges(const Work& work, MirrorSource& source, const Receipt& base);

  // One of these two, and then apply() to a draft that starts from the base.
  void compare_whole_rows();
  void compare_by_cursor();
  MirrorCounts apply(Draft& draft);

 private:
  std::unique_ptr<RowMatcher> match_pairs(DoubtfulCursors& doubtful);
  void add_doubted_rows(RowSpool& pairs, RowMatcher& known) const;
  void fetch(RowSpool& keys, RowMatcher& rows);
  // Deals with a key's rows that go. Returns whether the source has the key.
  bool drop_surplus(const KeyGroup& group);
  void write(std::span<const Value> row, bool replaces);

  const Work& work_;
  MirrorSource& source_;
  const Receipt& base_;
  std::size_t key_width_;
  RowSpool removed_keys_;
  RowSpool added_rows_;
  MirrorCounts counts_;
};

}  // namespace daysync
