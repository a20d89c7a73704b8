#include "core/config/scalars.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "core/config/limits.hpp"
#include "core/config/problems.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// Takes the digits and point that `text` begins with.
std::optional<double> take_decimal(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  text = trimmed(text.substr(digits.size()));
  return number;
}

std::optional<double> duration_in_milliseconds(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array units{Unit{"d", 86'400'000}, Unit{"h", 3'600'000}, Unit{"m", 60'000}, Unit{"s", 1000},
                             Unit{"ms", 1}};
  std::span<const Unit> allowed = units;
  std::optional<double> total;
  while (!text.empty()) {
    const auto number = take_decimal(text);
    if (!number) return std::nullopt;
    if (text.empty() && !total) return *number * 1000;
    const auto name = text.substr(0, text.find_first_of("0123456789 "));
    const auto unit = std::ranges::find(allowed, name, &Unit::first);
    if (unit == allowed.end()) return std::nullopt;
    total = total.value_or(0) + (*number * unit->second);
    allowed = {unit + 1, allowed.end()};
    text = trimmed(text.substr(name.size()));
  }
  return total;
}

std::string suggest_zone(std::string_view typed) {
  namespace fs = std::filesystem;
  const fs::path root = "/usr/share/zoneinfo";
  std::vector<std::string> names;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
       entry.increment(error)) {
    auto name = entry->path().lexically_relative(root).string();
    if (name.front() >= 'A' && name.front() <= 'Z' && entry->is_regular_file(error))
      names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  const auto city = typed.substr(typed.rfind('/') + 1);
  const auto named = std::ranges::find_if(names, [&](const auto& name) {
    return as_keyword(name.substr(name.rfind('/') + 1)) == as_keyword(city);
  });
  // Etc/GMT+8 is eight hours behind, so an offset gets no suggestion.
  if (typed.find_first_of("0123456789") != std::string_view::npos) return {};
  return named != names.end() ? fmt::format("did you mean \"{}\"?", *named) : did_you_mean(typed, names);
}

}  // namespace

std::int64_t parse_count(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto digits = trimmed(text);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || number < least || number > most) {
    refuse_setting(fmt::format("{} is not a whole number from {} to {}", cited(text), least, most),
                   "write it in digits alone");
  }
  return number;
}

int parse_days(std::string_view text, int least) {
  constexpr int most_days = 100'000;
  text = trimmed(text);
  if (text.ends_with('d')) text.remove_suffix(1);
  return static_cast<int>(parse_count(text, least, most_days));
}

std::optional<int> parse_days_or_forever(std::string_view text) {
  return as_keyword(text) == "forever" ? std::nullopt : std::optional(parse_days(text, 1));
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr std::chrono::milliseconds longest = std::chrono::days(365);
  const auto total = duration_in_milliseconds(trimmed(text));
  if (!total || *total > static_cast<double>(longest.count())) {
    refuse_setting(fmt::format("{} is not a duration of up to 365d", cited(text)),
                   "write it like 500ms, 30s, 2m, 1h30m or 1d");
  }
  return std::chrono::milliseconds(std::llround(*total));
}

std::string duration_setting(std::chrono::milliseconds duration) {
  constexpr std::array<std::pair<std::int64_t, const char*>, 3> units{
      {{3'600'000, "h"}, {60'000, "m"}, {1'000, "s"}}};
  for (const auto& [size, name] : units) {
    if (duration.count() % size == 0) return fmt::format("{}{}", duration.count() / size, name);
  }
  return fmt::format("{}ms", duration.count());
}

