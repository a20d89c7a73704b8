#include "core/data/column.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>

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

}  // namespace daysync
