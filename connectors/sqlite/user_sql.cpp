#include "connectors/sqlite/user_sql.hpp"

#include <optional>

#include "core/error.hpp"

namespace daysync::sqlite {
namespace {

// While it lasts, SQLite asks before it compiles each action. Some pragmas act as they are compiled.
class ActionGuard {
 public:
  using Forbids = bool (*)(int action, const char* argument);

  ActionGuard(const Database& database, Forbids forbids) : database_(database), forbids_(forbids) {
    database.check(sqlite3_set_authorizer(database.handle(), authorize, this));
  }
  ActionGuard(const ActionGuard&) = delete;
  ActionGuard& operator=(const ActionGuard&) = delete;
  ~ActionGuard() { sqlite3_set_authorizer(database_.handle(), nullptr, nullptr); }

  // Nothing if the statement has a forbidden action.
  std::optional<Statement> prepare(std::string_view sql) {
    try {
      return database_.prepare(sql);
    } catch (const Error&) {
      if (!refused_) throw;
      return std::nullopt;
    }
  }

 private:
  static int authorize(void* self, int action, const char* /*object*/, const char* argument,
                       const char* /*schema*/, const char* /*trigger*/) {
    auto& guard = *static_cast<ActionGuard*>(self);
    if (!guard.forbids_(action, argument)) return SQLITE_OK;
    guard.refused_ = true;
    return SQLITE_DENY;
  }

  const Database& database_;
  Forbids forbids_;
  bool refused_ = false;
};

}  // namespace

Statement prepare_select(const Database& database, std::string_view sql) {
  ActionGuard guard(database, [](int action, const char* argument) {
    return action == SQLITE_PRAGMA && argument != nullptr;
  });
  auto statement = guard.prepare(sql);
  if (!statement || statement->width() == 0 || sqlite3_stmt_readonly(statement->handle()) == 0) {
    throw Error(ErrorCode::rejected, "a query must be a SELECT, and may change nothing");
  }
  return std::move(*statement);
}

Statement prepare_in_transaction(const Database& database, std::string_view sql) {
  ActionGuard guard(database,
                    [](int action, const char* /*argument*/) { return action == SQLITE_TRANSACTION; });
  auto statement = guard.prepare(sql);
  if (!statement) {
    throw Error(ErrorCode::rejected, "a script cannot begin or end a transaction",
                "take the statement out: the whole script runs in one transaction");
  }
  return std::move(*statement);
}

}  // namespace daysync::sqlite
