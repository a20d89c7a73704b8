#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/endpoint.hpp"
#include "core/sql/dialect.hpp"

namespace daysync {

class Source;
class Warehouse;

// Takes each statement that matters to a user, as it is sent, for the run's log.
using SqlLog = std::function<void(std::string_view statement)>;

// All that the rest of daysync knows of an engine.
struct Connector {
  enum class Address : std::uint8_t { server, file };

  std::string name;
  std::vector<std::string> schemes;
  Address address = Address::server;
  std::vector<std::string> url_options;
  Dialect dialect;
  bool single_writer = false;          // so the scheduler gives it one writing run at a time
  bool schemas_are_databases = false;  // so that a URL names one schema, and not a database of them
  // Null where the engine cannot play the role. Opening a warehouse, and reading it, leaves nothing behind.
  std::unique_ptr<Source> (*open_source)(const Endpoint&, const SessionTime&, SqlLog) = nullptr;
  std::unique_ptr<Warehouse> (*open_warehouse)(const Endpoint&, const SessionTime&, SqlLog) = nullptr;
};

}  // namespace daysync
