#include <charconv>
#include <optional>

#include "core/data/decimal_digits.hpp"
#include "core/data/value_converter.hpp"
#include "core/data/value_text.hpp"

namespace daysync {
namespace {

constexpr std::string_view not_a_number = "it is not a number";
constexpr std::string_view not_canonical = "it is not a number in its plain form";
constexpr std::string_view not_whole = "it is not a whole number";
constexpr std::string_view number_out_of_range = "it is out of range";
constexpr std::string_view number_rounded = "it would be rounded";
constexpr std::string_view nan_not_held = "the column cannot hold NaN";

constexpr double two_to_63 = 0x1p63;

template <typename Number>
std::optional<Number> read_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

Converted whole_number(std::int64_t number) {
  return {Value::of_number(ValueKind::integer, number)};
}

Converted integer_from_digits(std::string_view text) {
  const auto digits = DecimalDigits::parse(text);
  if (!digits || !digits->fraction.empty()) return Converted::failure(not_whole);
  const auto number = read_number<std::int64_t>(text.substr(0, text.find('.')));
  return number ? whole_number(*number) : Converted::failure(number_out_of_range);
}

bool is_canonical_integer(std::string_view text) {
  return is_canonical_decimal(text) && written_scale(text) == 0;
}

Converted integer_from(Value value) {
  switch (value.kind()) {
    case ValueKind::boolean:
    case ValueKind::integer:
      return whole_number(value.number());
    case ValueKind::float32:
    case ValueKind::float64:
      if (std::trunc(value.real()) != value.real()) return Converted::failure(not_whole);
      if (value.real() < -two_to_63 || value.real() >= two_to_63)
        return Converted::failure(number_out_of_range);
      return whole_number(static_cast<std::int64_t>(value.real()));
    case ValueKind::text:
      if (!is_canonical_integer(value.bytes()))
        return Converted::failure("it is not a whole number in its plain form");
      [[fallthrough]];
    case ValueKind::decimal:
      return integer_from_digits(value.bytes());
    default:
      return Converted::failure(not_a_number);
  }
}

// New digits go in `store`.
Converted decimal_from(Value value, std::string& store) {
  switch (value.kind()) {
    case ValueKind::decimal:
      return {value};
    case ValueKind::text:
      if (!is_canonical_decimal(value.bytes())) return Converted::failure(not_canonical);
      return {Value::of_bytes(ValueKind::decimal, value.bytes())};
    case ValueKind::boolean:
    case ValueKind::integer:
      store = std::to_string(value.number());
      break;
    case ValueKind::float32:
    case ValueKind::float64:
      store = shortest_decimal(value);
      break;
    default:
      return Converted::failure(not_a_number);
  }
  return {Value::of_bytes(ValueKind::decimal, store)};
}

// The power of ten that a number which is not zero stays below.
std::ptrdiff_t magnitude_of(const DecimalDigits& digits) {
  return digits.whole.empty() ? -static_cast<std::ptrdiff_t>(digits.fraction.find_first_not_of('0'))
                              : std::ssize(digits.whole);
}

// The least scale that holds a number which is not zero: -2 for 1200.
std::ptrdiff_t least_scale_of(const DecimalDigits& digits) {
  if (!digits.fraction.empty()) return std::ssize(digits.fraction);
  return static_cast<std::ptrdiff_t>(digits.whole.find_last_not_of('0')) + 1 - std::ssize(digits.whole);
}

std::string_view decimal_fault(const DecimalDigits& digits, const ColumnType& type) {
  if (digits.is_zero()) return {};
  const std::ptrdiff_t least_scale = least_scale_of(digits);
  const std::ptrdiff_t scale = type.scale ? *type.scale : std::max<std::ptrdiff_t>(least_scale, 0);
  if (type.precision && magnitude_of(digits) > *type.precision - scale) return number_out_of_range;
  return least_scale > scale ? number_rounded : std::string_view();
}

Value nearest_real(double real, ValueKind kind) {
  return Value::of_real(kind, kind == ValueKind::float32 ? static_cast<float>(real) : real);
}

Converted real_from_real(double real, ValueKind kind) {
  if (kind == ValueKind::float32 && std::isfinite(real) &&
      std::abs(real) > std::numeric_limits<float>::max()) {
    return Converted::failure(number_out_of_range);
  }
  const Value nearest = nearest_real(real, kind);
  return nearest.real() == real || std::isnan(real) ? Converted{nearest} : Converted::failure(number_rounded);
}

Converted real_from_integer(std::int64_t number, ValueKind kind) {
  const Value nearest = nearest_real(static_cast<double>(number), kind);
  const bool exact = nearest.real() < two_to_63 && static_cast<std::int64_t>(nearest.real()) == number;
  return exact ? Converted{nearest} : Converted::failure(number_rounded);
}

Converted real_from_digits(Value value, ValueKind kind) {
  const std::string_view text = value.bytes();
  const bool plain = value.kind() == ValueKind::decimal || is_canonical_decimal(text);
  const auto real = kind == ValueKind::float32 ? std::optional<double>(read_number<float>(text))
                                               : read_number<double>(text);
  if (!real) return Converted::failure(plain ? number_out_of_range : not_canonical);
  const Value nearest = Value::of_real(kind, *real);
  std::string form;
  append_text(form, nearest);
  if (form == text) return {nearest};
  if (!plain) return Converted::failure(not_canonical);
  const std::string read_back = shortest_decimal(nearest);
  const bool same = DecimalDigits::parse(read_back) == DecimalDigits::parse(text);
  return same ? Converted{nearest} : Converted::failure(number_rounded);
}

Converted real_from(Value value, ValueKind kind) {
  switch (value.kind()) {
    case ValueKind::float32:
    case ValueKind::float64:
      return real_from_real(value.real(), kind);
    case ValueKind::boolean:
    case ValueKind::integer:
      return real_from_integer(value.number(), kind);
    case ValueKind::decimal:
    case ValueKind::text:
      return real_from_digits(value, kind);
    default:
      return Converted::failure(not_a_number);
  }
}

}  // namespace

Converted ValueConverter::to_boolean(Value value) {
  if (value.kind() == ValueKind::text && (value.bytes() == "true" || value.bytes() == "false")) {
    return {Value::of_number(ValueKind::boolean, value.bytes() == "true" ? 1 : 0)};
  }
  const Converted whole = integer_from(value);
  if (whole.failed() || (whole.value.number() != 0 && whole.value.number() != 1)) {
    return Converted::failure("it is not true, false, 0 or 1");
  }
  return {Value::of_number(ValueKind::boolean, whole.value.number())};
}

Converted ValueConverter::to_integer(Value value) const {
  const Converted whole = integer_from(value);
  return whole.failed() || takes_as_is(whole.value) ? whole : Converted::failure(number_out_of_range);
}

Converted ValueConverter::to_unsigned(Value value) {
  const Converted decimal = decimal_from(value, spelling_);
  if (decimal.failed()) return decimal;
  const auto digits = DecimalDigits::parse(decimal.value.bytes());
  if (!digits || !digits->fraction.empty()) return Converted::failure(not_whole);
  const std::string_view whole = digits->is_zero() ? "0" : digits->whole;
  if (digits->negative || !read_number<std::uint64_t>(whole)) return Converted::failure(number_out_of_range);
  return {Value::of_bytes(ValueKind::decimal, whole)};
}

Converted ValueConverter::to_decimal(Value value) {
  const Converted decimal = decimal_from(value, spelling_);
  if (decimal.failed()) return decimal;
  const std::string_view text = decimal.value.bytes();
  const auto digits = DecimalDigits::parse(text);
  if (!digits) {
    if (!is_canonical_decimal(text)) return Converted::failure(not_canonical);
    if (text == "NaN") return target_.holds_nan ? decimal : Converted::failure(nan_not_held);
    return target_.precision ? Converted::failure(number_out_of_range) : decimal;
  }
  if (const auto fault = decimal_fault(*digits, target_); !fault.empty()) return Converted::failure(fault);
  const std::size_t written = written_scale(text);
  const std::size_t scale = target_.scale ? std::max(*target_.scale, 0) : written;
  if (scale == written && digits->text_size(scale) == text.size()) return decimal;
  std::string padded;  // `digits` may view spelling_
  digits->append_to(padded, scale);
  spelling_ = std::move(padded);
  return {Value::of_bytes(ValueKind::decimal, spelling_)};
}

Converted ValueConverter::to_real(Value value) const {
  const Converted real =
      real_from(value, target_.kind == TypeKind::float32 ? ValueKind::float32 : ValueKind::float64);
  const bool refused = !real.failed() && !target_.holds_nan && std::isnan(real.value.real());
  return refused ? Converted::failure(nan_not_held) : real;
}

}  // namespace daysync
