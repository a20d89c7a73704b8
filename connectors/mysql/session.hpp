#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/login.hpp"
#include "core/engine/connector.hpp"
#include "core/error.hpp"

namespace daysync::mysql {

using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;
using TextRows = std::vector<std::vector<std::string>>;

// The columns of a statement's result. They last until it is next executed.
inline std::span<const MYSQL_FIELD> fields_of(const Statement& statement) {
  return {statement->fields, statement->field_count};
}

// One connection in one read-only snapshot, with every server default that could cut or alter a result
// undone. Text arrives in its column's own character set.
class Session {
 public:
  Session(Endpoint endpoint, const SessionTime& time, const SqlLog& log);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const std::string& name() const { return endpoint_.name; }
  bool is_mariadb() const { return mariadb_connection(handle_.get()) != 0; }
  // From UTC, of the clock on which the server shows and compares TIMESTAMP values.
  std::chrono::minutes offset() const { return offset_; }

  // Tells one server from another behind the same address.
  const std::string& server() const { return server_; }
  // From now on, reads see this moment.
  void take_snapshot() { query("start transaction with consistent snapshot, read only"); }

  // For small results. NULL reads as an empty text.
  TextRows query(std::string_view sql);
  // Throws Error unless `select` returns rows and needs no arguments.
  Statement prepare(std::string_view select);

  // Why the last call on the connection, or on `statement`, failed.
  Error last_error(MYSQL_STMT* statement = nullptr) const;
  void throw_if_interrupted() const;

  // Ends the connection without reading what the server still has to send.
  void hang_up() const noexcept;
  // As Source::interrupt. Nothing succeeds after it.
  void interrupt() noexcept;

 private:
  void undo_server_defaults();
  void set_time_zone(const SessionTime& time, const SqlLog& log);

  Endpoint endpoint_;
  Handle handle_;
  unsigned long id_;
  std::string server_;
  std::chrono::minutes offset_{};
  int socket_ = -1;  // a duplicate, since the library closes its own whenever a read fails
  std::atomic<bool> interrupted_ = false;
};

}  // namespace daysync::mysql
