#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/data/column.hpp"
#include "core/data/row_batch.hpp"
#include "core/data/value_text.hpp"

namespace daysync::testing {

inline Value integer(std::int64_t number) {
  return Value::of_number(ValueKind::integer, number);
}
inline Value boolean(bool truth) {
  return Value::of_number(ValueKind::boolean, truth ? 1 : 0);
}
inline Value float32(float real) {
  return Value::of_real(ValueKind::float32, real);
}
inline Value float64(double real) {
  return Value::of_real(ValueKind::float64, real);
}
inline Value decimal(std::string_view digits) {
  return Value::of_bytes(ValueKind::decimal, digits);
}
inline Value text(std::string_view bytes) {
  return Value::of_bytes(ValueKind::text, bytes);
}
inline Value binary(std::string_view bytes) {
  return Value::of_bytes(ValueKind::binary, bytes);
}
inline Value iso(std::string_view time) {
  return parse_time_value(time).value();
}

inline std::string text_of(Value value) {
  std::string out;
  append_text(out, value);
  return out;
}

inline ColumnType decimal_type(int precision, int scale) {
  return {.kind = TypeKind::decimal, .precision = precision, .scale = scale};
}

inline void add_row(RowBatch& rows, std::initializer_list<Value> values) {
  auto cell = rows.add_row().begin();
  for (const Value value : values) *cell++ = rows.keep(value);
}

}  // namespace daysync::testing
