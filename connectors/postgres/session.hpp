#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/login.hpp"
#include "core/engine/connector.hpp"
#include "core/error.hpp"

namespace daysync::postgres {

class Result {
 public:
  explicit Result(PGresult* result) : result_(result) {}

  const PGresult* get() const { return result_.get(); }
  int size() const { return PQntuples(get()); }
  bool empty() const { return size() == 0; }
  int width() const { return PQnfields(get()); }
  bool is_null(int row, int column) const { return PQgetisnull(get(), row, column) != 0; }
  // Empty for NULL.
  std::string text(int row = 0, int column = 0) const;
  bool flag(int row = 0, int column = 0) const { return text(row, column) == "t"; }
  std::vector<std::string> first_column() const;
  std::string_view tag() const { return PQcmdStatus(result_.get()); }
  std::int64_t changed_rows() const;

 private:
  struct Clear {
    void operator()(PGresult* result) const { PQclear(result); }
  };
  std::unique_ptr<PGresult, Clear> result_;
};

// One connection, with every setting that could alter a value or cut a run pinned. All statements go by the
// extended protocol, which takes only one at a time, and a failure throws Error.
class Session {
 public:
  Session(const Endpoint& endpoint, const SessionTime& time, SqlLog log);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // For our own bookkeeping, which stays out of the log.
  Result run(const std::string& statement, const std::vector<std::string>& parameters = {});
  // Logs it, and returns the number of rows that it changed. Rows that it returns are thrown away as they
  // come.
  std::int64_t execute(const std::string& statement);
  // The result's columns, without running it.
  Result describe(const std::string& select);
  void log(std::string_view text) const;

  // Starts a COPY FROM STDIN. Any other statement ends it first, with `trailer`, which must last until then.
  void begin_copy_in(const std::string& statement, std::string_view trailer = {});
  bool copying_in() const { return copy_ == Copy::in; }
  void put(std::string_view data);
  void end_copy_in();

  void begin_copy_out(const std::string& statement);
  bool copying_out() const { return copy_ == Copy::out; }
  // One row, which lasts until the next call; nothing once the server has confirmed the end.
  std::optional<std::string_view> get();

  int server_version() const { return PQserverVersion(connection_.get()); }
  bool in_transaction() const { return PQtransactionStatus(connection_.get()) != PQTRANS_IDLE; }
  // For destructors. If it fails, or rows are still on their way, it cuts the connection, which undoes all.
  void clean_up(const char* statements) noexcept;
  // Undoes what a user's statements did to the role and the settings.
  void restore_settings();
  void interrupt() noexcept;
  // As Warehouse's.
  bool release() noexcept;
  void renew(const SessionTime& time);

  // Of the last statement that failed.
  const std::string& last_sqlstate() const { return last_sqlstate_; }
  // An error of our own, under the connection's name.
  Error error(ErrorCode code, std::string_view message, std::string hint = {}) const;

 private:
  enum class Copy : std::uint8_t { none, in, out };
  struct FreeRow {
    void operator()(char* row) const { PQfreemem(row); }
  };

  static void receive_notice(void* session, const PGresult* notice) noexcept;
  void set_up();
  const char* prepared_name(const std::string& statement);
  bool try_setting(const std::string& name, const std::string& value);
  void apply_time_zone();
  void make_ready(const std::string& statement);
  Result checked(Result result);
  Result last_result();
  [[noreturn]] void fail(const PGresult* result);

  std::string name_;
  SessionTime time_;
  SqlLog log_;
  std::string last_sqlstate_;
  bool name_was_cut_ = false;
  bool checks_client_ = false;
  bool cut_ = false;
  Copy copy_ = Copy::none;
  std::string_view trailer_;
  Connection connection_;
  std::shared_ptr<PGcancel> cancel_;
  std::unique_ptr<char, FreeRow> row_;
  std::string time_zone_;
  bool prepares_ = false;
  std::map<std::string, std::string> prepared_;  // names, by statement
};

// {"a","b"}, as the parameter for an array.
std::string array_text(const std::vector<std::string>& items);

}  // namespace daysync::postgres
