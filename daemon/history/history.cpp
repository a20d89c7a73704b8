#include "daemon/history/history.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "daemon/system/posix.hpp"

namespace daysync {
namespace {

constexpr std::int64_t history_version = 1;
constexpr std::chrono::seconds history_patience(10);

constexpr const char* history_schema = R"(
CREATE TABLE instances (
  node TEXT NOT NULL, day INTEGER NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL, hint TEXT NOT NULL,
  row_count INTEGER, changed_at INTEGER NOT NULL,
  provisional INTEGER NOT NULL, late INTEGER NOT NULL, marked_done INTEGER NOT NULL, ever_done INTEGER NOT NULL,
  scheduled INTEGER NOT NULL, named INTEGER NOT NULL, forced INTEGER NOT NULL, repair INTEGER NOT NULL,
  again INTEGER NOT NULL, retries INTEGER NOT NULL, failures INTEGER NOT NULL, retry_at INTEGER, token TEXT NOT NULL,
  unmet_since INTEGER, cause TEXT NOT NULL, seen INTEGER NOT NULL,
  PRIMARY KEY (day, node)) WITHOUT ROWID;
CREATE INDEX instances_by_node ON instances (node, day);
CREATE INDEX marked_instances ON instances (node, day) WHERE marked_done;
CREATE INDEX open_instances ON instances (day, node) WHERE state IN ('waiting', 'held', 'running');
CREATE INDEX failed_instances ON instances (day, node) WHERE state = 'failed';

CREATE TABLE nodes (
  node TEXT PRIMARY KEY, commanded TEXT NOT NULL, in_file TEXT NOT NULL,
  scheduled_through INTEGER, start INTEGER, gaps TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY, node TEXT NOT NULL, day INTEGER NOT NULL, token TEXT NOT NULL, try INTEGER NOT NULL,
  triggered_by TEXT NOT NULL, started_at INTEGER NOT NULL, ended_at INTEGER, state TEXT NOT NULL,
  reason TEXT NOT NULL, row_count INTEGER, job_hash TEXT NOT NULL, number_in_receipts INTEGER);
CREATE INDEX runs_by_time ON runs (started_at);
CREATE INDEX runs_by_node ON runs (node, started_at);
CREATE INDEX runs_by_day ON runs (day, node);
CREATE INDEX runs_by_token ON runs (token);
CREATE INDEX running_runs ON runs (id) WHERE state = 'running';

CREATE TABLE receipts (
  run INTEGER NOT NULL, action INTEGER NOT NULL, slice TEXT NOT NULL, receipt TEXT NOT NULL,
  UNIQUE (run, action, slice));

CREATE TABLE pruning (greatest_removed INTEGER NOT NULL, reached_time INTEGER NOT NULL, reached_id INTEGER NOT NULL);
INSERT INTO pruning VALUES (0, 0, 0);

CREATE TABLE alert_memory (last_incident INTEGER NOT NULL, deadlines_checked_at INTEGER);
CREATE TABLE incidents (
  id INTEGER PRIMARY KEY, cause TEXT NOT NULL, title TEXT NOT NULL, struck TEXT NOT NULL, held TEXT NOT NULL,
  last_struck_at INTEGER NOT NULL, mended INTEGER NOT NULL);
CREATE TABLE alert_queue (
  id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, document TEXT NOT NULL, queued_at INTEGER NOT NULL,
  failures INTEGER NOT NULL, error TEXT NOT NULL, hint TEXT NOT NULL);

CREATE TABLE ledgers_read (connection TEXT PRIMARY KEY, address TEXT NOT NULL) WITHOUT ROWID;
)";

bool has_history_schema(const sqlite::Database& database, const std::filesystem::path& file) {
  sqlite::Statement query = database.prepare("PRAGMA user_version");
  const std::int64_t version = query.step() ? query.integer(0) : 0;
  if (version > history_version) {
    throw Error(
        ErrorCode::conflict,
        fmt::format("{} was written by a newer daysync: its schema is version {}, and this one knows {}",
                    file.string(), version, history_version),
        "upgrade daysync");
  }
  return version == history_version;
}

std::string ledger_address(const Connection& connection) {
  const Endpoint& at = connection.endpoint;
  return fmt::format("{} {} {}:{}/{}{}", at.name, connection.connector->name, at.host, at.port.value_or(0),
                     at.database, at.path.string());
}

}  // namespace

std::unique_ptr<History> History::open_to_write(const std::filesystem::path& file) {
  open_file(file, O_RDWR | O_CREAT);  // SQLite would let everyone read it
  auto database = std::make_unique<sqlite::Database>(file, sqlite::Database::Mode::write, history_patience);
  const bool has_schema = has_history_schema(*database, file);
  database->use_durable_wal();
  // Those who may only read the folder cannot open the file unless its log stays.
  int persist = 1;
  database->check(sqlite3_file_control(database->handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &persist));
  database->execute("PRAGMA journal_size_limit = 8388608");
  if (!has_schema) {
    sqlite::Transaction transaction(*database);
    database->execute(fmt::format("{} PRAGMA user_version = {}", history_schema, history_version));
    transaction.commit();
  }
  return std::make_unique<History>(std::move(database));
}

std::unique_ptr<History> History::open_to_read(const std::filesystem::path& file) {
  if (::access(file.c_str(), R_OK) != 0) {
    if (errno == ENOENT) return nullptr;
    throw_errno("read " + file.string());
  }
  auto database = std::make_unique<sqlite::Database>(file, sqlite::Database::Mode::read, history_patience);
  database->execute("BEGIN");
  if (!has_history_schema(*database, file)) return nullptr;
  return std::make_unique<History>(std::move(database));
}

History::History(std::unique_ptr<sqlite::Database> database)
    : database_(std::move(database)), instances_(*database_), runs_(*database_) {}

sqlite::Statement History::hold_snapshot() const {
  sqlite::Statement unfinished = database_->prepare("SELECT 1 FROM sqlite_schema");
  unfinished.step();
  return unfinished;
}

bool History::has_read_receipts(const Connection& connection) const {
  return database_->prepare("SELECT 1 FROM ledgers_read WHERE connection = ? AND address = ?")
      .with(connection.name(), ledger_address(connection))
      .step();
}

void History::note_receipts_read(const Connection& connection) {
  database_->prepare("REPLACE INTO ledgers_read VALUES (?, ?)")
      .with(connection.name(), ledger_address(connection))
      .run();
}

}  // namespace daysync
