#include "core/job/mirror_changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/data/value_order.hpp"
#include "core/error.hpp"
#include "core/job/range_sums.hpp"
#include "core/job/stored_rows.hpp"

namespace daysync {
namespace {

constexpr std::int64_t most_hinted_keys = 1000;

// Names the rows of these pairs: by key, which may have an index, if they are few, and otherwise by cursor.
RowHint hint_for(RowSpool& pairs, const MirrorSource& source, std::string& cursor_bytes) {
  const std::size_t key_width = source.key().size();
  RowHint by_key{.column = source.plan().columns[source.key().front()]};
  RowHint by_cursor{.column = source.plan().columns[*source.cursor()], .among = {Value()}};
  const bool few = key_width == 1 && pairs.size() <= most_hinted_keys;
  for (RowBatch batch; pairs.next(batch);) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Value key = batch.row(i)[0];
      const Value cursor = batch.row(i)[key_width];
      if (few && key.kind() == ValueKind::integer) by_key.among.push_back(key);
      if (cursor.is_null() || !(by_cursor.from.is_null() || precedes(cursor, by_cursor.from))) continue;
      by_cursor.from =
          cursor.has_bytes() ? Value::of_bytes(cursor.kind(), cursor_bytes.assign(cursor.bytes())) : cursor;
    }
  }
  pairs.rewind();
  return std::ssize(by_key.among) == pairs.size() ? by_key : by_cursor;
}

}  // namespace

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
void MirrorChanges::compare_by_cursor() {
  const auto scratch = work_.host.scratch_directory();
  DoubtfulCursors doubtful(work_, source_.columns()[*source_.cursor()].type, base_.read_at);
  RowSpool wanted(scratch, key_width_);
  RowSpool doubted(scratch, key_width_ + 1);
  RowMatcher fetched(scratch, key_width_);
  match_pairs(doubtful)->visit_differences([&](const KeyGroup& group) {
    if (!drop_surplus(group)) return;
    wanted.add(group.right);
    if (group.left_count == 1 && doubtful.contains(group.left[key_width_])) {
      doubted.add(group.left);
    } else {
      fetched.add(RowMatcher::Side::left, group.left_count > 0 ? group.left : group.right.first(key_width_));
    }
  });
  if (doubted.size() > 0) add_doubted_rows(doubted, fetched);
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

// A source's row whose cursor is in doubt is added as its key alone, which no pair equals.
std::unique_ptr<RowMatcher> MirrorChanges::match_pairs(DoubtfulCursors& doubtful) {
  const auto scratch = work_.host.scratch_directory();
  auto pairs = std::make_unique<RowMatcher>(scratch, key_width_);
  const TakeRow add_stored = [&](std::span<const Value> pair) { pairs->add(RowMatcher::Side::left, pair); };
  const TakeRow add_read = [&](std::span<const Value> pair) {
    pairs->add(RowMatcher::Side::right, doubtful.contains(pair[key_width_]) ? pair.first(key_width_) : pair);
  };
  const auto sums = RangeSums::start(work_, source_, base_.rows);
  read_stored_rows(work_, source_.plan(), base_.slice, std::span(source_.order()).first(key_width_ + 1),
                   [&](std::span<const Value> pair) {
                     doubtful.see(pair[key_width_]);
                     sums ? sums->add_stored(pair) : add_stored(pair);
                   });
  doubtful.finish();
  if (sums) {
    if (const auto rows = sums->add_unsettled(doubtful, add_stored, add_read)) {
      counts_.rows = *rows;
      return pairs;
    }
    pairs = std::make_unique<RowMatcher>(scratch, key_width_);
    sums->visit_stored(add_stored);
  }
  work_.host.log("reading every key and cursor");
  counts_.rows = source_.read_pairs({}, add_read);
  return pairs;
}

// Adds the target's whole row for each pair. If the hint misses one, its pair stands in, and it is rewritten.
void MirrorChanges::add_doubted_rows(RowSpool& pairs, RowMatcher& known) const {
  std::string cursor_bytes;
  const RowHint hint = hint_for(pairs, source_, cursor_bytes);
  RowMatcher rows(work_.host.scratch_directory(), key_width_);
  read_stored_rows(
      work_, source_.plan(), base_.slice, source_.order(),
      [&](std::span<const Value> row) { rows.add(RowMatcher::Side::left, row); }, &hint);
  const auto pair = leading_with({}, key_width_ + 1);
  for (RowBatch batch; pairs.next(batch);) rows.add(RowMatcher::Side::right, batch, pair);
  rows.visit_differences([&](const KeyGroup& group) {
    if (group.right_count > 0)
      known.add(RowMatcher::Side::left, group.left_count == 1 ? group.left : group.right);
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
