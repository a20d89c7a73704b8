#include "connectors/mysql/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "connectors/mysql/dialect.hpp"

namespace daysync::mysql {
namespace {

constexpr unsigned binary_collation = 63;
constexpr int vector_type = 242;
constexpr unsigned most_second_digits = 6;

bool is_unsigned(const MYSQL_FIELD& field) {
  return (field.flags & UNSIGNED_FLAG) != 0;
}

// What MariaDB adds about a type that it sends as a string: json, uuid, inet6.
std::string_view attribute(const MYSQL_FIELD& field, mariadb_field_attr_t which) {
  MARIADB_CONST_STRING text{};
  if (mariadb_field_attr(&text, &field, which) != 0 || text.str == nullptr) return {};
  return {text.str, text.length};
}

ColumnType plain_type(TypeKind kind, std::string declared) {
  return {
      .kind = kind, .holds_nan = false, .engine = std::string(engine_name), .declared = std::move(declared)};
}

TypeKind kind_for_magnitude(unsigned long bits) {
  if (bits < 16) return TypeKind::int16;
  if (bits < 32) return TypeKind::int32;
  return bits < 64 ? TypeKind::int64 : TypeKind::uint64;
}

ColumnType integer_type(const MYSQL_FIELD& field, const std::string& name, unsigned bits) {
  return is_unsigned(field) ? plain_type(kind_for_magnitude(bits), name + " unsigned")
                            : plain_type(kind_for_magnitude(bits - 1), name);
}

ColumnType decimal_type(const MYSQL_FIELD& field) {
  // The length counts the point and the sign.
  const int scale = static_cast<int>(field.decimals);
  const int digits = static_cast<int>(field.length) - (scale > 0 ? 1 : 0) - (is_unsigned(field) ? 0 : 1);
  const int precision = std::max({digits, scale, 1});
  ColumnType type = plain_type(TypeKind::decimal, fmt::format("decimal({},{})", precision, scale));
  type.precision = precision;
  type.scale = scale;
  return type;
}

ColumnType time_type(const MYSQL_FIELD& field, TypeKind kind, const std::string& name) {
  const unsigned digits = std::min(field.decimals, most_second_digits);
  ColumnType type = plain_type(kind, digits == 0 ? name : fmt::format("{}({})", name, digits));
  type.scale = static_cast<int>(digits);
  return type;
}

ColumnType string_type(const MYSQL_FIELD& field) {
  if (field.charsetnr == binary_collation) return plain_type(TypeKind::binary, "blob");
  if (attribute(field, MARIADB_FIELD_ATTR_FORMAT_NAME) == "json") return plain_type(TypeKind::json, "json");
  const std::string_view name = attribute(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
  return plain_type(TypeKind::text, std::string(name.empty() ? "text" : name));
}

ColumnType type_of(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY:
      return integer_type(field, "tinyint", 8);
    case MYSQL_TYPE_SHORT:
      return integer_type(field, "smallint", 16);
    case MYSQL_TYPE_INT24:
      return integer_type(field, "mediumint", 24);
    case MYSQL_TYPE_LONG:
      return integer_type(field, "int", 32);
    case MYSQL_TYPE_LONGLONG:
      return integer_type(field, "bigint", 64);
    case MYSQL_TYPE_YEAR:
      return plain_type(TypeKind::int16, "year");
    case MYSQL_TYPE_BIT:
      return plain_type(kind_for_magnitude(field.length), fmt::format("bit({})", field.length));
    case MYSQL_TYPE_FLOAT:
      return plain_type(TypeKind::float32, "float");
    case MYSQL_TYPE_DOUBLE:
      return plain_type(TypeKind::float64, "double");
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return decimal_type(field);
    case MYSQL_TYPE_DATE:
      return plain_type(TypeKind::date, "date");
    case MYSQL_TYPE_DATETIME:
      return time_type(field, TypeKind::timestamp, "datetime");
    case MYSQL_TYPE_TIMESTAMP:
      return time_type(field, TypeKind::instant, "timestamp");
    case MYSQL_TYPE_TIME:
      return time_type(field, TypeKind::duration, "time");
    case MYSQL_TYPE_JSON:
      return plain_type(TypeKind::json, "json");
    case MYSQL_TYPE_GEOMETRY:
      return plain_type(TypeKind::binary, "geometry");
    case MYSQL_TYPE_NULL:
      return plain_type(TypeKind::text, "text");
    default:
      return string_type(field);
  }
}

}  // namespace

std::string_view cast_needed(const MYSQL_FIELD& field) {
  // A BIT comes as bytes from a table and as digits from some expressions, and nothing tells which.
  if (field.type == MYSQL_TYPE_BIT) return "unsigned";
  // libmariadb refuses to fetch MySQL's VECTOR.
  return static_cast<int>(field.type) == vector_type ? "binary" : "";
}

Layout layout_of(const MYSQL_FIELD& field) {
  const Wire integer = is_unsigned(field) ? Wire::unsigned_integer : Wire::signed_integer;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
      return {integer, 1};
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
      return {integer, 2};
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return {integer, 4};
    case MYSQL_TYPE_LONGLONG:
      return {integer, 8};
    case MYSQL_TYPE_FLOAT:
      return {Wire::float32, 4};
    case MYSQL_TYPE_DOUBLE:
      return {Wire::float64, 8};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return {Wire::decimal};
    case MYSQL_TYPE_DATE:
      return {Wire::date};
    case MYSQL_TYPE_DATETIME:
      return {Wire::datetime};
    case MYSQL_TYPE_TIMESTAMP:
      return {Wire::timestamp};
    case MYSQL_TYPE_TIME:
      return {Wire::time};
    case MYSQL_TYPE_JSON:
      return {Wire::utf8};
    case MYSQL_TYPE_GEOMETRY:
    case MYSQL_TYPE_NULL:
      return {Wire::bytes};
    default:
      return {field.charsetnr == binary_collation ? Wire::bytes : Wire::collated_text};
  }
}

Column column_of(const MYSQL_FIELD& field) {
  const ColumnType type = type_of(field);
  const bool holds_zero_dates =
      type.kind == TypeKind::date || type.kind == TypeKind::timestamp || type.kind == TypeKind::instant;
  return {.name = std::string(field.name, field.name_length),
          .type = type,
          .nullable = holds_zero_dates || (field.flags & NOT_NULL_FLAG) == 0};
}

}  // namespace daysync::mysql
