#include "connectors/sqlite/database.hpp"

#include <fmt/format.h>

#include <new>
#include <thread>

#include "core/error.hpp"

namespace daysync::sqlite {
namespace {

constexpr std::chrono::milliseconds lock_poll_interval{10};
constexpr int steps_between_interrupt_checks = 10'000;

int open_flags(Database::Mode mode) {
  const int common = SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
  if (mode == Database::Mode::read) return common | SQLITE_OPEN_READONLY;
  return common | SQLITE_OPEN_READWRITE | (mode == Database::Mode::create ? SQLITE_OPEN_CREATE : 0);
}

int primary_code(int extended_code) {
  return static_cast<int>(static_cast<unsigned>(extended_code) & 0xFFU);
}

ErrorCode error_code_of(int code) {
  switch (code) {
    case SQLITE_BUSY:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_PROTOCOL:
    case SQLITE_INTERRUPT:
      return ErrorCode::unavailable;
    default:
      return ErrorCode::rejected;
  }
}

SharedFault::Kind shared_fault_of(int code) {
  switch (code) {
    case SQLITE_FULL:
      return SharedFault::Kind::full;
    case SQLITE_BUSY:
    case SQLITE_IOERR:
    case SQLITE_NOTADB:
      return SharedFault::Kind::unreachable;
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return SharedFault::Kind::refused;
    default:
      return SharedFault::Kind::none;
  }
}

std::string hint_for(int code) {
  switch (code) {
    case SQLITE_BUSY:
      return "another program is holding a transaction open on it";
    case SQLITE_FULL:
      return "free some space on its disk, or on that of temporary files ($SQLITE_TMPDIR, else /var/tmp)";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return "check the permissions of the file and of its folder, where SQLite keeps a journal";
    default:
      return {};
  }
}

// SQLite takes a null pointer for NULL.
const char* data_of(std::string_view bytes) {
  return bytes.empty() ? "" : bytes.data();
}

}  // namespace

Statement& Statement::bind(int parameter, std::int64_t number) {
  database_->check(sqlite3_bind_int64(handle(), parameter, number));
  return *this;
}

Statement& Statement::bind(int parameter, std::string_view text) {
  database_->check(
      sqlite3_bind_text64(handle(), parameter, data_of(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
  return *this;
}

Statement& Statement::bind(int parameter, std::nullopt_t /*null*/) {
  database_->check(sqlite3_bind_null(handle(), parameter));
  return *this;
}

Statement& Statement::bind(int parameter, Value value) {
  switch (value.kind()) {
    case ValueKind::null:
      return bind(parameter, std::nullopt);
    case ValueKind::integer:
      return bind(parameter, value.number());
    case ValueKind::float64:
      database_->check(sqlite3_bind_double(handle(), parameter, value.real()));
      return *this;
    case ValueKind::text:
      database_->check(sqlite3_bind_text64(handle(), parameter, data_of(value.bytes()), value.bytes().size(),
                                           SQLITE_STATIC, SQLITE_UTF8));
      return *this;
    case ValueKind::binary:
      database_->check(sqlite3_bind_blob64(handle(), parameter, data_of(value.bytes()), value.bytes().size(),
                                           SQLITE_STATIC));
      return *this;
    default:
      throw Error(ErrorCode::internal, "a value has no SQLite storage class");
  }
}

bool Statement::step() {
  const int code = sqlite3_step(handle());
  if (code == SQLITE_ROW) return true;
  reset();
  if (code != SQLITE_DONE) database_->fail();
  return false;
}

std::int64_t Statement::run() {
  // sqlite3_changes64() alone would repeat an earlier count after any other kind of statement.
  const std::int64_t before = sqlite3_total_changes64(database_->handle());
  while (step()) {
  }
  return sqlite3_total_changes64(database_->handle()) == before ? 0 : sqlite3_changes64(database_->handle());
}

void Statement::reset() const {
  sqlite3_reset(handle());  // its code only repeats that of the last step
}

std::string_view Statement::text(int column) const {
  if (is_null(column)) return {};
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle(), column));
  if (text == nullptr && sqlite3_errcode(database_->handle()) == SQLITE_NOMEM) throw std::bad_alloc();
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

Value Statement::value(int column) const {
  sqlite3_value* cell = sqlite3_column_value(handle(), column);
  const auto bytes = [cell](ValueKind kind, const void* data) {
    const auto size = static_cast<std::size_t>(sqlite3_value_bytes(cell));
    if (data == nullptr && (size > 0 || kind == ValueKind::text)) throw std::bad_alloc();
    return Value::of_bytes(kind, {size == 0 ? "" : static_cast<const char*>(data), size});
  };
  switch (sqlite3_value_type(cell)) {
    case SQLITE_INTEGER:
      return Value::of_number(ValueKind::integer, sqlite3_value_int64(cell));
    case SQLITE_FLOAT:
      return Value::of_real(ValueKind::float64, sqlite3_value_double(cell));
    case SQLITE_TEXT:
      return bytes(ValueKind::text, sqlite3_value_text(cell));
    case SQLITE_BLOB:
      return bytes(ValueKind::binary, sqlite3_value_blob(cell));
    default:
      return {};
  }
}

Database::Database(const std::filesystem::path& path, Mode mode, std::chrono::milliseconds patience)
    : path_(path), patience_(patience) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &opened, open_flags(mode), nullptr);
  handle_.reset(opened);
  check(code);
  check(sqlite3_db_config(handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr));
  check(sqlite3_db_config(handle(), SQLITE_DBCONFIG_DQS_DDL, 0, nullptr));
  check(sqlite3_busy_handler(
      handle(),
      [](void* self, int waits) { return static_cast<Database*>(self)->wait_for_lock(waits) ? 1 : 0; },
      this));
  // Unlike sqlite3_interrupt(), this is not lost when it comes between two statements.
  sqlite3_progress_handler(
      handle(), steps_between_interrupt_checks,
      [](void* self) { return static_cast<Database*>(self)->interrupted_ ? 1 : 0; }, this);
}

Statement Database::prepare(std::string_view sql) const {
  const auto first_of = [this](std::string_view& text) {
    sqlite3_stmt* prepared = nullptr;
    const char* begin = data_of(text);
    const char* rest = nullptr;
    check(sqlite3_prepare_v2(handle(), begin, static_cast<int>(text.size()), &prepared, &rest));
    text.remove_prefix(rest - begin);
    return Statement(*this, prepared);
  };
  Statement statement = first_of(sql);
  if (statement.handle() == nullptr || first_of(sql).handle() != nullptr || !sql.empty()) {
    throw Error(ErrorCode::rejected, fmt::format("{}: expected exactly one SQL statement", path_.string()));
  }
  return statement;
}

std::vector<std::string> Database::plan_of(const Statement& statement) const {
  std::vector<std::string> lines;
  if (sqlite3_stmt_isexplain(statement.handle()) != 0) return lines;
  constexpr int detail = 3;
  Statement plan = prepare(fmt::format("EXPLAIN QUERY PLAN {}", sqlite3_sql(statement.handle())));
  while (plan.step()) lines.emplace_back(plan.text(detail));
  return lines;
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::use_durable_wal() {
  // Two connections that switch at once would deadlock, so SQLite fails one without calling the busy handler.
  for (int waits = 0;; ++waits) {
    const int code = sqlite3_exec(handle(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    if (code == SQLITE_OK) break;
    if (primary_code(code) != SQLITE_BUSY || !wait_for_lock(waits)) fail();
  }
  execute("PRAGMA synchronous = FULL");
}

void Database::roll_back() const noexcept {
  if (in_transaction()) sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::fail() const {
  const int code = primary_code(sqlite3_errcode(handle()));
  throw Error(error_code_of(code), fmt::format("{}: {}", path_.string(), sqlite3_errmsg(handle())),
              hint_for(code), {shared_fault_of(code), path_.string()});
}

bool Database::wait_for_lock(int earlier_waits) const {
  if (interrupted_ || earlier_waits * lock_poll_interval >= patience_) return false;
  std::this_thread::sleep_for(lock_poll_interval);
  return true;
}

bool is_missing(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::status(path, error).type() == std::filesystem::file_type::not_found;
}

}  // namespace daysync::sqlite
