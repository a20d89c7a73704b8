#pragma once

#include <memory>
#include <string>

#include "tests/support/test_database.hpp"

namespace daysync::testing {

// A lasting connection to a warehouse, made anew once it has been lost. It shares no code with daysync's own.
// Throws Error: `schema` for a missing table, `unavailable` if the server or its disk is out, else
// `rejected`.
class Client {
 public:
  virtual ~Client() = default;
  // The rows of a script's last statement.
  virtual TextRows query(const std::string& sql) = 0;
  // Prepared once a connection. A client is only ever given one such statement.
  virtual TextRows query_prepared(const std::string& sql) = 0;
};

std::unique_ptr<Client> postgresql_client(const TestDatabase& database);
std::unique_ptr<Client> sqlite_client(const TestDatabase& database);

}  // namespace daysync::testing
