#include "core/config/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/config/problems.hpp"
#include "core/config/scalars.hpp"
#include "core/config/text_file.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr auto absent = std::string_view::npos;
constexpr const char* escape_hint =
    "in a password write @ as %40, / as %2F, ? as %3F, # as %23 and & as %26, or use password_env";

// The text before and after the first `separator`.
std::pair<std::string_view, std::string_view> cut_at(std::string_view text, char separator) {
  const auto at = text.find(separator);
  return {text.substr(0, at), at == absent ? std::string_view{} : text.substr(at + 1)};
}

std::string percent_encoded(std::string_view text, std::string_view kept = {}) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        std::isalnum(byte) != 0 || byte >= 0x80 || std::string_view("-_.").contains(c) || kept.contains(c);
    result += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return result;
}

// A % that begins no escape can only mean itself.
std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (text[i] == '%' &&
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() == 2) {
      result += static_cast<char>(byte);
      i += 2;
    } else {
      result += text[i];
    }
  }
  if (find_non_text(result)) {
    refuse_setting("a % escape in the URL gives a NUL or text that is not UTF-8",
                   "write a % that means itself as %25");
  }
  return result;
}

const Connector& connector_for(std::string_view url, std::span<const Connector* const> connectors) {
  const auto [typed, rest] = cut_at(url, ':');
  const auto scheme = lowercase(typed);
  std::vector<std::string> known;
  for (const auto* connector : connectors) {
    if (std::ranges::count(connector->schemes, scheme) > 0 && typed.size() < url.size()) return *connector;
    known.insert(known.end(), connector->schemes.begin(), connector->schemes.end());
  }
  if (scheme == "jdbc") refuse_setting("this is a JDBC URL", "leave out \"jdbc:\"");
  if (!rest.starts_with("//") ||
      scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.") != absent) {
    const auto hint = typed.size() < url.size() ? did_you_mean(scheme, known) : "";
    refuse_setting("the URL does not begin with a known scheme",
                   hint.empty() ? suggest_or_list({}, known) : hint);
  }
  refuse_setting("unknown URL scheme " + cited(scheme), suggest_or_list(scheme, known));
}

// Messages show every part but the password, so it must not end up in another.
void refuse_stray_password(std::string_view part) {
  if (lowercase(part).find("password=") != absent) {
    refuse_setting("the URL's password option is not set apart",
                   "put ? before the first option, and & before each other");
  }
}

std::string_view usual_option_name(std::string_view name) {
  if (name == "sslmode" || name == "ssl-mode") return "tls";
  return name == "sslrootcert" || name == "ssl-ca" ? "tls_ca" : name;
}

void set_option(const std::string& name, std::string value, const std::filesystem::path& directory,
                ConnectionUrl& url) {
  auto& endpoint = url.endpoint;
  if ((name == "user" && !endpoint.user.empty()) || (name == "password" && endpoint.password)) {
    refuse_setting(fmt::format("the URL gives the {} twice", name), "remove one");
  }
  if (name == "tls") {
    url.tls = parse_tls(value);
  } else if (name == "tls_ca") {
    endpoint.tls_ca = resolve_path(value, directory);
  } else if (name == "user") {
    endpoint.user = std::move(value);
  } else if (name == "password") {
    endpoint.password = std::move(value);
  } else {
    endpoint.options[name] = std::move(value);
  }
}

