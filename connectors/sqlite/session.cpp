#include "connectors/sqlite/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/column_types.hpp"
#include "connectors/sqlite/text_order.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

// The page size takes effect only in a new file. With foreign keys on, dropping a table to widen it would
// cascade.
constexpr const char* connection_settings =
    "PRAGMA page_size = 32768; PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 67108864; "
    "PRAGMA foreign_keys = OFF; PRAGMA temp_store = FILE";

}  // namespace

Session::Session(std::filesystem::path path, Zone zone, SqlLog log)
    : path_(std::move(path)),
      zone_(zone),
      log_(std::move(log)),
      ledger_(*this,
              {.id_type = "INTEGER PRIMARY KEY AUTOINCREMENT", .time_type = "TIMESTAMPTZ", .exists = [this] {
                 return !table_columns(database(), std::string(SqlLedger::table_name)).empty();
               }}) {
  database();
}

const Dialect& Session::dialect() const {
  return sqlite::dialect;
}

std::int64_t Session::execute(const std::string& statement) {
  require_lock();
  if (!statement.contains(SqlLedger::table_name)) log(statement);
  return database().prepare(statement).run();
}

std::vector<TextRow> Session::select(const std::string& select) {
  Statement statement = database().prepare(select);
  std::vector<TextRow> rows;
  while (statement.step()) {
    TextRow& row = rows.emplace_back(statement.width());
    for (int i = 0; i < statement.width(); ++i) {
      if (!statement.is_null(i)) row[i] = statement.text(i);
    }
  }
  return rows;
}

// Built-in functions only, since the key's index is on this expression.
std::string Session::compared(const std::string& value, const ColumnType& type) const {
  if (declared_kind(type.declared) == TypeKind::decimal && affinity_of(type.declared) == Affinity::text) {
    return fmt::format("CASE WHEN instr({0}, '.') THEN rtrim(rtrim({0}, '0'), '.') ELSE {0} END", value);
  }
  return value + " COLLATE BINARY";
}

std::string Session::ordered(const std::string& value, const ColumnType& type) const {
  return in_value_order(value, type.declared);
}

const Database& Session::database() {
  if (!file_ && !is_missing(path_)) open(file_, path_, Database::Mode::write);
  if (file_) return *file_;
  if (!nothing_) open(nothing_, ":memory:", Database::Mode::write);
  return nothing_.value();
}

void Session::log(std::string_view statement) const {
  if (log_) log_(statement);
}

TableName Session::resolve(const TableName& table) {
  require_own_schema(table);
  return {.name = spellings_.try_emplace(lowercase(table.name), table.name).first->first};
}

std::string Session::spelling_of(const TableName& table) const {
  const auto found = spellings_.find(table.name);
  return found == spellings_.end() ? table.name : found->second;
}

std::vector<Column> Session::columns_of(const TableName& table) {
  std::vector<Column> columns = table_columns(database(), table.name);
  if (columns.empty()) {
    throw Error(ErrorCode::schema, fmt::format("{} has no table \"{}\"", path_.string(), table.name));
  }
  return columns;
}

void Session::require_writable() const {
  std::filesystem::path folder = path_.parent_path();
  while (is_missing(folder)) folder = folder.parent_path();
  // The slash makes a file that stands in a folder's place fail.
  for (const auto& path : {folder / "", path_}) {
    if (::access(path.c_str(), W_OK) == 0 || errno == ENOENT) continue;
    throw Error(ErrorCode::rejected,
                fmt::format("cannot write to {}: {}", path.string(), std::generic_category().message(errno)),
                "let the user that runs daysync write to the file and its folder");
  }
}

void Session::lock() {
  if (!file_) create_file();
  Database& file = file_.value();
  if (file.in_transaction()) return;
  file.use_durable_wal();
  file.execute("BEGIN IMMEDIATE");
}

void Session::require_lock() const {
  if (file_ && file_->in_transaction()) return;
  throw Error(ErrorCode::internal, fmt::format("{}: the transaction has ended", path_.string()));
}

void Session::commit(std::span<const Receipt> receipts) {
  if (!receipts.empty()) ledger_.create();
  for (const Receipt& receipt : receipts) ledger_.append(receipt);
  execute("COMMIT");
}

void Session::roll_back() noexcept {
  if (file_) file_->roll_back();
}

void Session::interrupt() noexcept {
  const std::scoped_lock guard(opening_);
  interrupted_ = true;
  if (nothing_) nothing_->interrupt();
  if (file_) file_->interrupt();
}

void Session::close() noexcept {
  const std::scoped_lock guard(opening_);
  file_.reset();
  nothing_.reset();
  spellings_.clear();
}

void Session::open(std::optional<Database>& slot, const std::filesystem::path& path, Database::Mode mode) {
  std::unique_lock guard(opening_);
  Database& opened = slot.emplace(path, mode, Database::forever);
  if (interrupted_) opened.interrupt();
  guard.unlock();
  add_text_orders(opened);
  opened.execute(connection_settings);
}

void Session::create_file() {
  std::error_code error;
  std::filesystem::create_directories(path_.parent_path(), error);
  if (error) {
    throw Error(error == std::errc::no_space_on_device ? ErrorCode::unavailable : ErrorCode::rejected,
                fmt::format("cannot make the folder of {}: {}", path_.string(), error.message()));
  }
  open(file_, path_, Database::Mode::create);
}

}  // namespace daysync::sqlite
