#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace daysync {

// The files that one item of `include` names, sorted. They are relative to `directory` if the pattern is. A
// glob may match none. Throws Error(config).
std::vector<std::filesystem::path> match_include(const std::string& pattern,
                                                 const std::filesystem::path& directory);

}  // namespace daysync
