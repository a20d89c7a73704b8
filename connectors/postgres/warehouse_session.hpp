#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>

#include "connectors/postgres/locks.hpp"
#include "connectors/postgres/session.hpp"
#include "core/relational/sql_ledger.hpp"
#include "core/relational/sql_session.hpp"

namespace daysync::postgres {

// A session, as the SQL that all warehouses share sees it.
class SharedSql final : public SqlSession {
 public:
  enum class Logging : std::uint8_t { on, off };

  SharedSql(Session& session, Logging logging) : session_(session), logging_(logging) {}

  const Dialect& dialect() const override;
  std::int64_t execute(const std::string& statement) override;
  std::vector<TextRow> select(const std::string& select) override;
  std::string compared(const std::string& value, const ColumnType& type) const override;
  std::string ordered(const std::string& value, const ColumnType& type) const override;
  std::string converted(const std::string& value, const ColumnType& type,
                        const ColumnType& target) const override;
  std::string insert_option() const override { return "OVERRIDING SYSTEM VALUE"; }

 private:
  Session& session_;
  Logging logging_;
};

// What a warehouse shares with its drafts and scripts.
class WarehouseSession : public Session {
 public:
  WarehouseSession(const Endpoint& endpoint, const SessionTime& time, SqlLog log);

  SqlSession& sql() { return sql_; }
  Ledger& ledger() { return ledger_; }

  // Whether the search path still leads where it did when the session was opened.
  bool has_same_schemas();
  // With its schema, and fitted to the longest name.
  TableName resolve(const TableName& table);
  Slice resolve(const Slice& slice);

  // As the free function, for as long as the connection's lock_wait.
  void change_briefly(const TableName& table, const std::function<void()>& change);
  // The last thing that a transaction does before it commits.
  void record(std::span<const Receipt> receipts);

 private:
  std::chrono::seconds lock_wait_;
  std::string default_schema_;
  TableName ledger_table_;
  SharedSql sql_{*this, SharedSql::Logging::on};
  SharedSql ledger_sql_{*this, SharedSql::Logging::off};
  SqlLedger ledger_;
};

// Frees the session's advisory locks when released or destroyed. Declare it before the transaction that they
// guard.
class HeldLocks {
 public:
  explicit HeldLocks(Session& session) : session_(&session) {}
  ~HeldLocks() { release(); }
  HeldLocks(const HeldLocks&) = delete;
  HeldLocks& operator=(const HeldLocks&) = delete;

  void release() noexcept {
    if (session_ != nullptr) unlock_all(*session_);
    session_ = nullptr;
  }

 private:
  Session* session_;
};

}  // namespace daysync::postgres
