#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/config/config.hpp"

// Reads single values as people type them. Each function throws Error(config).
namespace daysync {

// Decimal, whatever zeros lead it.
std::int64_t parse_count(std::string_view text, std::int64_t least, std::int64_t most);
// 30 or 30d.
int parse_days(std::string_view text, int least);
// At least one day. Nothing for "forever".
std::optional<int> parse_days_or_forever(std::string_view text);
// 500ms, 30s, 2m, 1h30m, 1.5d, or a number of seconds.
std::chrono::milliseconds parse_duration(std::string_view text);
// As the configuration writes it.
std::string duration_setting(std::chrono::milliseconds duration);
// 50000 rows/s, 20MB/s, 512 KiB/s.
Rate parse_rate(std::string_view text);
// 50% is 0.5.
double parse_percentage(std::string_view text);
BizDate parse_date_setting(std::string_view text);
Zone parse_zone(std::string_view text);
std::filesystem::path resolve_path(std::string_view text, const std::filesystem::path& directory);

// In lower case, with "-" for "_" and spaces, as the words that settings choose between are spelled.
std::string as_keyword(std::string_view text);
// The position of `text` among `choices`, each compared as a keyword.
std::size_t parse_choice(std::string_view text, std::span<const std::string> choices);
// A suggestion if one is near, and otherwise the choices.
std::string suggest_or_list(std::string_view typed, std::span<const std::string> choices);

// Names of nodes and connections go into commands, URLs and file names.
void check_name(std::string_view name);
bool can_be_in_name(std::string_view text);

}  // namespace daysync
