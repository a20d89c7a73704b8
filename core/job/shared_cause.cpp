#include "core/job/shared_cause.hpp"

#include <fmt/format.h>

namespace daysync {
namespace {

bool on_one_server(const Connection& left, const Connection& right) {
  if (left.endpoint.host.empty() || right.endpoint.host.empty()) return left.address == right.address;
  return left.connector == right.connector && left.endpoint.host == right.endpoint.host &&
         left.endpoint.port == right.endpoint.port;
}

const Connection* connection_at(const std::string& place, const Config& config) {
  for (const auto& [name, connection] : config.connections) {
    if (name == place || connection.endpoint.path == place) return &connection;
  }
  return nullptr;
}

// Connections that differ only in their database or user go down together.
std::string names_on_server_of(const Connection& connection, const Config& config) {
  std::vector<std::string_view> names;
  for (const auto& [name, other] : config.connections) {
    if (on_one_server(connection, other)) names.emplace_back(name);
  }
  if (names.size() > 3) return fmt::format("{} and {} other connections", names.front(), names.size() - 1);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string shared_cause(const SharedFault& fault, const Config& config) {
  if (fault.kind == SharedFault::Kind::none) return "";
  const Connection* connection = connection_at(fault.place, config);
  if (fault.kind == SharedFault::Kind::refused) {
    const bool file = connection == nullptr || !connection->endpoint.path.empty();
    return fmt::format("{} {}", connection != nullptr ? connection->name() : fault.place,
                       file ? "cannot be opened" : "refuses access");
  }
  const std::string place = connection != nullptr ? names_on_server_of(*connection, config) : fault.place;
  return fault.kind == SharedFault::Kind::full ? fmt::format("the disk of {} is full", place)
                                               : fmt::format("{} cannot be reached", place);
}

}  // namespace

Outcome failure_of(const Error& error, const Config& config) {
  return {.reason = error.what(),
          .hint = error.hint(),
          .retryable = error.retryable(),
          .cause = shared_cause(error.shared(), config)};
}

}  // namespace daysync
