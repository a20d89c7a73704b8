#include "site.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

namespace daysync::testing {

const std::vector<EngineTraits>& engines_under_test() {
  static const std::vector<EngineTraits> engines{
      {.engine = Engine::mysql,
       .time_type = "datetime",
       .widen_qty = "alter table item modify qty bigint;",
       .session_of_port = "select id from information_schema.processlist where host = '127.0.0.1:{}'",
       .busy_session_of_port = "select id from information_schema.processlist where host = '127.0.0.1:{}' "
                               "and command <> 'Sleep'",
       .kill_query = "kill query {}",
       .kill_session = "kill connection {}",
       .network_sessions =
           "select id from information_schema.processlist where db = database() and host like '127.%'"},
      {.engine = Engine::postgresql,
       .time_type = "timestamp",
       .widen_qty = "alter table item alter qty type bigint;",
       .session_of_port = "select pid from pg_stat_activity where client_port = {}",
       .busy_session_of_port = "select pid from pg_stat_activity where client_port = {} and state = 'active'",
       .kill_query = "select pg_cancel_backend({})",
       .kill_session = "select pg_terminate_backend({})",
       .network_sessions =
           "select pid from pg_stat_activity where datname = current_database() and client_port > 0",
       .connect = postgresql_client,
       .prepare = "drop schema public cascade; create schema public",
       .begin_snapshot = "begin isolation level repeatable read; select 1",
       .list_tables = "select relname from pg_class where relkind in ('r', 'p') and not relispartition and "
                      "relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema')",
       .list_columns = "select attname from pg_attribute where attrelid = to_regclass('t')",
       .locks = {"begin; select count(*) from t", "begin; lock table t in share mode"},
       .waiting_sessions = "select pid from pg_stat_activity where datname = current_database() and "
                           "client_port > 0 and wait_event_type = 'Lock'"},
      {.engine = Engine::sqlite,
       .time_type = "datetime",
       .connect = sqlite_client,
       .prepare = "pragma page_size = 32768; pragma journal_mode = wal",
       .begin_snapshot = "begin; select count(*) from sqlite_master",
       .list_tables = "select name from sqlite_master where type = 'table' and name <> 'sqlite_sequence'",
       .list_columns = "select name from pragma_table_info('t')",
       .locks = {"begin immediate"}}};
  return engines;
}

Site::Site(Engine engine, const OwnServer* server)
    : traits_(*std::ranges::find(engines_under_test(), engine, &EngineTraits::engine)), server_(server) {
  if (server == nullptr) {
    database_.emplace(engine);
  } else {
    database_.emplace(*server);
  }
}

void Site::clear() {
  if (is_file()) {
    disk_.reset();
    database_.emplace(traits_.engine);
    if (SmallDisk::allowed()) disk_.emplace(database().endpoint().path.parent_path());
  } else if (SmallDisk::allowed() && server_ != nullptr && !disk_) {
    const auto folder = server_->server().socket / "small";
    disk_.emplace(folder);
    database().execute(
        fmt::format("create tablespace small location '{}'; alter database {} set "
                    "default_tablespace = small",
                    folder.string(), database().name()));
  }
  database().execute(traits_.prepare);
}

bool Site::kill_query(std::uint16_t port) const {
  return kill(traits_.kill_query, find_session(traits_.busy_session_of_port, port));
}

bool Site::kill_session(std::uint16_t port) const {
  return kill(traits_.kill_session, find_session(traits_.session_of_port, port));
}

// As the server's own user, who needs no privilege for it.
bool Site::forbid_file_writes(std::uint16_t port) const {
  const TextCell process = find_session(traits_.session_of_port, port);
  struct stat owner{};
  if (!process || stat(("/proc/" + *process).c_str(), &owner) != 0) return false;
  output_of(
      {.argv = {"setpriv", fmt::format("--reuid={}", owner.st_uid), fmt::format("--regid={}", owner.st_gid),
                "--keep-groups", "prlimit", "--pid", *process, "--fsize=0", "--core=0"}});
  return true;
}

TextCell Site::find_session(const std::string& select, std::uint16_t port) const {
  const TextRows found = database().query(fmt::format(fmt::runtime(select), port));
  return found.empty() ? std::nullopt : found[0][0];
}

bool Site::kill(const std::string& statement, const TextCell& session) const {
  if (session) database().execute(fmt::format(fmt::runtime(statement), *session));
  return session.has_value();
}

}  // namespace daysync::testing
