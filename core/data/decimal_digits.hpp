#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/data/value.hpp"

namespace daysync {

// A finite decimal without its padding, so that equal numbers have equal digits. It views the parsed text.
struct DecimalDigits {
  bool negative = false;      // never for zero
  std::string_view whole;     // no leading zeros; empty below one
  std::string_view fraction;  // no trailing zeros

  // Nothing unless the text is plain digits, as in -12.50.
  static std::optional<DecimalDigits> parse(std::string_view text);

  bool is_zero() const { return whole.empty() && fraction.empty(); }
  // With `scale` digits after the point, which is at least as many as it has.
  void append_to(std::string& out, std::size_t scale) const;
  std::size_t text_size(std::size_t scale) const;

  bool operator==(const DecimalDigits&) const = default;
};

// Digits after the point, zeros included.
std::size_t written_scale(std::string_view decimal);

// Whether a database would print some decimal this way: 12.50 and NaN, but not 012, +1, .5 or -0.
bool is_canonical_decimal(std::string_view text);

// Whether it is canonical, at least 1 in size, and has exactly `scale` digits after the point and at most
// `most_whole` before it.
bool is_plain_decimal(std::string_view text, std::ptrdiff_t most_whole, std::size_t scale);

// The shortest decimal that reads back as this float, with no exponent.
std::string shortest_decimal(Value real);

}  // namespace daysync
