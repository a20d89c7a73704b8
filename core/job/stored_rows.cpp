#include "core/job/stored_rows.hpp"

#include <algorithm>
#include <optional>

#include "core/data/value_converter.hpp"

namespace daysync {
namespace {

struct StoredColumn {
  std::size_t from = 0;  // in the rows that are read
  std::size_t to = 0;
  std::optional<ValueConverter> widening;
};

bool lists_column(std::span<const Column> columns, const Column& column) {
  return std::ranges::find(columns, column.name, &Column::name) != columns.end();
}

}  // namespace

std::int64_t read_stored_rows(const Work& work, const DraftPlan& plan, const Slice& slice,
                              std::span<const std::size_t> positions, const TakeRow& take,
                              const RowHint* hint) {
  const Zone& zone = work.connection(work.node().to).zone;
  std::vector<std::string> names;
  std::vector<StoredColumn> stored;
  for (std::size_t to = 0; to < positions.size(); ++to) {
    const Column& column = plan.columns[positions[to]];
    if (lists_column(plan.change.added, column)) continue;
    StoredColumn& one = stored.emplace_back(StoredColumn{.from = names.size(), .to = to});
    if (lists_column(plan.change.widened, column)) one.widening.emplace(column.type, column.type, zone, zone);
    names.push_back(column.name);
  }

  std::vector<Value> row(positions.size());
  std::int64_t count = 0;
  if (names.empty()) {
    for (const auto all = work.warehouse.count(slice, std::nullopt); count < all; ++count) take(row);
    return count;
  }
  const auto reader =
      hint != nullptr ? work.warehouse.read_hinted(slice, names, *hint) : work.warehouse.read(slice, names);
  for (RowBatch rows; reader->next(rows);) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (auto& [from, to, widening] : stored) {
        row[to] = rows.row(i)[from];
        if (!widening || row[to].is_null()) continue;
        if (const Converted wider = widening->convert(row[to]); !wider.failed()) row[to] = wider.value;
      }
      take(row);
    }
    count += static_cast<std::int64_t>(rows.size());
    work.host.progress(count);
  }
  return count;
}

}  // namespace daysync
