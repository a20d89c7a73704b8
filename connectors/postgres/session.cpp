#include "connectors/postgres/session.hpp"

#include <fmt/format.h>

#include <array>
#include <future>
#include <thread>

#include "connectors/postgres/errors.hpp"
#include "connectors/postgres/names.hpp"
#include "core/engine/hang_up.hpp"

namespace daysync::postgres {
namespace {

// Skips the settings that the server is too old to have. A SQL_ASCII database is read as it is, so that bytes
// which are not UTF-8 are reported with their row's key. lc_monetary stays: it is what a money value means.
constexpr const char* pin_settings = R"(
SELECT set_config(name, value, false) FROM (VALUES
  ('client_encoding', CASE current_setting('server_encoding') WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END),
  ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
  ('standard_conforming_strings', 'on'), ('array_nulls', 'on'), ('xmloption', 'content'),
  ('transform_null_equals', 'off'), ('quote_all_identifiers', 'off'), ('gin_fuzzy_search_limit', '0'),
  ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
  ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'), ('exit_on_error', 'off'),
  ('default_transaction_isolation', 'read committed'), ('row_security', 'off'), ('client_min_messages', 'notice'),
  ('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'off' THEN 'on'
                         ELSE current_setting('synchronous_commit') END),
  ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '6')
) AS wanted (name, value) WHERE current_setting(name, true) IS NOT NULL)";

constexpr const char* client_check = "client_connection_check_interval";

// POSIX counts hours west of Greenwich.
std::string posix_zone(std::chrono::seconds offset) {
  const std::chrono::hh_mm_ss clock(offset);
  return fmt::format("<{0}{2:02}{3:02}>{1}{2:02}:{3:02}:{4:02}", clock.is_negative() ? '-' : '+',
                     clock.is_negative() ? '+' : '-', clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
}

bool succeeded(const PGresult* result) {
  const ExecStatusType status = PQresultStatus(result);
  return status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE;
}

}  // namespace

std::string Result::text(int row, int column) const {
  const char* value = PQgetvalue(get(), row, column);
  if (value == nullptr) throw Error(ErrorCode::internal, "PostgreSQL returned fewer values than it must");
  return value;
}

std::vector<std::string> Result::first_column() const {
  std::vector<std::string> values;
  values.reserve(size());
  for (int row = 0; row < size(); ++row) values.push_back(text(row));
  return values;
}

std::int64_t Result::changed_rows() const {
  const char* count = PQcmdTuples(result_.get());
  const bool only_read =
      PQresultStatus(get()) == PGRES_TUPLES_OK && (tag().starts_with("SELECT") || tag().starts_with("FETCH"));
  return *count == '\0' || only_read ? 0 : std::stoll(count);
}

Session::Session(const Endpoint& endpoint, const SessionTime& time, SqlLog log)
    : name_(endpoint.name),
      time_(time),
      log_(std::move(log)),
      connection_(log_in(endpoint, receive_notice, this)),
      cancel_(PQgetCancel(connection_.get()), PQfreeCancel) {
  set_up();
}

void Session::set_up() {
  run(pin_settings);
  apply_time_zone();
  // The server then stops the statement of a killed run, and frees its locks. Not every platform can.
  constexpr int first_version_with_check = 140'000;
  checks_client_ = server_version() >= first_version_with_check && try_setting(client_check, "1000");
}

bool Session::release() noexcept {
  if (in_transaction()) return false;
  // DISCARD ALL, but for the prepared statements.
  clean_up(
      "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; UNLISTEN *; "
      "SELECT pg_catalog.pg_advisory_unlock_all(); DISCARD TEMP; DISCARD SEQUENCES");
  return !cut_;
}

void Session::renew(const SessionTime& time) {
  time_ = time;
  prepares_ = true;
  set_up();
}

