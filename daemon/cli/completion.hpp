#pragma once

#include <span>
#include <string>
#include <string_view>

namespace daysync {

// The word with which the shells' scripts call the program. It is no command.
inline constexpr std::string_view completion_request = "--complete";

// The script for bash, zsh or fish. It knows no command, and asks the program at each Tab. Throws Error.
std::string completion_script(std::string_view shell);

// What the last of `words`, which follow the program's name, may become: lines of a word, a tab and its
// meaning. Or the one line ":files".
std::string completions(std::span<char* const> words);

}  // namespace daysync
