#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/engine/endpoint.hpp"
#include "tests/support/client_output.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/server.hpp"

namespace daysync::testing {

// A new, empty database, dropped afterwards. It is written and read through the engine's own command-line
// client, so what a test sees owes nothing to daysync's drivers. Each call is a new UTF-8 session, in UTC.
class TestDatabase {
 public:
  // On the shared server.
  explicit TestDatabase(Engine engine);
  // `server` must outlive the database.
  explicit TestDatabase(const OwnServer& server);
  ~TestDatabase();
  TestDatabase(const TestDatabase&) = delete;
  TestDatabase& operator=(const TestDatabase&) = delete;

  Engine engine() const { return server_.engine; }
  const Server& server() const { return server_; }
  // Unique on its server, so also a good name for a user or role of the test's own.
  const std::string& name() const { return name_; }
  // Both include the password.
  std::string url() const;
  Endpoint endpoint() const;

  // Runs a script. Throws at the first statement that fails, with the client's message.
  void execute(std::string_view sql) const;

  // The rows of a script, as the client prints them. MySQL prints binary values as 0xHEX. No client prints a
  // NUL byte faithfully, nor sqlite3 a blob or all digits of a REAL: select hex() or quote() of those.
  TextRows query(std::string_view sql) const;
  // The same, a row as one string: "2|HanMM|NULL".
  std::vector<std::string> lines(std::string_view sql) const;
  // Throws unless the result is exactly one value.
  TextCell value(std::string_view sql) const;

  // What execute() runs, for a session in the background: Process holder(db.client("begin; lock ...")).
  Command client(std::string_view sql) const;

 private:
  TestDatabase(Server server, bool drop_afterwards);
  Command client_in(const std::string& database, std::string_view sql) const;
  void administer(std::string_view sql) const;

  Server server_;
  bool drop_afterwards_;
  TempDirectory directory_;
  std::string name_;
};

}  // namespace daysync::testing
