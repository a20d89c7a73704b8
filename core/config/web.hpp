#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/secret.hpp"

namespace daysync {

class Fields;

struct TcpAddress {
  std::string host = "127.0.0.1";  // an IP address
  std::uint16_t port = 7411;       // 0: any that is free

  std::string text() const;  // as in a URL
  bool operator==(const TcpAddress&) const = default;
};

struct WebSettings {
  TcpAddress listen;
  std::vector<std::string> hosts;  // in lower case: the names that it answers to, besides localhost
  Secret kept;
  bool makes_token = false;  // it is then kept in a file of the daemon's own

  // Read from wherever it is kept, now. Throws Error(config).
  std::string token() const;
};

// The top level's `web`; nothing if the page is off.
std::optional<WebSettings> read_web(Fields& top, const std::filesystem::path& state_dir);

// `authority` is host[:port], as in a URL. An IPv6 address loses its brackets.
std::string host_of(std::string_view authority);
bool is_ip_address(const std::string& host);

}  // namespace daysync
