#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace daysync {

// With a replacement for each control character and each byte that is not UTF-8. Keeps newlines and tabs.
std::string printable(std::string_view text);
// The same, with spaces for those two.
std::string printable_line(std::string_view text);
// The terminal's columns that a printable line takes.
std::size_t display_width(std::string_view line);
// The beginning of a printable line that fits in `columns`.
std::string_view clipped(std::string_view line, std::size_t columns);
// Whether a shell pattern, such as ods_*, matches the whole of `text`.
bool matches_pattern(const std::string& pattern, const std::string& text);

}  // namespace daysync
