#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "core/data/value.hpp"

namespace daysync {

// Values as bytes, for scratch files that only this process reads: the kind, then a size and the bytes or
// else the number.

inline std::size_t encoded_size(Value value) {
  return 1 + (value.has_bytes() ? sizeof(std::uint32_t) + value.bytes().size() : sizeof(std::int64_t));
}

template <typename Plain>
char* put_plain(char* out, const Plain& plain) {
  std::memcpy(out, &plain, sizeof plain);
  return out + sizeof plain;
}

template <typename Plain>
Plain take_plain(std::string_view& in) {
  Plain plain{};
  std::memcpy(&plain, in.data(), sizeof plain);
  in.remove_prefix(sizeof plain);
  return plain;
}

// Writes encoded_size() bytes, and returns their end.
inline char* encode_value(char* out, Value value) {
  out = put_plain(out, value.kind());
  if (value.has_real()) return put_plain(out, value.real());
  if (!value.has_bytes()) return put_plain(out, value.has_number() ? value.number() : 0);
  out = put_plain(out, static_cast<std::uint32_t>(value.bytes().size()));
  return out + value.bytes().copy(out, value.bytes().size());
}

inline void append_encoded(std::string& out, std::span<const Value> values) {
  std::size_t size = 0;
  for (const Value value : values) size += encoded_size(value);
  out.resize(out.size() + size);
  char* next = out.data() + out.size() - size;
  for (const Value value : values) next = encode_value(next, value);
}

// Takes the first value off `in`, whose bytes it views.
inline Value decode_value(std::string_view& in) {
  const auto kind = take_plain<ValueKind>(in);
  const Value blank = Value::of_number(kind, 0);
  if (blank.has_real()) return Value::of_real(kind, take_plain<double>(in));
  if (!blank.has_bytes()) return Value::of_number(kind, take_plain<std::int64_t>(in));
  const auto size = take_plain<std::uint32_t>(in);
  const Value value = Value::of_bytes(kind, in.substr(0, size));
  in.remove_prefix(size);
  return value;
}

}  // namespace daysync
