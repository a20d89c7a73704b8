#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace daysync {

using Json = nlohmann::json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// Ends with a newline, and with no `indent` has no other. Bytes that are not UTF-8 are replaced.
inline std::string json_line(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

// Takes the whole lines out of `buffer`.
inline void take_json_lines(std::string& buffer, const std::function<void(Json)>& take) {
  std::size_t begin = 0;
  for (std::size_t end = 0; (end = buffer.find('\n', begin)) != std::string::npos; begin = end + 1) {
    take(Json::parse(std::string_view(buffer).substr(begin, end - begin)));
  }
  buffer.erase(0, begin);
}

}  // namespace daysync
