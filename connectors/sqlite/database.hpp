#pragma once

#include <sqlite3.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/value.hpp"

namespace daysync::sqlite {

class Database;

// A prepared statement. Parameters count from 1 and columns from 0. Its Database must outlive it.
class Statement {
 public:
  Statement& bind(int parameter, std::int64_t number);
  Statement& bind(int parameter, std::string_view text);  // copied
  Statement& bind(int parameter, std::nullopt_t /*null*/);
  // NULL, an integer, a float64, text or binary. Its bytes must last until the statement has run.
  Statement& bind(int parameter, Value value);
  // Starts again, with these as parameters 1, 2, ...
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int parameter = 0;
    (bind(++parameter, values), ...);
    return *this;
  }

  // False after the last row. The statement is then reset, as it is when this throws.
  bool step();
  // Steps to the end. Returns the number of rows that an INSERT, UPDATE or DELETE changed, else 0.
  std::int64_t run();
  // Ends a read that did not reach its last row, and so lets go of its snapshot.
  void reset() const;

  int width() const { return sqlite3_column_count(handle()); }
  bool is_null(int column) const { return sqlite3_column_type(handle(), column) == SQLITE_NULL; }
  std::int64_t integer(int column) const { return sqlite3_column_int64(handle(), column); }
  // Empty for NULL. The bytes of these two last until the next step.
  std::string_view text(int column) const;
  Value value(int column) const;  // in its own storage class

  sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  friend class Database;
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  Statement(const Database& database, sqlite3_stmt* handle) : database_(&database), handle_(handle) {}

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

// One connection, for one thread at a time. "name" is never taken for a string, so a wrong column is an
// error. Every failure throws Error, which names the file.
class Database {
 public:
  enum class Mode : std::uint8_t { read, write, create };
  static constexpr std::chrono::milliseconds forever = std::chrono::milliseconds::max();

  // `patience` is how long a statement waits for another connection's lock.
  Database(const std::filesystem::path& path, Mode mode, std::chrono::milliseconds patience);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // Exactly one statement.
  Statement prepare(std::string_view sql) const;
  // The lines of EXPLAIN QUERY PLAN, for a statement that has been prepared.
  std::vector<std::string> plan_of(const Statement& statement) const;
  // Any number of statements; their results are discarded.
  void execute(const std::string& sql) const;
  // Switches the file to a write-ahead log that is synced at each commit. Outside any transaction.
  void use_durable_wal();

  bool in_transaction() const { return sqlite3_get_autocommit(handle()) == 0; }
  std::int64_t last_insert_id() const { return sqlite3_last_insert_rowid(handle()); }
  // Never fails: what cannot be rolled back now is when the connection closes.
  void roll_back() const noexcept;
  // From any thread. Stops the running statement or wait, and any later one that takes long.
  void interrupt() noexcept { interrupted_ = true; }

  // Throws the connection's last error unless `code` is SQLITE_OK.
  void check(int code) const {
    if (code != SQLITE_OK) fail();
  }
  [[noreturn]] void fail() const;
  sqlite3* handle() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(sqlite3* database) const { sqlite3_close_v2(database); }
  };
  bool wait_for_lock(int earlier_waits) const;

  std::filesystem::path path_;
  std::chrono::milliseconds patience_;
  std::atomic<bool> interrupted_ = false;
  std::unique_ptr<sqlite3, Close> handle_;
};

// A file that cannot be looked at is not missing: opening it tells why.
bool is_missing(const std::filesystem::path& path);

// BEGIN IMMEDIATE, rolled back unless committed.
class Transaction {
 public:
  explicit Transaction(const Database& database) : database_(database) {
    database.execute("BEGIN IMMEDIATE");
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (!committed_) database_.roll_back();
  }

  void commit() {
    database_.execute("COMMIT");
    committed_ = true;
  }

 private:
  const Database& database_;
  bool committed_ = false;
};

}  // namespace daysync::sqlite