void read_options(std::string_view query, const std::filesystem::path& directory, ConnectionUrl& url) {
  auto known = url.connector->url_options;
  if (url.connector->address == Connector::Address::server) {
    known.insert(known.end(),
                 {"tls", "sslmode", "ssl-mode", "tls_ca", "sslrootcert", "ssl-ca", "user", "password"});
  }
  std::set<std::string> seen;
  while (!query.empty()) {
    const auto [option, rest] = cut_at(query, '&');
    query = rest;
    const auto [typed, value] = cut_at(option, '=');
    if (typed != "password") refuse_stray_password(value);
    const auto name = percent_decoded(typed);
    if (std::ranges::count(known, name) == 0) {
      // Its name is not repeated: a slip can leave a password there.
      const auto hint = known.empty() ? "this kind of URL takes no options" : suggest_or_list(name, known);
      refuse_setting(fmt::format("option {} of the URL is unknown", seen.size() + 1),
                     seen.contains("password") ? escape_hint : hint);
    }
    const std::string usual(usual_option_name(name));
    if (value.empty() && usual != "password")
      refuse_setting(fmt::format("the URL option {} has no value", name), "write name=value");
    if (!seen.insert(usual).second) refuse_setting(fmt::format("the URL sets {} twice", usual), "remove one");
    set_option(usual, percent_decoded(value), directory, url);
  }
}

void read_host_and_port(std::string_view text, Endpoint& endpoint) {
  auto [host, port] = cut_at(text, ':');
  if (text.starts_with('[')) {
    const auto close = text.find(']');
    if (close == absent || (close + 1 < text.size() && text[close + 1] != ':')) {
      refuse_setting("the URL's IPv6 address is malformed", "write it like [::1]:5432");
    }
    host = text.substr(1, close - 1);
    port = text.substr(std::min(close + 2, text.size()));
  }
  if (host.find_first_of(" \t\n#,;[]\"'") != absent) {
    refuse_setting("the URL's host is not one name or address", escape_hint);
  }
  endpoint.host = percent_decoded(host);
  if (port.empty()) return;
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), number);
  if (error != std::errc() || end != port.data() + port.size() || number == 0) {
    refuse_setting("the URL's port is not a number from 1 to 65535",
                   "write user:password@host:port/database, with an IPv6 address in brackets");
  }
  endpoint.port = number;
}

// Reads what follows "//", given which "@" ends the login, if any does.
ConnectionUrl read_server_url(std::string_view text, std::size_t at, const Connector& connector,
                              const std::filesystem::path& directory) {
  ConnectionUrl url{.connector = &connector};
  if (at != absent) {
    const auto login = text.substr(0, at);
    const auto [user, password] = cut_at(login, ':');
    if (user.find_first_of("/?#") != absent) refuse_setting("the URL's user is malformed", escape_hint);
    url.endpoint.user = percent_decoded(user);
    if (user.size() < login.size()) url.endpoint.password = percent_decoded(password);
    text.remove_prefix(at + 1);
  }
  const auto [location, query] = cut_at(text, '?');
  refuse_stray_password(location);
  const auto [host_and_port, database] = cut_at(location, '/');
  read_host_and_port(host_and_port, url.endpoint);
  if (database.find_first_of("/#") != absent)
    refuse_setting("the URL's database has a / or # in it", escape_hint);
  url.endpoint.database = percent_decoded(database);
  read_options(query, directory, url);
  return url;
}

