#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace daysync {

// The bytes of the character that `text` begins with; 0 if it does not begin with valid UTF-8.
std::size_t utf8_character_size(std::string_view text);

// The number of characters; nothing if `text` is not valid UTF-8.
std::optional<std::size_t> utf8_length(std::string_view text);

}  // namespace daysync
