#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/time/zone.hpp"

namespace daysync {

enum class Tls : std::uint8_t {
  off,
  prefer,     // when the server offers it
  require,    // or no login
  verify_ca,  // and the certificate must chain to `tls_ca`, or to the system's authorities
  verify,     // and must name the host
};

// Where an engine is and how to log in. Only `password` is secret.
struct Endpoint {
  std::string name;  // the connection's, for messages
  std::string host;
  std::optional<std::uint16_t> port;
  std::string user;
  std::optional<std::string> password;
  std::string database;
  std::filesystem::path path;                  // absolute, for an engine that lives in files
  std::map<std::string, std::string> options;  // from the URL's query; only those in Connector::url_options
  Tls tls = Tls::prefer;
  std::filesystem::path tls_ca;
};

// How a run's connections tell the time, so that users' SQL sees the business day.
struct SessionTime {
  Zone zone;
  Instant at;  // an engine that cannot take a zone takes its offset at this instant
};

}  // namespace daysync
