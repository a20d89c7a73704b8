#include "core/data/value_order.hpp"

#include <cmath>
#include <tuple>

#include "core/data/decimal_digits.hpp"

namespace daysync {
namespace {

bool decimal_precedes(std::string_view left, std::string_view right) {
  const auto one = DecimalDigits::parse(left);
  const auto other = DecimalDigits::parse(right);
  if (!one || !other) {
    const auto rank = [](std::string_view text) {
      return (text == "NaN" ? 2 : 0) + (text == "Infinity" ? 1 : 0) - (text == "-Infinity" ? 1 : 0);
    };
    return rank(left) < rank(right);
  }
  if (one->negative != other->negative) return one->negative;
  const auto size = [](const DecimalDigits& digits) {
    return std::tuple(digits.whole.size(), digits.whole, digits.fraction);
  };
  return one->negative ? size(*other) < size(*one) : size(*one) < size(*other);
}

bool is_binary_number(Value value) {
  return value.has_real() || value.kind() == ValueKind::integer;
}

long double wide_real(Value number) {
  return number.has_real() ? number.real() : static_cast<long double>(number.number());
}

}  // namespace

bool precedes(Value left, Value right) {
  if (left.kind() == right.kind() && left.has_number()) return left.number() < right.number();
  if (is_binary_number(left) && is_binary_number(right)) {
    return !std::isnan(wide_real(left)) &&
           (std::isnan(wide_real(right)) || wide_real(left) < wide_real(right));
  }
  if (left.kind() != right.kind()) return left.kind() < right.kind();
  if (left.kind() == ValueKind::decimal) return decimal_precedes(left.bytes(), right.bytes());
  return left.has_bytes() && left.bytes() < right.bytes();
}

}  // namespace daysync
