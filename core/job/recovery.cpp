// Guarantee 9: reads a warehouse's receipts back, to rebuild a lost state folder.

#include <algorithm>
#include <map>

#include "core/engine/warehouse.hpp"
#include "core/job/job.hpp"

namespace daysync {
namespace {

void for_each_receipt(Ledger& ledger, const std::function<void(const Receipt&)>& visit) {
  constexpr std::size_t page_size = 2000;
  for (auto page = ledger.after(0, page_size); !page.empty();
       page = ledger.after(page.back().id, page_size)) {
    std::ranges::for_each(page, visit);
  }
}

}  // namespace

void read_receipts(Warehouse& warehouse, const std::function<void(const Receipt&)>& take) {
  // A receipt for a table that has been dropped since proves nothing: its date must be free to run again.
  std::map<TableName, std::int64_t> void_through;
  for_each_receipt(warehouse.ledger(), [&](const Receipt& receipt) {
    auto& last_void = void_through[receipt.slice.table];
    last_void = std::max(last_void, receipt.created_after.value_or(0));
  });
  for (auto& [table, last_void] : void_through) {
    if (!table.name.empty() && !warehouse.describe(table))
      last_void = std::numeric_limits<std::int64_t>::max();
  }
  for_each_receipt(warehouse.ledger(), [&](const Receipt& receipt) {
    if (receipt.action != Receipt::Action::expired && receipt.id > void_through[receipt.slice.table])
      take(receipt);
  });
}

}  // namespace daysync
