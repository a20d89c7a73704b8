#include "connectors/sqlite/column_types.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

// The last word of each gives it its affinity.
constexpr std::string_view exact_decimal = "DECIMAL_TEXT";
constexpr std::string_view exact_real = "REAL_BLOB";

constexpr std::array<std::pair<std::string_view, TypeKind>, 19> named_kinds{{
    {"bool", TypeKind::boolean},
    {"boolean", TypeKind::boolean},
    {"date", TypeKind::date},
    {"datetime", TypeKind::timestamp},
    {"timestamp", TypeKind::timestamp},
    {"timestamp without time zone", TypeKind::timestamp},
    {"timestamp with time zone", TypeKind::instant},
    {"timestamptz", TypeKind::instant},
    {"duration", TypeKind::duration},
    {"json", TypeKind::json},
    {"dec", TypeKind::decimal},
    {"decimal", TypeKind::decimal},
    {"decimal_text", TypeKind::decimal},
    {"money", TypeKind::decimal},
    {"number", TypeKind::decimal},
    {"numeric", TypeKind::decimal},
    {"real_blob", TypeKind::float64},
    {"any", TypeKind::any},
    {"", TypeKind::any},
}};

bool mentions(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.contains(part); });
}

// SQLite's own rules, in its order.
TypeKind kind_by_affinity(std::string_view declared) {
  const std::string name = lowercase(declared);
  if (mentions(name, {"int"})) return TypeKind::int64;
  if (mentions(name, {"char", "clob", "text"})) return TypeKind::text;
  if (mentions(name, {"blob"}) || name.empty()) return TypeKind::binary;
  if (mentions(name, {"real", "floa", "doub"})) return TypeKind::float64;
  return TypeKind::any;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Whether numeric affinity would turn the text into a number.
bool reads_as_number(std::string_view text) {
  const auto skip = [&text](auto matches) {
    const auto count = std::ranges::find_if_not(text, matches) - text.begin();
    text.remove_prefix(count);
    return count;
  };
  const auto take = [&text](char one, char other) {
    const bool found = !text.empty() && (text.front() == one || text.front() == other);
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  skip(is_space);
  take('+', '-');
  auto digits = skip(is_digit);
  if (take('.', '.')) digits += skip(is_digit);
  if (digits == 0) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (skip(is_digit) == 0) return false;
  }
  skip(is_space);
  return text.empty();
}

std::optional<int> positive_number(std::string_view text) {
  text = trimmed(text);
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

// The (10,2) or (10) that ends a declared type.
std::optional<std::pair<int, int>> size_of(std::string_view declared) {
  const auto open = declared.find('(');
  if (open == std::string_view::npos || !declared.ends_with(')')) return std::nullopt;
  const std::string_view inside = declared.substr(open + 1, declared.size() - open - 2);
  const auto comma = inside.find(',');
  const auto precision = positive_number(inside.substr(0, comma));
  const auto scale = comma == std::string_view::npos ? 0 : positive_number(inside.substr(comma + 1));
  if (!precision || !scale) return std::nullopt;
  return std::pair(*precision, *scale);
}

// Whether SQLite reads it back as a type and as nothing else. A source's declared type can be any text.
bool needs_no_quotes(std::string_view declared) {
  std::string_view words = size_of(declared) ? declared.substr(0, declared.find('(')) : declared;
  if (words.empty() || declared != trimmed(declared)) return declared.empty();
  while (!words.empty()) {
    const std::string word = lowercase(words.substr(0, words.find(' ')));
    if (word.empty() || is_digit(word.front()) ||
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") != std::string::npos ||
        sqlite3_keyword_check(word.data(), static_cast<int>(word.size())) != 0) {
      return false;
    }
    words.remove_prefix(std::min(word.size() + 1, words.size()));
  }
  return true;
}

std::string_view declared_for(TypeKind kind) {
  switch (kind) {
    case TypeKind::boolean:
      return "BOOLEAN";
    case TypeKind::int16:
    case TypeKind::int32:
    case TypeKind::int64:
      return "INTEGER";
    case TypeKind::uint64:
    case TypeKind::decimal:
      return exact_decimal;
    case TypeKind::float32:
    case TypeKind::float64:
      return "REAL";
    case TypeKind::date:
      return "DATE";
    case TypeKind::timestamp:
      return "DATETIME";
    case TypeKind::instant:
      return "TIMESTAMPTZ";
    case TypeKind::duration:
      return "DURATION";
    case TypeKind::text:
    case TypeKind::json:
    case TypeKind::other:
      return "TEXT";
    case TypeKind::binary:
      return "BLOB";
    case TypeKind::any:
      break;
  }
  return "";
}

ColumnType type_of_kind(TypeKind kind, std::string_view declared) {
  return {.kind = kind,
          .holds_nan = kind == TypeKind::decimal && affinity_of(declared) == Affinity::text,
          .declared = std::string(declared)};
}

}  // namespace

Affinity affinity_of(std::string_view declared) {
  switch (kind_by_affinity(declared)) {
    case TypeKind::text:
      return Affinity::text;
    case TypeKind::binary:
      return Affinity::none;
    case TypeKind::float64:
      return Affinity::real;
    default:
      return Affinity::numeric;
  }
}

bool alters(Affinity affinity, Value stored) {
  switch (stored.kind()) {
    case ValueKind::integer:
      return affinity == Affinity::text || affinity == Affinity::real;
    case ValueKind::text:
      return (affinity == Affinity::numeric || affinity == Affinity::real) && reads_as_number(stored.bytes());
    case ValueKind::float64: {
      const double real = stored.real();
      if (std::isnan(real) || affinity == Affinity::text) return true;
      if (affinity == Affinity::numeric) return std::trunc(real) == real && std::abs(real) < 0x1p63;
      return affinity == Affinity::real && real == 0 && std::signbit(real);
    }
    default:
      return false;
  }
}

TypeKind declared_kind(std::string_view declared) {
  const std::string name = lowercase(trimmed(declared.substr(0, declared.find('('))));
  const auto* named = std::ranges::find(named_kinds, name, &std::pair<std::string_view, TypeKind>::first);
  if (named == named_kinds.end()) return kind_by_affinity(declared);
  return named->second == TypeKind::timestamp && lowercase(declared).ends_with("with time zone")
             ? TypeKind::instant
             : named->second;
}

ColumnType source_type(std::string_view declared) {
  ColumnType type = type_of_kind(declared_kind(declared), declared);
  type.engine = engine_name;
  const auto size = size_of(declared);
  if (type.kind == TypeKind::decimal && size && size->first > 0 && size->second <= size->first) {
    type.precision = size->first;
    type.scale = size->second;
  }
  return type;
}

ColumnType warehouse_type(std::string_view declared, bool marked_any) {
  ColumnType type = type_of_kind(marked_any ? TypeKind::any : declared_kind(declared), declared);
  if (type.kind == TypeKind::any) type.engine = engine_name;
  return type;
}

ColumnType new_column_type(const ColumnType& type) {
  if (type.engine != engine_name) return warehouse_type(declared_for(type.kind));
  // ANY has no affinity in a STRICT table, but would have NUMERIC in ours.
  return warehouse_type(equal_ignoring_case(type.declared, "any") ? std::string_view() : type.declared, true);
}

std::optional<ColumnType> loosened(const ColumnType& type) {
  if (affinity_of(type.declared) == Affinity::none) return std::nullopt;
  if (type.kind == TypeKind::float64) return warehouse_type(exact_real);
  if (type.kind == TypeKind::any && declared_kind(type.declared) != TypeKind::any) return warehouse_type("");
  return std::nullopt;
}

std::string type_definition(const ColumnType& type) {
  std::string definition = needs_no_quotes(type.declared) ? type.declared : dialect.quote(type.declared);
  if (type.kind != declared_kind(type.declared)) definition += fmt::format(" DEFAULT ({})", any_type_mark);
  return definition;
}

std::string column_definitions(std::span<const Column> columns) {
  std::string list;
  for (const Column& column : columns) {
    list.append(list.empty() ? "" : ", ").append(dialect.quote(column.name));
    if (!column.type.declared.empty()) list.append(" ").append(type_definition(column.type));
  }
  return list;
}

}  // namespace daysync::sqlite
