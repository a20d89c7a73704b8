#include "core/data/decimal_digits.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/data/value_text.hpp"

namespace daysync {
namespace {

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

}  // namespace

std::optional<DecimalDigits> DecimalDigits::parse(std::string_view text) {
  DecimalDigits digits;
  const bool minus = text.starts_with('-');
  if (minus) text.remove_prefix(1);
  digits.whole = take_digits(text);
  if (digits.whole.empty()) return std::nullopt;
  if (text.size() > 1 && text.front() == '.') {
    text.remove_prefix(1);
    digits.fraction = take_digits(text);
  }
  if (!text.empty()) return std::nullopt;
  while (digits.whole.starts_with('0')) digits.whole.remove_prefix(1);
  while (digits.fraction.ends_with('0')) digits.fraction.remove_suffix(1);
  digits.negative = minus && !digits.is_zero();
  return digits;
}

void DecimalDigits::append_to(std::string& out, std::size_t scale) const {
  if (negative) out += '-';
  out += whole.empty() ? "0" : whole;
  if (scale > 0) out.append(".").append(fraction).append(scale - fraction.size(), '0');
}

std::size_t DecimalDigits::text_size(std::size_t scale) const {
  return (negative ? 1 : 0) + std::max<std::size_t>(whole.size(), 1) + (scale > 0 ? scale + 1 : 0);
}

std::size_t written_scale(std::string_view decimal) {
  const std::size_t point = decimal.find('.');
  return point == std::string_view::npos ? 0 : decimal.size() - point - 1;
}

bool is_canonical_decimal(std::string_view text) {
  const auto digits = DecimalDigits::parse(text);
  if (!digits) return text == "NaN" || text == "Infinity" || text == "-Infinity";
  return digits->text_size(written_scale(text)) == text.size();
}

bool is_plain_decimal(std::string_view text, std::ptrdiff_t most_whole, std::size_t scale) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::string_view whole = take_digits(text);
  if (whole.empty() || whole.front() == '0' || std::ssize(whole) > most_whole) return false;
  if (scale == 0 || !text.starts_with('.')) return scale == 0 && text.empty();
  text.remove_prefix(1);
  return text.size() == scale && take_digits(text).size() == scale;
}

std::string shortest_decimal(Value real) {
  std::string text;
  if (!std::isfinite(real.real())) {
    append_text(text, real);
    return text;
  }
  // The fixed format would not do: it gives 1e23 as 99999999999999991611392.
  constexpr auto format = std::chars_format::scientific;
  std::array<char, 32> chars{};
  const double size = std::abs(real.real());
  char* const end = real.kind() == ValueKind::float32
                        ? std::to_chars(chars.begin(), chars.end(), static_cast<float>(size), format).ptr
                        : std::to_chars(chars.begin(), chars.end(), size, format).ptr;
  char* const exponent = std::find(chars.begin(), end, 'e');
  text.assign(chars.begin(), std::remove(chars.begin(), exponent, '.'));
  const int whole_digits = std::stoi(std::string(exponent + 1, end)) + 1;
  if (whole_digits <= 0) {
    text.insert(0, "0." + std::string(-whole_digits, '0'));
  } else if (whole_digits < std::ssize(text)) {
    text.insert(whole_digits, ".");
  } else {
    text.resize(whole_digits, '0');
  }
  return real.real() < 0 ? "-" + text : text;
}

}  // namespace daysync
