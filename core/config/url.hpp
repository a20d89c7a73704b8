#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/engine/connector.hpp"

namespace daysync {

struct ConnectionUrl {
  const Connector* connector = nullptr;
  Endpoint endpoint;       // all but its name and `tls`
  std::optional<Tls> tls;  // if the URL says
};

// Reads scheme://[user[:password]@]host[:port][/database][?options], or scheme:FILE[?options] with FILE
// relative to `directory`. Throws Error(config), which repeats nothing that may be part of a password.
ConnectionUrl parse_url(std::string_view url, std::span<const Connector* const> connectors,
                        const std::filesystem::path& directory);

// Made anew from its parts, so that no spelling of a password can survive. It needs no quotes in YAML.
std::string url_without_password(const ConnectionUrl& url);

// What its `tls` and `tls_ca` come to.
Tls tls_mode(const ConnectionUrl& url);

// Our own words, and those of the servers' clients. Throws Error(config).
Tls parse_tls(std::string_view text);

}  // namespace daysync
