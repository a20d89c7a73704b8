#include "core/job/table_record.hpp"

#include <algorithm>

namespace daysync {

TableRecord::TableRecord(Warehouse& warehouse, TableName table)
    : warehouse_(warehouse), name_(std::move(table)) {
  // Receipts first: if the table is then missing, none of them can be of a table that another run has just
  // made.
  auto receipts = warehouse.ledger().of_table(name_);
  columns_ = warehouse.describe(name_);
  if (!receipts.empty()) last_id_ = receipts.back().id;

  std::int64_t void_through = columns_ ? 0 : last_id_;
  for (const auto& receipt : receipts)
    void_through = std::max(void_through, receipt.created_after.value_or(0));

  publishes_.reserve(receipts.size());  // so that `holders_` can point into it
  for (auto& receipt : receipts) {
    if (receipt.action == Receipt::Action::expired) {
      holders_.erase(receipt.slice.partition);
    } else if (receipt.id <= void_through) {
      void_publishes_.push_back(std::move(receipt));
    } else {
      const Receipt& publish = publishes_.emplace_back(std::move(receipt));
      if (publish.slice.partition.empty()) holders_.clear();
      holders_[publish.slice.partition] = &publish;
    }
  }
}

bool TableRecord::made_by_daysync() const {
  return std::ranges::any_of(publishes_,
                             [](const Receipt& receipt) { return receipt.created_after.has_value(); });
}

std::optional<std::int64_t> TableRecord::created_after() const {
  return columns_ ? std::nullopt : std::optional(last_id_);
}

const Receipt* TableRecord::holder(const Partition& partition) const {
  const auto found = holders_.find(partition);
  return found == holders_.end() ? nullptr : found->second;
}

std::optional<BizDate> TableRecord::newest_date() const {
  std::optional<BizDate> newest;
  for (const auto& receipt : publishes_) {
    if (!receipt.provisional) newest = std::max(newest, std::optional(receipt.date));
  }
  return newest;
}

std::optional<BizDate> TableRecord::date_held(const Partition& partition) const {
  std::optional<BizDate> held;
  for (const auto& receipt : publishes_) {
    if (receipt.provisional || receipt.slice.partition != partition) continue;
    if (receipt.forced && receipt.action == Receipt::Action::copied) held.reset();
    held = std::max(held, std::optional(receipt.date));
  }
  return held;
}

bool TableRecord::emptied(const Receipt& receipt) const {
  // A merge that wrote no row left those that were there.
  const auto filled = [&](const Receipt& earlier) {
    return earlier.rows > 0 && earlier.slice == receipt.slice;
  };
  const bool had_rows = receipt.rows > 0 || (receipt.action == Receipt::Action::merged &&
                                             std::ranges::any_of(publishes_, filled));
  return had_rows && warehouse_.count(receipt.slice, 1) == 0;
}

bool in_series_of(const Node& node, const Receipt& receipt) {
  return std::ranges::any_of(node.writes, [&](const TableRef& target) {
    return node.expand(target.slice, receipt.date).partition == receipt.slice.partition;
  });
}

}  // namespace daysync
