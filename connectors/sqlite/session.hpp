#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "connectors/sqlite/database.hpp"
#include "core/engine/connector.hpp"
#include "core/relational/sql_ledger.hpp"
#include "core/relational/sql_session.hpp"

namespace daysync::sqlite {

// A warehouse's connection, and the one transaction in which it writes.
class Session final : public SqlSession {
 public:
  Session(std::filesystem::path path, Zone zone, SqlLog log);

  const Dialect& dialect() const override;
  std::int64_t execute(const std::string& statement) override;
  std::vector<TextRow> select(const std::string& select) override;
  std::string compared(const std::string& value, const ColumnType& type) const override;
  std::string ordered(const std::string& value, const ColumnType& type) const override;
  // A table's own ON CONFLICT clause could drop or replace rows without a word.
  std::string conflict_option() const override { return "OR ABORT "; }

  // An empty database in memory for as long as there is no file.
  const Database& database();
  SqlLedger& ledger() { return ledger_; }
  const Zone& zone() const { return zone_; }
  void log(std::string_view statement) const;

  // Lower case, as SQLite ignores case. A new table is still spelt as it was first asked for.
  TableName resolve(const TableName& table);
  std::string spelling_of(const TableName& table) const;
  // Throws Error if there is no such table.
  std::vector<Column> columns_of(const TableName& table);

  // Throws Error unless the file, and the folder in which its log goes, can be written or made.
  void require_writable() const;
  // Makes the file if need be, and waits until no other connection writes to it.
  void lock();
  // Throws Error if a failure has made SQLite roll the transaction back.
  void require_lock() const;
  // Both end the lock.
  void commit(std::span<const Receipt> receipts);
  void roll_back() noexcept;

  void interrupt() noexcept;
  // Leaves it as new, but for what its ledger has parsed. The file is opened again when it is next used.
  void close() noexcept;

 private:
  void open(std::optional<Database>& slot, const std::filesystem::path& path, Database::Mode mode);
  void create_file();

  std::filesystem::path path_;
  Zone zone_;
  SqlLog log_;
  std::map<std::string, std::string> spellings_;
  std::mutex opening_;  // against interrupt()
  bool interrupted_ = false;
  std::optional<Database> nothing_;
  std::optional<Database> file_;
  SqlLedger ledger_;
};

// The lock of a draft or script. Unless that commits, this rolls back.
class Publication {
 public:
  explicit Publication(Session& session) : session_(session) { session.lock(); }
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication() {
    if (!committed_) session_.roll_back();
  }

  void commit(std::span<const Receipt> receipts) {
    session_.commit(receipts);
    committed_ = true;
  }

 private:
  Session& session_;
  bool committed_ = false;
};

}  // namespace daysync::sqlite
