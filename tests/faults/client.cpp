#include "client.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <sqlite3.h>

#include "core/error.hpp"

namespace daysync::testing {
namespace {

class PostgresqlClient final : public Client {
 public:
  // By the local socket, so that every session over TCP is daysync's.
  explicit PostgresqlClient(const TestDatabase& database)
      : address_(fmt::format("host='{}' port={} user={} password={} dbname={}",
                             database.server().socket.string(), database.server().port,
                             database.server().user, database.server().password, database.name())) {}

  TextRows query(const std::string& sql) override { return rows_of(PQexec(connection(), sql.c_str())); }

  TextRows query_prepared(const std::string& sql) override {
    PGconn* open = connection();
    if (!prepared_) rows_of(PQprepare(open, "kept", sql.c_str(), 0, nullptr));
    prepared_ = true;
    return rows_of(PQexecPrepared(open, "kept", 0, nullptr, nullptr, nullptr, 0));
  }

 private:
  PGconn* connection() {
    if (PQstatus(connection_.get()) == CONNECTION_OK) return connection_.get();
    connection_.reset(PQconnectdb(address_.c_str()));
    prepared_ = false;
    if (PQstatus(connection_.get()) != CONNECTION_OK)
      throw Error(ErrorCode::unavailable, PQerrorMessage(connection_.get()));
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
    return connection_.get();
  }

  [[noreturn]] void fail(const PGresult* result) {
    const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const std::string state = field == nullptr ? "" : field;
    const std::string message = PQerrorMessage(connection_.get());
    if (state == "42P01") throw Error(ErrorCode::schema, message);
    if (!state.empty() && !state.starts_with("57P") && state != "53100")
      throw Error(ErrorCode::rejected, message);
    connection_.reset();
    throw Error(ErrorCode::unavailable, message);
  }

  TextRows rows_of(PGresult* given) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(given, PQclear);
    if (PQresultStatus(given) != PGRES_TUPLES_OK && PQresultStatus(given) != PGRES_COMMAND_OK) fail(given);
    TextRows rows(PQntuples(given), TextRow(PQnfields(given)));
    for (int row = 0; row < PQntuples(given); ++row) {
      for (int column = 0; column < PQnfields(given); ++column) {
        if (PQgetisnull(given, row, column) == 0) rows[row][column] = PQgetvalue(given, row, column);
      }
    }
    return rows;
  }

  std::string address_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  bool prepared_ = false;
};

class SqliteClient final : public Client {
 public:
  explicit SqliteClient(const TestDatabase& database) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open(database.endpoint().path.c_str(), &opened);
    connection_.reset(opened);
    if (code != SQLITE_OK || sqlite3_busy_timeout(opened, 60'000) != SQLITE_OK) fail();
  }

  TextRows query(const std::string& sql) override {
    TextRows rows;
    for (const char* rest = sql.c_str(); *rest != '\0';) {
      if (const Prepared statement = prepare(rest)) rows = rows_of(statement.get());
    }
    return rows;
  }

  TextRows query_prepared(const std::string& sql) override {
    const char* text = sql.c_str();
    if (!kept_) kept_ = prepare(text);
    return rows_of(kept_.get());
  }

 private:
  using Prepared = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  [[noreturn]] void fail() const {
    const int code = sqlite3_errcode(connection_.get());
    const std::string message = sqlite3_errmsg(connection_.get());
    if (message.starts_with("no such table")) throw Error(ErrorCode::schema, message);
    throw Error(code == SQLITE_FULL ? ErrorCode::unavailable : ErrorCode::rejected, message);
  }

  Prepared prepare(const char*& sql) const {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, &sql) != SQLITE_OK) fail();
    return {statement, sqlite3_finalize};
  }

  TextRows rows_of(sqlite3_stmt* statement) const {
    TextRows rows;
    while (sqlite3_step(statement) == SQLITE_ROW) {
      TextRow& row = rows.emplace_back(sqlite3_column_count(statement));
      for (int column = 0; column < std::ssize(row); ++column) {
        if (const auto* text = sqlite3_column_text(statement, column))
          row[column] = reinterpret_cast<const char*>(text);
      }
    }
    if (sqlite3_reset(statement) != SQLITE_OK) fail();
    return rows;
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
  Prepared kept_{nullptr, sqlite3_finalize};
};

}  // namespace

std::unique_ptr<Client> postgresql_client(const TestDatabase& database) {
  return std::make_unique<PostgresqlClient>(database);
}

std::unique_ptr<Client> sqlite_client(const TestDatabase& database) {
  return std::make_unique<SqliteClient>(database);
}

}  // namespace daysync::testing
