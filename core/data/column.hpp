#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/slice.hpp"

namespace daysync {

enum class TypeKind : std::uint8_t {
  boolean,
  int16,
  int32,
  int64,
  uint64,  // its values are decimals
  decimal,
  float32,
  float64,
  date,
  timestamp,
  instant,
  duration,
  text,
  json,  // its values are text
  binary,
  other,  // an engine's own type, such as uuid or an array; its values are that engine's text for them
  any,    // holds integers, reals, text and binary side by side
};

// What a column can hold, in terms that every engine shares.
struct ColumnType {
  TypeKind kind = TypeKind::text;
  std::optional<int> precision;  // the most digits of a decimal, or characters of a text
  std::optional<int> scale;      // digits after the point, of a decimal or of a time's seconds
  bool holds_nul = true;         // whether a text may contain U+0000
  bool holds_nan = true;         // whether a float may be NaN
  std::string engine;            // the Connector::name of the engine that spells it `declared`
  std::string declared;

  bool operator==(const ColumnType&) const = default;
};

// For people: `declared`, or else a neutral name such as decimal(10,2).
std::string display(const ColumnType& type);

struct Column {
  std::string name;
  ColumnType type;
  bool generated = false;  // the engine computes it, so it cannot be written
  bool nullable = true;

  bool operator==(const Column&) const = default;
};

// The position of the column with this name, or else of the only one that differs from it just by case.
std::optional<std::size_t> find_column(std::span<const Column> columns, std::string_view name);
// The same for a name that the user gave as `role`, such as "merge key". Throws Error, with a suggestion.
std::size_t require_column(std::span<const Column> columns, std::string_view name, std::string_view role,
                           std::string_view table);
// The same for a name that daysync gave.
const Column& column_named(std::span<const Column> columns, std::string_view name, const TableName& table);
std::vector<Column> columns_named(std::span<const Column> columns, std::span<const std::string> names,
                                  const TableName& table);
std::vector<std::string> names_of(std::span<const Column> columns);

}  // namespace daysync
