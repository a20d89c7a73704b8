#include "core/config/web.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/config/fields.hpp"
#include "core/config/scalars.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::size_t shortest_token = 16;
constexpr std::size_t longest_token = 1024;

TcpAddress parse_listen(std::string_view text) {
  TcpAddress address;
  const std::string written = lowercase(text);
  std::string_view port = written;
  if (written.find_first_not_of("0123456789") != std::string::npos) {
    const std::string host = is_ip_address(written) ? written : host_of(written);
    port.remove_prefix(std::min(host.size() + (written.starts_with('[') ? 2 : 0), port.size()));
    if (!host.empty() && host != "localhost") address.host = host;
    if (!is_ip_address(address.host) || !(port.empty() || port.starts_with(':'))) {
      refuse_setting(cited(text) + " is not an address to listen on",
                     "write a port, or an IP address and a port, as in 127.0.0.1:7411 or \"[::1]:7411\"");
    }
    if (port.empty()) return address;
    port.remove_prefix(1);
  }
  address.port = static_cast<std::uint16_t>(parse_count(port, 0, 65535));
  return address;
}

void read_web_keys(Fields& fields, WebSettings& web) {
  fields.read_text("listen", [&](const auto& text) { web.listen = parse_listen(text); });
  fields.read_items("hosts", [&](const YamlValue& item) {
    const std::string& host = web.hosts.emplace_back(lowercase(text_of(item)));
    if (host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != std::string::npos) {
      refuse_setting(cited(host) + " is not a host's name",
                     "write it with no scheme, port or path, as in daysync.example.com");
    }
  });
  fields.read_text("token_env", [&](const auto& name) {
    check_variable_name(name, "DAYSYNC_TOKEN");
    web.kept.env = name;
  });
  fields.read_text("token_file", [&](const auto& path) {
    if (fields.has("token_env")) refuse_setting("there is already a token", "keep token_env or token_file");
    web.kept.file = resolve_path(path, fields.file().directory);
  });
}

}  // namespace

std::string TcpAddress::text() const {
  return !host.contains(':') ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

std::string WebSettings::token() const {
  const std::string secret = kept.read("web", "token");
  const std::string_view token = trimmed(secret);
  // A header can carry no more.
  const bool plain = std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; });
  if (!plain || token.size() < shortest_token || token.size() > longest_token) {
    throw Error(ErrorCode::config,
                fmt::format("web: the token must be {} to {} ASCII characters, with no space", shortest_token,
                            longest_token),
                makes_token ? "delete " + kept.file.string() + ", and the daemon makes another"
                            : "make one: openssl rand -hex 32");
  }
  return std::string(token);
}

std::optional<WebSettings> read_web(Fields& top, const std::filesystem::path& state_dir) {
  std::optional<WebSettings> web;
  top.read("web", [&](const YamlValue& value) {
    if (value.kind == YamlValue::Kind::map) {
      top.read_map("web", web_keys(), [&](Fields& fields) { read_web_keys(fields, web.emplace()); });
      return;
    }
    const std::string word = as_keyword(text_of(value));
    if (word == "off" || word == "false" || word == "no") return;
    web.emplace();
    if (word != "on" && word != "true" && word != "yes") web->listen = parse_listen(text_of(value));
  });
  if (web && !web->kept.given()) {
    web->kept.file = state_dir / "web.token";
    web->makes_token = true;
  }
  return web;
}

std::string host_of(std::string_view authority) {
  const std::size_t bracket = authority.find(']');
  if (authority.starts_with('[') && bracket != std::string_view::npos) {
    return std::string(authority.substr(1, bracket - 1));
  }
  return std::string(authority.substr(0, authority.find(':')));
}

bool is_ip_address(const std::string& host) {
  in6_addr ignored{};
  return ::inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

}  // namespace daysync
