#include "core/config/connections.hpp"

#include <fmt/format.h>

#include <optional>
#include <system_error>
#include <utility>

#include "core/config/scalars.hpp"
#include "core/config/url.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

std::string address_of(const Connector& connector, const Endpoint& endpoint) {
  if (connector.address == Connector::Address::file) {
    std::error_code error;
    const auto real = std::filesystem::weakly_canonical(endpoint.path, error);
    return connector.name + ":" + (error ? endpoint.path : real).string();
  }
  auto host = lowercase(endpoint.host);
  if (host == "127.0.0.1" || host == "::1") host = "localhost";
  // With no database, the server picks one by the user. With no host, an option says where the server is.
  auto address =
      fmt::format("{}://{}@{}:{}/{}", connector.name, endpoint.database.empty() ? endpoint.user : "", host,
                  endpoint.port.value_or(0), endpoint.database);
  for (const auto& [name, value] : endpoint.options) {
    if (host.empty()) address += fmt::format("&{}={}", name, value);
  }
  return address;
}

void read_password_keys(Fields& fields, Connection& connection) {
  const auto refuse_second = [&] {
    if (connection.endpoint.password || !connection.password_env.empty()) {
      refuse_setting("the connection already has a password",
                     "keep one of: the URL's password, password_env, password_file");
    }
  };
  fields.read_text("password_env", [&](const std::string& name) {
    refuse_second();
    check_variable_name(name, "RDS_PASSWORD");
    connection.password_env = name;
  });
  fields.read_text("password_file", [&](const std::string& path) {
    refuse_second();
    connection.password_file = resolve_path(path, fields.file().directory);
  });
}

void read_tls_keys(Fields& fields, ConnectionUrl& url) {
  const auto refuse_if = [](bool in_url) {
    if (in_url) refuse_setting("the URL sets this too", "remove one");
  };
  fields.read_text("tls", [&](const std::string& text) {
    refuse_if(url.tls.has_value());
    url.tls = parse_tls(text);
  });
  fields.read_text("tls_ca", [&](const std::string& path) {
    refuse_if(!url.endpoint.tls_ca.empty());
    url.endpoint.tls_ca = resolve_path(path, fields.file().directory);
  });
  url.endpoint.tls = tls_mode(url);
  if (!url.endpoint.tls_ca.empty() && url.endpoint.tls < Tls::require) {
    fields.report("tls_ca", "a certificate authority is given, but this TLS mode checks no certificate",
                  "set tls to verify or verify-ca, or remove the authority");
  }
}

}  // namespace

void ConnectionReader::read(Fields& top) {
  top.read("connections", expect_map);
  if (top.failed("connections")) set_incomplete();
  top.read_entries("connections", [&](const YamlEntry& entry) { read_one(entry, top.file()); });
}

void ConnectionReader::read_one(const YamlEntry& entry, const ConfigFile& file) {
  const auto& value = *entry.value;
  // Such a key may be the end of a password that a comma has cut, so it is never shown.
  if (value.kind == YamlValue::Kind::empty) {
    set_incomplete();
    refuse_setting("a connection has no URL",
                   "write \"name: URL\", in quotes if it has a comma and is inside {...}");
  }
  if (const auto [first, added] = places_.try_emplace(entry.key, Place{file.name, entry.line}); !added) {
    refuse_setting(cited(entry.key) + " is defined twice",
                   fmt::format("it is also at {}; rename one", first->second.text()));
  }
  check_name(entry.key);
  names_.push_back(entry.key);

  ConnectionUrl url;
  const auto read_url = [&](const YamlValue& text) {
    url = parse_url(text_of(text), connectors_, file.directory);
  };
  Fields fields(value, entry.line, file, *problems_);
  fields.allow_only(connection_keys(), "a connection");
  if (value.kind != YamlValue::Kind::map) {
    read_url(value);
  } else if (!fields.has("url")) {
    fields.report("url", fmt::format("connection {} has no url", cited(entry.key)), "add \"url: ...\"");
  }
  fields.read("url", read_url);
  if (url.connector != nullptr && url.connector->address == Connector::Address::file) {
    for (const char* key : {"password_env", "password_file", "tls", "tls_ca"}) {
      if (fields.has(key))
        fields.report(key, fmt::format("{} does not apply to a connection to files", key), "remove it");
    }
  }
  read_tls_keys(fields, url);

  Connection connection{
      .connector = url.connector, .endpoint = std::move(url.endpoint), .zone = config_->zone};
  connection.endpoint.name = entry.key;
  read_password_keys(fields, connection);
  fields.read_text("max_runs", [&](const auto& text) {
    connection.max_runs = static_cast<int>(parse_count(text, 1, 1000));
  });
  fields.read_text("max_rate", [&](const auto& text) { connection.max_rate = parse_rate(text); });
  fields.read_text("timezone", [&](const auto& text) { connection.zone = parse_zone(text); });
  if (connection.connector == nullptr) return;
  connection.address = address_of(*connection.connector, connection.endpoint);
  config_->connections.emplace(entry.key, std::move(connection));
}

const Connection* ConnectionReader::find(std::string_view name) const {
  if (const auto found = config_->connections.find(name); found != config_->connections.end())
    return &found->second;
  if (incomplete_ || declared(name)) return nullptr;
  refuse_setting("unknown connection " + cited(name),
                 names_.empty() ? "define it under \"connections\"" : suggest_or_list(name, names_));
}

}  // namespace daysync
