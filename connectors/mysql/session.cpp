#include "connectors/mysql/session.hpp"

#include <errmsg.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <mysqld_error.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "connectors/mysql/errors.hpp"
#include "core/engine/hang_up.hpp"

namespace daysync::mysql {
namespace {

using namespace std::chrono_literals;

constexpr auto login_timeout = 20s;
constexpr auto kill_timeout = 1800ms;
constexpr std::string_view which_server = "select concat(@@hostname, ':', @@port, ':', @@server_id)";

std::optional<TextRows> try_query(MYSQL* handle, std::string_view sql) {
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) return std::nullopt;
  TextRows rows;
  if (mysql_field_count(handle) == 0) return rows;
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(handle),
                                                                        mysql_free_result);
  if (!result) return std::nullopt;
  while (MYSQL_ROW cells = mysql_fetch_row(result.get())) {
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    auto& row = rows.emplace_back();
    for (unsigned i = 0; i < mysql_num_fields(result.get()); ++i) {
      row.emplace_back(cells[i] != nullptr ? cells[i] : "", lengths[i]);
    }
  }
  return rows;
}

std::string offset_text(std::chrono::minutes offset) {
  const auto minutes = std::chrono::abs(offset).count();
  return fmt::format("{}{:02}:{:02}", offset < 0min ? '-' : '+', minutes / 60, minutes % 60);
}

// Behind a load balancer a second login may reach another server, where the number is someone else's.
void kill_session(const Endpoint& endpoint, const std::string& server, unsigned long id) {
  const Handle handle = log_in(endpoint, std::chrono::ceil<std::chrono::seconds>(kill_timeout));
  if (try_query(handle.get(), which_server) == TextRows{{server}}) {
    try_query(handle.get(), fmt::format("kill {}", id));
  }
}

}  // namespace

Session::Session(Endpoint endpoint, const SessionTime& time, const SqlLog& log)
    : endpoint_(std::move(endpoint)),
      handle_(log_in(endpoint_, login_timeout)),
      id_(mysql_thread_id(handle_.get())) {
  undo_server_defaults();
  set_time_zone(time, log);
  server_ = query(which_server).at(0).at(0);
  query("set session transaction isolation level repeatable read, read only");
  take_snapshot();
  socket_ = fcntl(mysql_get_socket(handle_.get()), F_DUPFD_CLOEXEC, 0);
  if (socket_ < 0) {
    throw Error(ErrorCode::unavailable, name() + ": " + std::generic_category().message(errno));
  }
}

Session::~Session() {
  close(socket_);
}

void Session::undo_server_defaults() {
  query("set names utf8mb4");
  // Converting a result, the server writes '?' for what does not convert and tells nobody; so it converts
  // none. Of its sql_mode only the meaning of || is kept, which users' own SQL may rely on. A warehouse may
  // keep the reader waiting for as long as the node's timeout allows.
  query(
      "set session character_set_results = null, "
      "sql_mode = if(find_in_set('PIPES_AS_CONCAT', @@sql_mode), 'ALLOW_INVALID_DATES,PIPES_AS_CONCAT', "
      "'ALLOW_INVALID_DATES'), "
      "sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_auto_is_null = 0, "
      "group_concat_max_len = 1073741824, net_write_timeout = 2147483, wait_timeout = 2147483");
  const std::vector<std::string_view> limits =
      is_mariadb() ? std::vector<std::string_view>{"max_statement_time", "idle_transaction_timeout",
                                                   "idle_readonly_transaction_timeout"}
                   : std::vector<std::string_view>{"max_execution_time"};
  for (const std::string_view limit : limits) {
    // A server too old to know a limit does not impose it.
    if (!try_query(handle_.get(), fmt::format("set session {} = 0", limit)) &&
        mysql_errno(handle_.get()) != ER_UNKNOWN_SYSTEM_VARIABLE) {
      throw last_error();
    }
  }
}

// A fixed offset, since named zones are often not loaded, and show two instants alike when clocks go back.
void Session::set_time_zone(const SessionTime& time, const SqlLog& log) {
  const auto wanted = std::chrono::duration_cast<std::chrono::minutes>(time.zone.offset_at(time.at));
  const auto nearest_that_all_take = std::clamp<std::chrono::minutes>(wanted, -12h - 59min, 13h);
  for (const auto offset : {wanted, nearest_that_all_take}) {
    const std::string sql = fmt::format("set time_zone = '{}'", offset_text(offset));
    if (try_query(handle_.get(), sql)) {
      offset_ = offset;
      if (log) log(offset == wanted ? sql : sql + " -- the server refuses " + offset_text(wanted));
      return;
    }
    if (mysql_errno(handle_.get()) != ER_UNKNOWN_TIME_ZONE) break;
  }
  throw last_error();
}

TextRows Session::query(std::string_view sql) {
  throw_if_interrupted();
  auto rows = try_query(handle_.get(), sql);
  if (!rows) throw last_error();
  throw_if_interrupted();
  return std::move(*rows);
}

Statement Session::prepare(std::string_view select) {
  throw_if_interrupted();
  Statement statement(mysql_stmt_init(handle_.get()), mysql_stmt_close);
  if (!statement || mysql_stmt_prepare(statement.get(), select.data(), select.size()) != 0) {
    throw last_error(statement.get());
  }
  if (mysql_stmt_param_count(statement.get()) != 0) {
    throw Error(ErrorCode::rejected, name() + ": the query has a ? outside quotes",
                "write a value there, or a parameter such as ${bizdate}");
  }
  if (fields_of(statement).empty()) {
    throw Error(ErrorCode::rejected, name() + ": the statement returns no rows", "a source is only read");
  }
  return statement;
}

Error Session::last_error(MYSQL_STMT* statement) const {
  if (interrupted_) return {ErrorCode::unavailable, name() + ": the query was interrupted"};
  // A fetch that fails leaves its reason on the connection alone.
  if (statement != nullptr && mysql_stmt_errno(statement) != 0) {
    return error_for(name(), mysql_stmt_errno(statement), mysql_stmt_error(statement));
  }
  if (mysql_errno(handle_.get()) == 0) return error_for(name(), CR_SERVER_LOST, "the result ended early");
  return error_for(name(), mysql_errno(handle_.get()), mysql_error(handle_.get()));
}

void Session::throw_if_interrupted() const {
  if (interrupted_) throw last_error();
}

void Session::hang_up() const noexcept {
  hang_up_socket(socket_);
}

void Session::interrupt() noexcept {
  if (interrupted_.exchange(true)) return;
  try {
    // On a thread of its own, since nothing bounds a name look-up or a stalled server.
    std::packaged_task<void()> task(
        [endpoint = endpoint_, server = server_, id = id_] { kill_session(endpoint, server, id); });
    const auto done = task.get_future();
    std::thread killer(std::move(task));
    if (done.wait_for(kill_timeout) == std::future_status::ready) {
      killer.join();
    } else {
      killer.detach();
    }
    hang_up();
  } catch (const std::exception&) {
    hang_up();  // the server stops the query when it next writes
  }
}

}  // namespace daysync::mysql
