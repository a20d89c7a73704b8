#include "core/job/target_fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/data/type_widening.hpp"
#include "core/error.hpp"

namespace daysync {
namespace {

// The table's columns other than the partition's.
std::vector<Column> data_columns(std::vector<Column> columns, const Slice& slice) {
  for (const auto& [name, value] : slice.partition) {
    const auto position = find_column(columns, name);
    if (!position) {
      throw Error(ErrorCode::schema,
                  fmt::format("{} has no partition column \"{}\"", slice.table.text(), name),
                  "add the column, or load another table");
    }
    columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(*position));
  }
  return columns;
}

// Parallel to `wanted`. Exact names are paired first, so that a near miss cannot take another's column.
std::vector<std::optional<Column>> pair_by_name(std::span<const Column> wanted, std::vector<Column> present) {
  std::vector<std::optional<Column>> paired(wanted.size());
  for (const bool exactly : {true, false}) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const auto position = paired[i] ? std::nullopt : find_column(present, wanted[i].name);
      if (!position || (exactly && present[*position].name != wanted[i].name)) continue;
      paired[i] = std::move(present[*position]);
      present.erase(present.begin() + static_cast<std::ptrdiff_t>(*position));
    }
  }
  return paired;
}

std::optional<ColumnType> wider_type(const Work& work, const Slice& slice, const Column& present,
                                     const ColumnType& wanted) {
  if (const auto wider = widened(present.type, wanted)) {
    const Column asked{present.name, *wider};
    ColumnType offered = work.warehouse.columns_for({&asked, 1}, slice.partition).front().type;
    if (holds(offered, present.type)) return offered;
  }
  // Each value is then judged by itself, which must not turn a change of type into a column of NULLs.
  if (work.node().on_bad_value == OnBadValue::set_null) {
    throw Error(ErrorCode::schema,
                fmt::format("column \"{}\" of {} is {}, which cannot be widened to hold {}", present.name,
                            slice.table.text(), present.type.declared, wanted.declared),
                "change the column's type in the warehouse, or cast or rename it in `columns`");
  }
  return std::nullopt;
}

}  // namespace

DraftPlan plan_draft(const Work& work, const TableRecord& table, const Slice& slice,
                     std::span<const Column> incoming) {
  const Node& node = work.node();
  DraftPlan plan{
      .slice = slice,
      .columns = work.warehouse.columns_for(incoming, slice.partition),
      .patched_later = node.schedule.once() || node.kind == NodeKind::merge || node.kind == NodeKind::mirror};
  const auto& described = table.columns();
  if (!described) {
    plan.change = {.create = true, .added = plan.columns};
    return plan;
  }

  const bool may_widen = table.made_by_daysync();
  auto paired = pair_by_name(plan.columns, data_columns(*described, slice));
  for (std::size_t i = 0; i < paired.size(); ++i) {
    auto& present = paired[i];
    if (!present) {
      plan.change.added.push_back(plan.columns[i]);
      continue;
    }
    if (present->generated) {
      throw Error(ErrorCode::schema,
                  fmt::format("column \"{}\" of {} is generated, so it cannot be loaded", present->name,
                              slice.table.text()),
                  "list the other columns in `columns`");
    }
    if (may_widen && !holds(present->type, plan.columns[i].type)) {
      if (const auto wider = wider_type(work, slice, *present, plan.columns[i].type);
          wider && *wider != present->type) {
        present->type = *wider;
        plan.change.widened.push_back(*present);
      }
    }
    plan.columns[i] = *std::move(present);
  }
  for (const auto& column : plan.change.added)
    work.host.log(fmt::format("adding column {} {}", column.name, column.type.declared));
  for (const auto& column : plan.change.widened)
    work.host.log(fmt::format("widening column {} to {}", column.name, column.type.declared));
  return plan;
}

}  // namespace daysync
