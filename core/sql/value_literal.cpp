#include "core/sql/value_literal.hpp"

#include <cmath>

#include "core/data/decimal_digits.hpp"
#include "core/data/value_text.hpp"

namespace daysync {

std::optional<std::string> standard_literal(const Dialect& dialect, Value value) {
  std::string text;
  switch (value.kind()) {
    case ValueKind::boolean:
    case ValueKind::integer:
      return std::to_string(value.number());
    case ValueKind::float32:
    case ValueKind::float64:
      if (!std::isfinite(value.real())) return std::nullopt;
      // Engines compare a float as a double.
      append_text(text, Value::of_real(ValueKind::float64, value.real()));
      return text;
    case ValueKind::decimal:
      if (!DecimalDigits::parse(value.bytes())) return std::nullopt;
      return std::string(value.bytes());
    case ValueKind::binary:
      return "x'" + hex_digits(value.bytes()) + "'";
    default:
      append_text(text, value);
      if (text.contains('\0')) return std::nullopt;
      return dialect.literal(text);
  }
}

}  // namespace daysync