ConnectionUrl parse_server_url(std::string_view text, const Connector& connector,
                               const std::filesystem::path& directory) {
  if (!text.starts_with("//")) {
    refuse_setting("the URL lacks \"//\" after its scheme",
                   fmt::format("write {}://user@host:port/database", connector.schemes.front()));
  }
  text.remove_prefix(2);
  const auto standard = text.substr(0, text.find_first_of("/?")).rfind('@');
  const auto last = text.rfind('@');
  if (standard == last) return read_server_url(text, last, connector, directory);

  // An "@" comes after a "/" or "?". Either the password has one of those, or the "@" is in a later part.
  const auto reading = [&](std::size_t at) -> std::optional<ConnectionUrl> {
    try {
      return read_server_url(text, at, connector, directory);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  const auto by_standard = reading(standard);
  const auto by_last = reading(last);
  const bool in_option = text.find('@', standard + 1) > text.find('?');
  if (by_standard && (in_option || !by_last)) return *by_standard;
  // Otherwise a slip in an option could send the password to whatever follows the "@" in its value.
  const bool like_option = in_option && (standard != absent || text.find('=', text.find('?')) < last);
  if (by_last && !by_standard && !like_option) return *by_last;
  refuse_setting("cannot tell where the URL's password ends", escape_hint);
}

ConnectionUrl parse_file_url(std::string_view text, const Connector& connector,
                             const std::filesystem::path& directory) {
  auto [path, query] = cut_at(text, '?');
  const bool has_login = path.starts_with("//") && path.find('@') < path.find('/', 2);
  if (path.starts_with("//")) path.remove_prefix(2);
  if (has_login || path.empty() || path == ":memory:") {
    refuse_setting("the URL names no file", fmt::format("write {}:PATH", connector.schemes.front()));
  }
  ConnectionUrl url{.connector = &connector};
  url.endpoint.path = resolve_path(percent_decoded(path), directory);
  read_options(query, directory, url);
  return url;
}

}  // namespace

ConnectionUrl parse_url(std::string_view url, std::span<const Connector* const> connectors,
                        const std::filesystem::path& directory) {
  url = trimmed(url);
  if (url.find('}', url.find("${")) != absent) {
    refuse_setting("variables are not expanded in a URL",
                   "use password_env for a password, and %24 for a $ that means itself");
  }
  const auto& connector = connector_for(url, connectors);
  const auto rest = cut_at(url, ':').second;
  return connector.address == Connector::Address::file ? parse_file_url(rest, connector, directory)
                                                       : parse_server_url(rest, connector, directory);
}

std::string url_without_password(const ConnectionUrl& url) {
  const Endpoint& endpoint = url.endpoint;
  std::string text = url.connector->schemes.front() + ":";
  if (url.connector->address == Connector::Address::file) {
    text += percent_encoded(endpoint.path.string(), "/");
  } else {
    const std::string host = percent_encoded(endpoint.host, ":");
    text += fmt::format("//{}{}{}{}/{}", percent_encoded(endpoint.user), endpoint.user.empty() ? "" : "@",
                        host.contains(':') ? "[" + host + "]" : host,
                        endpoint.port ? fmt::format(":{}", *endpoint.port) : "",
                        percent_encoded(endpoint.database));
  }
  constexpr std::array tls_names{"off", "prefer", "require", "verify-ca", "verify"};
  auto options = endpoint.options;
  if (url.tls) options["tls"] = tls_names.at(std::to_underlying(*url.tls));
  if (!endpoint.tls_ca.empty()) options["tls_ca"] = endpoint.tls_ca.string();
  char separator = '?';
  for (const auto& [name, value] : options)
    text += fmt::format("{}{}={}", std::exchange(separator, '&'), name, percent_encoded(value, "/,"));
  return text;
}

Tls tls_mode(const ConnectionUrl& url) {
  if (url.endpoint.tls_ca.empty()) return url.tls.value_or(Tls::prefer);
  // Whoever names an authority expects certificates to be checked against it.
  return url.tls == Tls::require ? Tls::verify_ca : url.tls.value_or(Tls::verify);
}

Tls parse_tls(std::string_view text) {
  using Spelling = std::pair<std::string_view, Tls>;
  constexpr auto spellings = std::to_array<Spelling>({{"off", Tls::off},
                                                      {"no", Tls::off},
                                                      {"false", Tls::off},
                                                      {"disable", Tls::off},
                                                      {"disabled", Tls::off},
                                                      {"prefer", Tls::prefer},
                                                      {"preferred", Tls::prefer},
                                                      {"allow", Tls::prefer},
                                                      {"require", Tls::require},
                                                      {"required", Tls::require},
                                                      {"verify-ca", Tls::verify_ca},
                                                      {"verify", Tls::verify},
                                                      {"verify-full", Tls::verify},
                                                      {"verify-identity", Tls::verify}});
  const auto keyword = as_keyword(text);
  for (const auto& [spelling, mode] : spellings) {
    if (spelling == keyword) return mode;
  }
  refuse_setting("unknown TLS mode", "use one of: off, prefer, require, verify-ca, verify");
}

}  // namespace daysync
