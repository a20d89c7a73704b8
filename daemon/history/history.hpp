#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "connectors/sqlite/database.hpp"
#include "core/config/config.hpp"
#include "daemon/history/alert_table.hpp"
#include "daemon/history/instance_table.hpp"
#include "daemon/history/run_table.hpp"

namespace daysync {

// history.db. Whoever writes it holds the state folder's turn.
class History {
 public:
  // Creates it if need be. Both throw Error for one that a newer release wrote.
  static std::unique_ptr<History> open_to_write(const std::filesystem::path& file);
  // As it is at this moment, however long it stays open. Null if there is none yet.
  static std::unique_ptr<History> open_to_read(const std::filesystem::path& file);

  explicit History(std::unique_ptr<sqlite::Database> database);

  sqlite::Transaction transaction() const { return sqlite::Transaction(*database_); }
  // While it lives, reads share one lock on the file, and do not each take their own.
  sqlite::Statement hold_snapshot() const;
  // It grows with each write.
  std::int64_t changes() const { return sqlite3_total_changes64(database_->handle()); }
  InstanceTable& instances() { return instances_; }
  RunTable& runs() { return runs_; }
  AlertTable& alerts() { return alerts_; }

  // By where the connection leads, so that a new URL under an old name is read too.
  bool has_read_receipts(const Connection& connection) const;
  void note_receipts_read(const Connection& connection);

 private:
  std::unique_ptr<sqlite::Database> database_;
  InstanceTable instances_;
  RunTable runs_;
  AlertTable alerts_{*database_};
};

}  // namespace daysync
