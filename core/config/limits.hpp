#pragma once

#include <cstddef>

// What a configuration may not exceed. docs/configuration.md states each.
namespace daysync::config_limits {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

constexpr std::size_t file_bytes = 16 * mebibyte;
constexpr std::size_t nesting = 64;
// These two count what an alias, a default or a parameter stands for each time that it is used.
constexpr std::size_t values = 2'000'000;
constexpr std::size_t expanded_bytes = 256 * mebibyte;
constexpr std::size_t included_files = 50'000;
constexpr std::size_t nodes = 100'000;
constexpr std::size_t dependencies = 2'000'000;
constexpr std::size_t shards = 10'000;
constexpr std::size_t name_bytes = 200;
constexpr std::size_t problems = 200;

}  // namespace daysync::config_limits
