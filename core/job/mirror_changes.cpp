#include "core/job/mirror_changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/job/cursor_time.hpp"
#include "core/job/stored_rows.hpp"

namespace daysync {

MirrorChanges::MirrorChanges(const Work& work, MirrorSource& source, const Receipt& base)
    : work_(work),
      source_(source),
      base_(base),
      key_width_(source.key().size()),
      removed_keys_(work.host.scratch_directory(), key_width_),
      added_rows_(work.host.scratch_directory(), source.order().size()) {}

void MirrorChanges::compare_whole_rows() {
  RowMatcher matcher(work_.host.scratch_directory(), key_width_);
  counts_.rows = source_.read_all(
      [&](const RowBatch& rows) { matcher.add(RowMatcher::Side::right, rows, source_.order()); });
  read_stored_rows(work_, source_.plan(), base_.slice, source_.order(),
                   [&](std::span<const Value> row) { matcher.add(RowMatcher::Side::left, row); });
  matcher.visit_differences([&](const KeyGroup& group) {
    if (drop_surplus(group)) write(group.right, group.left_count > 0);
  });
}

// Each row that is fetched is matched with what is known of the one that it would replace: only the key if
// there is none, the pair if that is enough to know that it differs, and otherwise all of it.
void MirrorChanges::compare_by_cursor(std::size_t cursor) {
  const auto scratch = work_.host.scratch_directory();
  const auto pair = leading_with({}, key_width_ + 1);
  RowSpool wanted(scratch, key_width_);
  RowMatcher fetched(scratch, key_width_);
  {
    RowMatcher pairs(scratch, key_width_);
    add_stored_pairs(pairs, cursor);
    counts_.rows =
        source_.read_pairs([&](const RowBatch& rows) { pairs.add(RowMatcher::Side::right, rows, pair); });
    pairs.visit_differences([&](const KeyGroup& group) {
      if (!drop_surplus(group)) return;
      wanted.add(group.right);
      const auto known =
          group.left_count == 1 ? group.left : group.right.first(key_width_ + (group.left_count > 1 ? 1 : 0));
      fetched.add(RowMatcher::Side::left, known);
    });
  }
  fetch(wanted, fetched);
  fetched.visit_differences([&](const KeyGroup& group) {
    if (group.left_count == 0) return;
    if (group.right_count != 1) {
      throw Error(
          ErrorCode::unavailable,
          fmt::format("the source's row {} changed between two reads of one snapshot",
                      source_.key_text(group.left)),
          "if the table has no transactions, or the node's SQL depends on the clock, leave out `cursor`");
    }
    write(group.right, group.left.size() > key_width_);
  });
}

// A row whose cursor is in doubt is added whole, which no pair equals.
void MirrorChanges::add_stored_pairs(RowMatcher& pairs, std::size_t cursor) const {
  DoubtfulCursors doubtful(work_, source_.columns()[cursor].type, base_.read_at);
  read_stored_rows(work_, source_.plan(), base_.slice, {&cursor, 1},
                   [&](std::span<const Value> row) { doubtful.see(row[0]); });
  doubtful.finish();
  const std::span<const std::size_t> all = source_.order();
  read_stored_rows(work_, source_.plan(), base_.slice, doubtful.any() ? all : all.first(key_width_ + 1),
                   [&](std::span<const Value> row) {
                     pairs.add(RowMatcher::Side::left,
                               doubtful.contains(row[key_width_]) ? row : row.first(key_width_ + 1));
                   });
}

void MirrorChanges::fetch(RowSpool& keys, RowMatcher& rows) {
  if (auto found = source_.read_by_key(keys, counts_.rows)) {
    work_.host.log(fmt::format("fetched {} of {} rows by key", keys.size(), counts_.rows));
    const auto all = leading_with({}, source_.order().size());
    for (RowBatch batch; found->next(batch);) rows.add(RowMatcher::Side::right, batch, all);
    return;
  }
  work_.host.log(fmt::format("scanning for {} of {} rows", keys.size(), counts_.rows));
  source_.read_all([&](const RowBatch& batch) { rows.add(RowMatcher::Side::right, batch, source_.order()); });
}

bool MirrorChanges::drop_surplus(const KeyGroup& group) {
  if (group.right_count > 1) source_.refuse_repeated_key(group.right);
  counts_.deleted += std::max<std::int64_t>(group.left_count - group.right_count, 0);
  if (group.right_count == 0) removed_keys_.add(group.left);
  return group.right_count == 1;
}

void MirrorChanges::write(std::span<const Value> row, bool replaces) {
  if (replaces) removed_keys_.add(row);
  added_rows_.add(row);
  ++(replaces ? counts_.updated : counts_.inserted);
}

MirrorCounts MirrorChanges::apply(Draft& draft) {
  RowBatch spooled;
  while (removed_keys_.next(spooled)) draft.remove(spooled);
  const auto& order = source_.order();
  for (RowBatch rows; added_rows_.next(spooled);) {
    rows.reset(source_.columns().size());
    for (std::size_t i = 0; i < spooled.size(); ++i) {
      const std::span<Value> row = rows.add_row();
      for (std::size_t column = 0; column < order.size(); ++column)
        row[order[column]] = spooled.row(i)[column];
    }
    draft.append(rows);
    work_.host.progress(counts_.rows);
  }
  return counts_;
}

}  // namespace daysync
