#include "connectors/postgres/login.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <cerrno>
#include <charconv>
#include <map>
#include <vector>

#include "connectors/postgres/errors.hpp"

namespace daysync::postgres {
namespace {

// libpq looks only in ~/.postgresql by itself.
constexpr const char* system_authorities = "/etc/ssl/certs/ca-certificates.crt";

const char* ssl_mode(Tls tls) {
  switch (tls) {
    case Tls::off:
      return "disable";
    case Tls::prefer:
      return "prefer";
    case Tls::require:
      return "require";
    case Tls::verify_ca:
      return "verify-ca";
    case Tls::verify:
      break;
  }
  return "verify-full";
}

std::map<std::string, std::string> login_parameters(const Endpoint& endpoint) {
  std::map<std::string, std::string> parameters{
      {"host", endpoint.host},
      {"port", std::to_string(endpoint.port.value_or(5432))},
      {"user", endpoint.user},
      {"password", endpoint.password.value_or("")},
      {"dbname", endpoint.database},
      {"application_name", "daysync"},
      {"client_encoding", "UTF8"},
      {"sslmode", ssl_mode(endpoint.tls)},
      {"sslrootcert", endpoint.tls_ca.string()},
      {"gssencmode", "disable"},  // it would be used in place of TLS
      {"keepalives_idle", "30"},
      {"keepalives_interval", "10"},
      {"keepalives_count", "6"}};
  if (endpoint.tls >= Tls::verify_ca && endpoint.tls_ca.empty())
    parameters["sslrootcert"] = system_authorities;
  for (const auto& [name, value] : endpoint.options) {
    if (name != "lock_wait" && name != "connect_timeout") parameters[name] = value;
  }
  return parameters;
}

Connection start_login(const Endpoint& endpoint) {
  const auto parameters = login_parameters(endpoint);
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : parameters) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  Connection connection(PQconnectStartParams(names.data(), values.data(), 0));
  if (!connection) throw std::bad_alloc();
  return connection;
}

bool socket_ready(const PGconn* connection, PostgresPollingStatusType wanted,
                  std::chrono::steady_clock::time_point deadline) {
  pollfd socket{.fd = PQsocket(connection),
                .events = wanted == PGRES_POLLING_READING ? short{POLLIN} : short{POLLOUT}};
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const int ready = left.count() > 0 ? poll(&socket, 1, static_cast<int>(left.count())) : 0;
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

}  // namespace

std::chrono::seconds seconds_option(const Endpoint& endpoint, const std::string& name,
                                    std::chrono::seconds fallback) {
  constexpr int most_seconds = 86'400;
  const auto option = endpoint.options.find(name);
  if (option == endpoint.options.end()) return fallback;
  const std::string& text = option->second;
  int seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc() || end != text.data() + text.size() || seconds < 1 || seconds > most_seconds) {
    throw Error(ErrorCode::config, fmt::format("{}: the URL's {} must be a number of seconds from 1 to {}",
                                               endpoint.name, name, most_seconds));
  }
  return std::chrono::seconds(seconds);
}

// Step by step, since libpq's one-call login can neither report a SQLSTATE nor keep notices off stderr.
Connection log_in(const Endpoint& endpoint, PQnoticeReceiver receiver, void* context) {
  const auto timeout = seconds_option(endpoint, "connect_timeout", std::chrono::seconds(30));
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Connection connection = start_login(endpoint);
  PQsetErrorVerbosity(connection.get(), PQERRORS_VERBOSE);
  PQsetNoticeReceiver(connection.get(), receiver, context);
  auto step = PQstatus(connection.get()) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  while (step != PGRES_POLLING_OK) {
    if (step == PGRES_POLLING_FAILED) throw login_error(endpoint.name, connection.get());
    if (!socket_ready(connection.get(), step, deadline)) {
      throw Error(ErrorCode::unavailable,
                  fmt::format("{}: the server did not answer within {} s", endpoint.name, timeout.count()));
    }
    step = PQconnectPoll(connection.get());
  }
  PQsetErrorVerbosity(connection.get(), PQERRORS_TERSE);
  constexpr int oldest_version = 120'000;
  if (PQserverVersion(connection.get()) < oldest_version) {
    throw Error(ErrorCode::rejected, fmt::format("{}: the server is older than PostgreSQL 12", endpoint.name),
                "upgrade the server");
  }
  return connection;
}

}  // namespace daysync::postgres
