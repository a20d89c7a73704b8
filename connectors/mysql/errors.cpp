#include "connectors/mysql/errors.hpp"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>
#include <string>

namespace daysync::mysql {
namespace {

// MySQL's own numbers, which MariaDB's header lacks or gives another name.
constexpr unsigned mysql_query_timeout = 3024;
constexpr unsigned mysql_server_offline = 3032;
constexpr unsigned mysql_insecure_transport = 3159;
constexpr unsigned mysql_session_killed = 3169;
constexpr unsigned mysql_idle_timeout = 4031;

struct Verdict {
  ErrorCode code;
  std::string_view hint;
  SharedFault::Kind shared = SharedFault::Kind::none;
};

// The library has one number for every TLS failure, whether of trust or of the network.
Verdict judge_tls(std::string_view message) {
  constexpr std::array<std::string_view, 6> cuts{"unexpected eof", "reset by peer", "Broken pipe",
                                                 "timed out",      "(0)",           "(11)"};
  if (std::ranges::any_of(cuts, [&](auto cut) { return message.find(cut) != std::string_view::npos; })) {
    return {ErrorCode::unavailable, "the connection was cut; see the server's error log",
            SharedFault::Kind::unreachable};
  }
  return {ErrorCode::rejected, "check the connection's tls and tls_ca against the server's TLS settings"};
}

Verdict judge(unsigned number, std::string_view message) {
  switch (number) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_IPSOCK_ERROR:
    case CR_SOCKET_CREATE_ERROR:
      return {ErrorCode::unavailable, "check that the server is running, and the address in the url"};
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_MALFORMED_PACKET:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_NET_PACKETS_OUT_OF_ORDER:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_SERVER_SHUTDOWN:
    case ER_NEW_ABORTING_CONNECTION:
    case mysql_server_offline:
    case mysql_idle_timeout:
      return {ErrorCode::unavailable, "the connection was cut; see the server's error log",
              SharedFault::Kind::unreachable};
    case ER_QUERY_INTERRUPTED:
    case ER_CONNECTION_KILLED:
    case ER_FILSORT_ABORT:
    case ER_STATEMENT_TIMEOUT:
    case mysql_query_timeout:
    case mysql_session_killed:
      return {ErrorCode::unavailable, "something on the server stops long queries; exempt this user from it"};
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_MAX_PREPARED_STMT_COUNT_REACHED:
    case ER_CANT_CREATE_THREAD:
      return {ErrorCode::unavailable, "lower the connection's max_runs, or raise the server's limit"};
    case ER_DISK_FULL:
      return {ErrorCode::unavailable, "", SharedFault::Kind::full};
    case ER_TABLE_DEF_CHANGED:
    case ER_NEED_REPREPARE:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_ERROR_ON_WRITE:
    case ER_RECORD_FILE_FULL:
    case ER_OUTOFMEMORY:
    case ER_OUT_OF_RESOURCES:
    case ER_UNKNOWN_COM_ERROR:  // a cluster's node that is not ready
    case CR_OUT_OF_MEMORY:
      return {ErrorCode::unavailable, ""};
    case CR_SSL_CONNECTION_ERROR:
      return judge_tls(message);
    case mysql_insecure_transport:
      return {ErrorCode::rejected, "set the connection's tls to require or verify"};
    case CR_PLUGIN_NOT_ALLOWED:
      return {
          ErrorCode::rejected,
          "this account's login sends the password as it is; set the connection's tls to require or verify"};
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
      return {ErrorCode::rejected, "check the user in the url, and password_env or password_file"};
    case ER_HOST_NOT_PRIVILEGED:
    case ER_HOST_IS_BLOCKED:
      return {ErrorCode::rejected, "allow this machine to connect, on the server or in its allow list"};
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return {ErrorCode::rejected, "check the name, and grant SELECT on it to this user"};
    case ER_BAD_DB_ERROR:
    case ER_NO_DB_ERROR:
      return {ErrorCode::rejected, "name the database in the url, as in mysql://user@host/shop"};
    case ER_NO_SUCH_TABLE:
      return {ErrorCode::rejected, "check the table's name; on most servers its case matters"};
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
      return {ErrorCode::rejected, "a source is only read"};
    default:
      return {ErrorCode::rejected, ""};
  }
}

}  // namespace

Error error_for(std::string_view connection, unsigned number, std::string_view message) {
  const Verdict verdict = judge(number, message);
  return {verdict.code,
          fmt::format("{}: {} (error {})", connection, message, number),
          std::string(verdict.hint),
          {verdict.shared, std::string(connection)}};
}

}  // namespace daysync::mysql
