#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace daysync {

// Throws Error(config) if the file cannot be read or is over the size limit.
std::string read_small_file(const std::filesystem::path& path);

// The file as UTF-8 with no byte order mark and "\n" for line ends. It may still fail find_non_text().
// Throws Error(config).
std::string read_text_file(const std::filesystem::path& path);

// The offset of the first NUL or byte that is not UTF-8.
std::optional<std::size_t> find_non_text(std::string_view text);

int line_at(std::string_view text, std::size_t offset);

}  // namespace daysync
