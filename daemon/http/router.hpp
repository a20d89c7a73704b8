#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/json.hpp"

namespace daysync {

constexpr std::string_view api_prefix = "/v1/";

// What an HTTP request asks for, or why it cannot be served.
struct Route {
  std::string command;
  Json arguments;
  unsigned refusal_status = 0;  // 0 if there is a command
  std::string refusal;
};

Route route_request(std::string_view method, std::string_view target, std::string_view body);
unsigned http_status_for(const Json& document);

}  // namespace daysync
