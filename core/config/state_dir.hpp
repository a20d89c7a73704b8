#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace daysync {

// Symbolic links are kept. Throws Error.
std::filesystem::path absolute_folder_of(const std::filesystem::path& file);

// The folder that a value of `state_dir` names, in a file that is in `directory`. Throws Error.
std::filesystem::path resolve_state_dir(const std::filesystem::path& directory,
                                        std::string_view text = "state");

// A file's `state_dir`, from that key's lines alone, so that a command finds a running daemon however long or
// broken the rest is. Nothing if it takes load_config() to tell.
std::optional<std::filesystem::path> skim_state_dir(const std::filesystem::path& file);

}  // namespace daysync
