#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace daysync {
namespace {

char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::ranges::iota(row, 0);
  for (const char c : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < right.size(); ++i) {
      const std::size_t replaced = diagonal + (ascii_lower(c) == ascii_lower(right[i]) ? 0 : 1);
      diagonal = std::exchange(row[i + 1], std::min({replaced, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), ascii_lower);
  return result;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? std::string_view{}
                                         : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string did_you_mean(std::string_view typed, std::span<const std::string> candidates) {
  constexpr std::size_t longest_name = 256;
  if (typed.size() > longest_name) return {};
  std::size_t best = std::max<std::size_t>(2, typed.size() / 3) + 1;
  std::string hint;
  for (const auto& candidate : candidates) {
    if (candidate.size() >= typed.size() + best || typed.size() >= candidate.size() + best) continue;
    const auto distance = edit_distance(typed, candidate);
    if (distance < best && distance < std::max(typed.size(), candidate.size())) {
      best = distance;
      hint = fmt::format("did you mean \"{}\"?", candidate);
    }
  }
  return hint;
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

std::string shell_word(std::string_view word) {
  const auto plain = [](char c) {
    return static_cast<unsigned char>(c) >= 0x80 || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') ||
           std::string_view("0123456789_-./:=@+,").contains(c);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return quoted + "'";
}

}  // namespace daysync
