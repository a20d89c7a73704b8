#include "core/data/column.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {

std::string display(const ColumnType& type) {
  static constexpr std::array<std::string_view, static_cast<std::size_t>(TypeKind::any) + 1> names{
      "boolean",          "smallint", "integer",   "bigint",      "bigint unsigned", "decimal", "real",
      "double precision", "date",     "timestamp", "timestamptz", "interval",        "text",    "json",
      "binary",           "other",    "any"};
  if (!type.declared.empty()) return type.declared;
  const std::string_view name = names.at(static_cast<std::size_t>(type.kind));
  if (type.precision && type.scale) return fmt::format("{}({},{})", name, *type.precision, *type.scale);
  if (const auto size = type.precision ? type.precision : type.scale) {
    return fmt::format("{}({})", type.kind == TypeKind::text ? "varchar" : name, *size);
  }
  return std::string(name);
}

std::optional<std::size_t> find_column(std::span<const Column> columns, std::string_view name) {
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end()) {
    const auto alike = [&](const Column& column) { return equal_ignoring_case(column.name, name); };
    if (std::ranges::count_if(columns, alike) != 1) return std::nullopt;
    found = std::ranges::find_if(columns, alike);
  }
  return found - columns.begin();
}

std::size_t require_column(std::span<const Column> columns, std::string_view name, std::string_view role,
                           std::string_view table) {
  if (const auto position = find_column(columns, name)) return *position;
  const auto names = names_of(columns);
  const auto suggestion = did_you_mean(name, names);
  throw Error(ErrorCode::schema, fmt::format("{} \"{}\" is not a column of {}", role, name, table),
              suggestion.empty() ? fmt::format("its columns are {}", fmt::join(names, ", ")) : suggestion);
}

const Column& column_named(std::span<const Column> columns, std::string_view name, const TableName& table) {
  return columns[require_column(columns, name, "column", table.text())];
}

std::vector<Column> columns_named(std::span<const Column> columns, std::span<const std::string> names,
                                  const TableName& table) {
  std::vector<Column> found;
  found.reserve(names.size());
  for (const std::string& name : names) found.push_back(column_named(columns, name, table));
  return found;
}

std::vector<std::string> names_of(std::span<const Column> columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const auto& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace daysync
