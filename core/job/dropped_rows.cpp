#include "core/job/dropped_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/data/conformer.hpp"

namespace daysync {

DroppedRows::DroppedRows(const Work& work, const DraftPlan& plan, std::vector<std::size_t> key)
    : key_(std::move(key)) {
  std::vector<Column> columns;
  columns.reserve(key_.size());
  for (const std::size_t position : key_) columns.push_back(plan.columns[position]);
  const auto is_new = [&](const Column& column) { return std::ranges::count(plan.change.added, column) > 0; };
  if (columns.empty() || std::ranges::any_of(columns, is_new)) {
    surplus_ = work.warehouse.count(plan.slice, std::nullopt);
    return;
  }

  std::vector<std::size_t> all(columns.size());
  std::ranges::iota(all, 0);
  auto& keys = keys_.emplace(work.host.scratch_directory(), columns.size());
  const auto reader = work.warehouse.read(plan.slice, names_of(columns));
  // A key that is about to be widened must be compared as its new type.
  Conformer conformer(reader->columns(), columns, {.table = plan.slice.text(), .key = all});
  for (RowBatch rows; reader->next(rows);) {
    conformer.apply(rows);
    keys.add(RowMatcher::Side::left, rows, all);
  }
}

void DroppedRows::add_replacement(const RowBatch& rows) {
  if (keys_) keys_->add(RowMatcher::Side::right, rows, key_);
  surplus_ -= static_cast<std::int64_t>(rows.size());
}

std::int64_t DroppedRows::count() {
  if (!keys_) return std::max<std::int64_t>(surplus_, 0);
  std::int64_t dropped = 0;
  keys_->visit_differences([&](const KeyGroup& group) {
    dropped += std::max<std::int64_t>(group.left_count - group.right_count, 0);
  });
  return dropped;
}

}  // namespace daysync
