#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/postgres/copy_buffer.hpp"

// The pieces of COPY's binary format. Its integers are big-endian.
namespace daysync::postgres {

// The signature, no flags and no extension.
inline constexpr std::string_view binary_copy_header{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view binary_copy_trailer = "\377\377";

template <typename Integer>
Integer load_integer(const char* bytes) {
  std::uint64_t bits = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof(Integer); ++i)
    bits = (bits << 8U) | static_cast<unsigned char>(bytes[i]);
  return static_cast<Integer>(bits);
}

template <typename Integer>
void store_integer(char* bytes, Integer number) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof(Integer); ++i) {
    bytes[i] = static_cast<char>(static_cast<std::uint64_t>(number) >> (8 * (sizeof(Integer) - 1 - i)));
  }
}

template <typename Integer>
void append_integer(CopyBuffer& out, Integer number) {
  store_integer(out.claim(sizeof(Integer)), number);
}

// The digits of a numeric, which last until `room` is next used. Nothing if `field` is none.
std::optional<std::string_view> decode_numeric(std::string_view field, std::string& room);

// These append a field with its length. False, leaving `out` spoilt, if `text` is not in the very form that
// the server prints for the value.
bool append_numeric_field(CopyBuffer& out, std::string_view text);
bool append_uuid_field(CopyBuffer& out, std::string_view text);
// Only for intervals with no days or months, such as -838:59:59.
bool append_interval_field(CopyBuffer& out, std::string_view text);

}  // namespace daysync::postgres
