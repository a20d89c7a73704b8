#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace daysync {

// Whether every byte is ASCII and none is NUL, as in most text. Eight bytes a step.
inline bool is_plain_ascii(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  // Taking one from each byte sets the top bit of a NUL.
  std::uint64_t seen = 0;
  for (; text.size() >= sizeof seen; text.remove_prefix(sizeof seen)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    seen |= word | (word - ones);
  }
  for (const char c : text) {
    const std::uint64_t byte = static_cast<unsigned char>(c);
    seen |= byte | (byte - 1);
  }
  return (seen & (ones << 7U)) == 0;
}

// The bytes of the character that `text` begins with; 0 if it does not begin with valid UTF-8.
std::size_t utf8_character_size(std::string_view text);

// The number of characters; nothing if `text` is not valid UTF-8.
std::optional<std::size_t> utf8_length(std::string_view text);

}  // namespace daysync