Rate parse_rate(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array sizes{Unit{"kB", 1e3},     Unit{"KB", 1e3},     Unit{"MB", 1e6},    Unit{"GB", 1e9},
                             Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20}, Unit{"GiB", 0x1p30}};
  std::string_view unit = trimmed(text);
  const double number = take_decimal(unit).value_or(0);
  if (unit.ends_with("/s")) unit = trimmed(unit.substr(0, unit.size() - 2));
  if (number >= 1 && unit == "rows") return {Rate::Unit::rows, number};
  const auto* size = std::ranges::find(sizes, unit, &Unit::first);
  if (size != sizes.end() && number * size->second >= 1e3) return {Rate::Unit::bytes, number * size->second};
  refuse_setting(fmt::format("\"{}\" is not a rate", text), "write it like 50000 rows/s or 20MB/s");
}

double parse_percentage(std::string_view text) {
  auto rest = trimmed(text);
  const auto number = take_decimal(rest);
  if (!number || rest != "%") {
    refuse_setting(fmt::format("{} is not a percentage", cited(text)), "write it with its sign, like 50%");
  }
  return *number / 100;
}

BizDate parse_date_setting(std::string_view text) {
  const auto date = BizDate::parse(trimmed(text));
  if (!date)
    refuse_setting(fmt::format("{} is not a date", cited(text)), "write it like 2016-11-14 or 20161114");
  return *date;
}

Zone parse_zone(std::string_view text) {
  const auto zone = Zone::named(std::string(trimmed(text)));
  if (!zone) {
    const auto hint = suggest_zone(trimmed(text));
    refuse_setting("unknown time zone " + cited(text),
                   hint.empty() ? "use an IANA name, like Asia/Shanghai or UTC" : hint);
  }
  return *zone;
}

std::filesystem::path resolve_path(std::string_view text, const std::filesystem::path& directory) {
  if (text.starts_with("~/") || text.starts_with('$') || text.contains("${")) {
    refuse_setting("~ and variables are not expanded in a path",
                   "write the path in full, or relative to this file");
  }
  const auto path = directory / text;
  // Behind a symbolic link, ".." is not the folder that the spelling suggests.
  return std::ranges::count(path, "..") == 0 ? path.lexically_normal() : path;
}

std::string as_keyword(std::string_view text) {
  auto keyword = lowercase(trimmed(text));
  std::ranges::replace_if(keyword, [](char c) { return c == '_' || c == ' '; }, '-');
  return keyword;
}

std::size_t parse_choice(std::string_view text, std::span<const std::string> choices) {
  const auto found = std::ranges::find(choices, as_keyword(text));
  if (found == choices.end()) refuse_setting("unknown value " + cited(text), suggest_or_list(text, choices));
  return static_cast<std::size_t>(found - choices.begin());
}

std::string suggest_or_list(std::string_view typed, std::span<const std::string> choices) {
  constexpr std::size_t most_listed = 40;
  auto hint = did_you_mean(typed, choices);
  if (!hint.empty() || choices.empty()) return hint;
  return fmt::format("use one of: {}{}",
                     fmt::join(choices.first(std::min(choices.size(), most_listed)), ", "),
                     choices.size() > most_listed ? ", ..." : "");
}

bool can_be_in_name(std::string_view text) {
  const auto holds = [&](std::string_view part) { return text.contains(part); };
  constexpr std::array unfit{"/",      "*",      "?",      "[",      "]",      "\x7F",  "\u0085",
                             "\u00A0", "\u200B", "\u2028", "\u2029", "\u3000", "\uFEFF"};
  return std::ranges::none_of(unfit, holds) &&
         std::ranges::none_of(text, [](char c) { return static_cast<unsigned char>(c) <= ' '; });
}

void check_name(std::string_view name) {
  if (name.size() > config_limits::name_bytes) {
    refuse_setting(fmt::format("the name is longer than {} bytes", config_limits::name_bytes), "shorten it");
  }
  if (name.empty() || name == "." || name == ".." || name.starts_with('-') || !can_be_in_name(name)) {
    refuse_setting(cited(name) + " cannot be a name",
                   "a name has no space, /, *, ?, [ or ], and does not begin with -");
  }
}

}  // namespace daysync
