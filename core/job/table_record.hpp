#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/config/config.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync {

// What a warehouse table is and, by its receipts, what it holds.
class TableRecord {
 public:
  // `table` is resolved.
  TableRecord(Warehouse& warehouse, TableName table);
  TableRecord(const TableRecord&) = delete;
  TableRecord& operator=(const TableRecord&) = delete;

  const TableName& name() const { return name_; }
  // Nothing if there is no such table.
  const std::optional<std::vector<Column>>& columns() const { return columns_; }
  bool made_by_daysync() const;
  // For Receipt::created_after.
  std::optional<std::int64_t> created_after() const;

  // Every publish to this table, in order, even if its rows have since been replaced or have expired.
  const std::vector<Receipt>& publishes() const { return publishes_; }
  // Those to an earlier table of this name, which was dropped.
  const std::vector<Receipt>& void_publishes() const { return void_publishes_; }
  // The latest publish of each slice that has not expired.
  const std::map<Partition, const Receipt*>& holders() const { return holders_; }
  const Receipt* holder(const Partition& partition) const;

  // A provisional run makes no date older, so these two leave it out.
  std::optional<BizDate> newest_date() const;
  // The greatest date written into a slice since it was last replaced by force.
  std::optional<BizDate> date_held(const Partition& partition) const;

  // Asks the warehouse whether someone has since taken out all the rows of a publish.
  bool emptied(const Receipt& receipt) const;

 private:
  Warehouse& warehouse_;
  TableName name_;
  std::optional<std::vector<Column>> columns_;
  std::int64_t last_id_ = 0;
  std::vector<Receipt> publishes_;
  std::vector<Receipt> void_publishes_;
  std::map<Partition, const Receipt*> holders_;
};

// Whether the receipt is for the partition that `node` would write on the receipt's date, whoever published
// it. That tells one region's run of dates from another's in the same table.
bool in_series_of(const Node& node, const Receipt& receipt);

// Whether an increment holds the rows of a date.
inline bool covers(const Receipt& increment, BizDate date) {
  return date <= increment.date && (increment.history || date >= increment.first_date);
}

}  // namespace daysync
