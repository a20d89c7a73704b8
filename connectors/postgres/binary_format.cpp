#include "connectors/postgres/binary_format.hpp"

#include <algorithm>

#include "core/data/value_text.hpp"

namespace daysync::postgres {
namespace {

// A numeric is four 16-bit numbers (groups, weight of the first, sign, scale) and then groups of four digits.
constexpr int numeric_header_size = 8;
constexpr int group_digits = 4;
constexpr std::uint16_t negative_sign = 0x4000;
constexpr std::array<std::pair<std::uint16_t, std::string_view>, 3> special_numerics{
    {{0xc000, "NaN"}, {0xd000, "Infinity"}, {0xf000, "-Infinity"}}};

char* put_group(char* end, unsigned group) {
#pragma GCC unroll 4
  for (int i = group_digits - 1; i >= 0; --i, group /= 10) end[i] = static_cast<char>('0' + (group % 10));
  return end + group_digits;
}

void append_numeric_header(CopyBuffer& out, int groups, int weight, std::uint16_t sign, std::size_t scale) {
  append_integer<std::int32_t>(out, numeric_header_size + (2 * groups));
  append_integer(out, static_cast<std::uint16_t>(groups));
  append_integer(out, static_cast<std::int16_t>(weight));
  append_integer(out, sign);
  append_integer(out, static_cast<std::uint16_t>(scale));
}

// Appends `digits` in groups, as if `leading_zeros` came before them and enough zeros after.
bool append_groups(CopyBuffer& out, std::string_view digits, int leading_zeros) {
  for (std::ptrdiff_t start = -leading_zeros; start < std::ssize(digits); start += group_digits) {
    int group = 0;
    for (std::ptrdiff_t at = start; at < start + group_digits; ++at) {
      const int digit = at >= 0 && at < std::ssize(digits) ? digits[at] - '0' : 0;
      if (digit < 0 || digit > 9) return false;
      group = (group * 10) + digit;
    }
    append_integer(out, static_cast<std::uint16_t>(group));
  }
  return true;
}

int group_count(std::string_view digits) {
  return (static_cast<int>(digits.size()) + group_digits - 1) / group_digits;
}

int lowercase_hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

}  // namespace

std::optional<std::string_view> decode_numeric(std::string_view field, std::string& room) {
  if (field.size() < numeric_header_size) return std::nullopt;
  const int groups = load_integer<std::uint16_t>(field.data());
  const int weight = load_integer<std::int16_t>(&field[2]);
  const auto sign = load_integer<std::uint16_t>(&field[4]);
  const int scale = load_integer<std::uint16_t>(&field[6]);
  if (std::ssize(field) != numeric_header_size + (2 * groups)) return std::nullopt;
  for (const auto& [special, name] : special_numerics) {
    if (sign == special) return name;
  }
  const auto group = [&](int index) -> unsigned {
    if (index < 0 || index >= groups) return 0;
    return load_integer<std::uint16_t>(&field[numeric_header_size + (2 * index)]);
  };
  // A sign, the whole groups, a point, and the scale rounded up to groups.
  const std::size_t longest = 1 + (group_digits * (std::max(weight, 0) + 1)) + 1 + scale + group_digits;
  if (room.size() < longest) room.resize(longest);
  char* start = &room[1];
  char* end = start;
  for (int index = std::min(weight, 0); index <= weight; ++index)
    end = put_group(end, weight < 0 ? 0 : group(index));
  while (*start == '0' && start + 1 < end) ++start;
  if (sign == negative_sign) *--start = '-';
  if (scale == 0) return std::string_view(start, end);
  *end++ = '.';
  char* const last = end + scale;
  for (int index = weight + 1; end < last; ++index) end = put_group(end, group(index));
  return std::string_view(start, last);
}

bool append_numeric_field(CopyBuffer& out, std::string_view text) {
  for (const auto& [special, name] : special_numerics) {
    if (text == name) {
      append_numeric_header(out, 0, 0, special, 0);
      return true;
    }
  }
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  constexpr std::size_t most_digits = 16'383;  // the largest scale; it keeps the other counts in range too
  if (text.empty() || text.size() > most_digits) return false;
  const int whole_groups = group_count(whole);
  append_numeric_header(out, whole_groups + group_count(fraction), whole_groups - 1,
                        negative ? negative_sign : 0, fraction.size());
  return append_groups(out, whole, (whole_groups * group_digits) - static_cast<int>(whole.size())) &&
         append_groups(out, fraction, 0);
}

bool append_uuid_field(CopyBuffer& out, std::string_view text) {
  constexpr std::size_t uuid_text_size = 36;
  if (text.size() != uuid_text_size) return false;
  append_integer<std::int32_t>(out, 16);
  for (std::size_t at = 0; at < uuid_text_size; at += 2) {
    if (at == 8 || at == 13 || at == 18 || at == 23) {
      if (text[at] != '-') return false;
      ++at;
    }
    const int high = lowercase_hex_digit(text[at]);
    const int low = lowercase_hex_digit(text[at + 1]);
    if (high < 0 || low < 0) return false;
    append_integer(out, static_cast<std::uint8_t>((high * 16) + low));
  }
  return true;
}

bool append_interval_field(CopyBuffer& out, std::string_view text) {
  const std::optional<Value> duration = parse_duration_value(text);
  if (!duration) return false;
  std::string printed;
  append_text(printed, *duration);
  if (printed != text) return false;
  append_integer<std::int32_t>(out, 16);
  append_integer(out, duration->number());
  append_integer<std::int64_t>(out, 0);  // days and months
  return true;
}

}  // namespace daysync::postgres