void Session::receive_notice(void* session, const PGresult* notice) noexcept {
  auto& self = *static_cast<Session*>(session);
  const char* severity = PQresultErrorField(notice, PG_DIAG_SEVERITY);
  const char* message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
  if (severity == nullptr || message == nullptr) return;
  try {
    if (sqlstate_of(notice) == "42622") self.name_was_cut_ = true;
    self.log(fmt::format("-- {}: {}", severity, message));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing may be thrown through libpq
  }
}

bool Session::try_setting(const std::string& name, const std::string& value) {
  try {
    run("SELECT set_config($1, $2, false)", {name, value});
    return true;
  } catch (const Error&) {
    if (last_sqlstate_ != "22023") throw;
    return false;
  }
}

// The server may lack the name, or have other rules for it.
void Session::apply_time_zone() {
  const std::chrono::seconds offset = time_.zone.offset_at(time_.at);
  time_zone_ = time_.zone.name();
  if (!time_zone_.starts_with('/') && try_setting("TimeZone", time_zone_)) {
    const Result agrees = run("SELECT extract(timezone FROM $1::timestamptz) = $2",
                              {Zone().wall_clock(time_.at) + "+00", std::to_string(offset.count())});
    if (agrees.flag()) return;
  }
  time_zone_ = posix_zone(offset);
  run("SELECT set_config('TimeZone', $1, false)", {time_zone_});
}

void Session::restore_settings() {
  for (const char* statement : {"SET SESSION AUTHORIZATION DEFAULT", "RESET ROLE", "RESET ALL", pin_settings})
    run(statement);
  run("SELECT set_config('TimeZone', $1, false)", {time_zone_});
  if (checks_client_) try_setting(client_check, "1000");
}

void Session::log(std::string_view text) const {
  if (log_) log_(text);
}

void Session::make_ready(const std::string& statement) {
  if (copy_ == Copy::out) throw error(ErrorCode::internal, "a statement was sent while rows were being read");
  if (statement.contains('\0')) throw error(ErrorCode::rejected, "the SQL has a NUL character in it");
  end_copy_in();
  last_sqlstate_.clear();
}

void Session::fail(const PGresult* result) {
  copy_ = Copy::none;
  last_sqlstate_ = sqlstate_of(result);
  throw statement_error(name_, connection_.get(), result);
}

Result Session::checked(Result result) {
  if (!succeeded(result.get())) fail(result.get());
  return result;
}

// Reads a statement's results to their end, and keeps the first failure or else the last.
Result Session::last_result() {
  Result kept(PQgetResult(connection_.get()));
  const auto copies = [](const Result& result) {
    return PQresultStatus(result.get()) == PGRES_COPY_IN || PQresultStatus(result.get()) == PGRES_COPY_OUT;
  };
  while (!copies(kept)) {
    Result next(PQgetResult(connection_.get()));
    if (next.get() == nullptr) break;
    if (succeeded(kept.get()))
      kept = std::move(next);
    else if (copies(next))
      break;
  }
  return checked(std::move(kept));
}

Result Session::run(const std::string& statement, const std::vector<std::string>& parameters) {
  make_ready(statement);
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  const int count = static_cast<int>(values.size());
  const char* name = count > 0 ? prepared_name(statement) : nullptr;
  const int sent = name != nullptr ? PQsendQueryPrepared(connection_.get(), name, count, values.data(),
                                                         nullptr, nullptr, 0)
                                   : PQsendQueryParams(connection_.get(), statement.c_str(), count, nullptr,
                                                       values.data(), nullptr, nullptr, 0);
  if (sent == 0) fail(nullptr);
  return last_result();
}

// Planning the catalogue queries costs more than running them, and a renewed session repeats them all.
const char* Session::prepared_name(const std::string& statement) {
  constexpr std::size_t most_prepared = 100;
  if (const auto found = prepared_.find(statement); found != prepared_.end()) return found->second.c_str();
  if (!prepares_ || prepared_.size() == most_prepared) return nullptr;
  const std::string name = fmt::format("daysync_{}", prepared_.size());
  checked(Result(PQprepare(connection_.get(), name.c_str(), statement.c_str(), 0, nullptr)));
  return prepared_.emplace(statement, name).first->second.c_str();
}

std::int64_t Session::execute(const std::string& statement) {
  make_ready(statement);
  log(statement);
  if (PQsendQueryParams(connection_.get(), statement.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) ==
          0 ||
      PQsetSingleRowMode(connection_.get()) == 0) {
    fail(nullptr);
  }
  const Result result = last_result();
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
    copy_ = status == PGRES_COPY_IN ? Copy::in : Copy::out;
    throw error(ErrorCode::rejected, "a statement cannot COPY from STDIN or to STDOUT",
                "use INSERT, or a node that copies");
  }
  return result.changed_rows();
}

Result Session::describe(const std::string& select) {
  make_ready(select);
  name_was_cut_ = false;
  checked(Result(PQprepare(connection_.get(), "", select.c_str(), 0, nullptr)));
  Result columns = checked(Result(PQdescribePrepared(connection_.get(), "")));
  constexpr std::size_t longest_character = 4;
  for (int i = 0; name_was_cut_ && i < columns.width(); ++i) {
    const std::string_view name = PQfname(columns.get(), i);
    if (name.size() + longest_character > longest_name) {
      throw error(ErrorCode::schema,
                  fmt::format("the name that begins \"{}\" is longer than {} bytes", name, longest_name),
                  "give the column a shorter name");
    }
  }
  return columns;
}

void Session::begin_copy_in(const std::string& statement, std::string_view trailer) {
  run(statement);
  trailer_ = trailer;
  copy_ = Copy::in;
}

void Session::put(std::string_view data) {
  // libpq keeps a copy of each piece, and the server takes no message of over 1 GB.
  constexpr std::size_t largest_piece = std::size_t{1} << 20U;
  while (!data.empty()) {
    const std::size_t size = std::min(data.size(), largest_piece);
    if (PQputCopyData(connection_.get(), data.data(), static_cast<int>(size)) != 1) fail(nullptr);
    data.remove_prefix(size);
  }
}

void Session::end_copy_in() {
  if (copy_ != Copy::in) return;
  put(trailer_);
  copy_ = Copy::none;
  if (PQputCopyEnd(connection_.get(), nullptr) != 1) fail(nullptr);
  last_result();
}

void Session::begin_copy_out(const std::string& statement) {
  run(statement);
  copy_ = Copy::out;
}

std::optional<std::string_view> Session::get() {
  char* row = nullptr;
  const int size = PQgetCopyData(connection_.get(), &row, 0);
  row_.reset(row);
  if (size >= 0) return std::string_view(row, size);
  if (size != -1) fail(nullptr);
  copy_ = Copy::none;
  last_result();
  return std::nullopt;
}

void Session::clean_up(const char* statements) noexcept {
  const bool reading = copy_ == Copy::out;
  copy_ = Copy::none;
  // PQexec fails an open COPY FROM by itself, but would read a COPY TO to its end.
  if (reading || cut_ || !succeeded(Result(PQexec(connection_.get(), statements)).get())) {
    cut_ = true;
    hang_up_socket(PQsocket(connection_.get()));
  }
}

// PQcancel has no timeout, so a thread that can be left behind calls it.
void Session::interrupt() noexcept {
  try {
    std::packaged_task<void()> task([cancel = cancel_] {
      std::array<char, 256> reason{};
      static_cast<void>(PQcancel(cancel.get(), reason.data(),
                                 static_cast<int>(reason.size())));  // nothing else can be tried
    });
    const std::future<void> done = task.get_future();
    std::thread(std::move(task)).detach();
    done.wait_for(std::chrono::milliseconds(1500));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the statement ends with the connection
  }
}

Error Session::error(ErrorCode code, std::string_view message, std::string hint) const {
  return {code, fmt::format("{}: {}", name_, message), std::move(hint)};
}

std::string array_text(const std::vector<std::string>& items) {
  std::string text = "{";
  for (const std::string& item : items) {
    text += text.size() == 1 ? "\"" : ",\"";
    for (const char c : item) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
    text += '"';
  }
  return text + "}";
}

}  // namespace daysync::postgres
