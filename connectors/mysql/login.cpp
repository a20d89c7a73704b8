#include "connectors/mysql/login.hpp"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql/plugin_auth.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/x509.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "connectors/mysql/errors.hpp"

namespace daysync::mysql {
namespace {

constexpr unsigned default_port = 3306;
constexpr const char* tls_required = "daysync_tls_required";
constexpr const char* tls_preferred = "daysync_tls_preferred";
constexpr const char* logins_that_hide_the_password =
    "daysync_tls_preferred,mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec";

bool offers_tls(const MYSQL& handle) {
  return (handle.server_capabilities & CLIENT_SSL) != 0;
}

// When a server offers no TLS, libmariadb logs in without it and yet takes the connection for encrypted, so
// it sends caching_sha2_password's secret in the clear. The first login method is the only code of ours that
// can run between the greeting and the reply. These two send no secret, so the server answers by naming the
// account's real method, and the library goes on with that.
int prefer_tls(MYSQL_PLUGIN_VIO* channel, MYSQL* handle) {
  if (!offers_tls(*handle)) handle->options.use_ssl = 0;
  unsigned char* answer = nullptr;
  return channel->read_packet(channel, &answer) < 0 ? CR_ERROR : CR_OK_HANDSHAKE_COMPLETE;
}

// Not CR_SSL_CONNECTION_ERROR, whose message the library would format with an argument that nobody gave.
int require_tls(MYSQL_PLUGIN_VIO* channel, MYSQL* handle) {
  return offers_tls(*handle) ? prefer_tls(channel, handle) : CR_ERROR;
}

// As in <mysql/client_plugin.h>, which needs a header that distributions do not install.
struct LoginPlugin {
  st_mysql_client_plugin header;
  int (*authenticate)(MYSQL_PLUGIN_VIO*, MYSQL*);
};

constexpr st_mysql_client_plugin login_plugin_header(const char* name) {
  return {.type = 2, .interface_version = 0x0100, .name = name};
}

bool start_library() {
  static std::array plugins{LoginPlugin{login_plugin_header(tls_preferred), prefer_tls},
                            LoginPlugin{login_plugin_header(tls_required), require_tls}};
  if (mysql_library_init(0, nullptr, nullptr) != 0) return false;
  const Handle handle(mysql_init(nullptr), mysql_close);
  return handle && std::ranges::all_of(plugins, [&](LoginPlugin& plugin) {
           return mysql_client_register_plugin(handle.get(), &plugin.header) != nullptr;
         });
}

void set_option(MYSQL* handle, mysql_option option, const void* value) {
  if (mysql_options(handle, option, value) != 0) {
    throw Error(ErrorCode::internal,
                fmt::format("libmariadb refused its option {}", static_cast<int>(option)));
  }
}

void set_flag(MYSQL* handle, mysql_option option, bool on) {
  const my_bool value = on ? 1 : 0;
  set_option(handle, option, &value);
}

void set_number(MYSQL* handle, mysql_option option, unsigned value) {
  set_option(handle, option, &value);
}

void set_tls(MYSQL* handle, const Endpoint& endpoint, bool local) {
  const bool required = endpoint.tls >= Tls::require;
  const bool wanted = required || (endpoint.tls == Tls::prefer && !local);
  set_flag(handle, MYSQL_OPT_SSL_ENFORCE, wanted);
  set_flag(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, endpoint.tls == Tls::verify);
  if (wanted) set_option(handle, MYSQL_DEFAULT_AUTH, required ? tls_required : tls_preferred);
  if (!required && !local) set_option(handle, MARIADB_OPT_RESTRICTED_AUTH, logins_that_hide_the_password);
  if (endpoint.tls >= Tls::verify_ca && !endpoint.tls_ca.empty()) {
    set_option(handle, MYSQL_OPT_SSL_CA, endpoint.tls_ca.c_str());
  } else if (endpoint.tls == Tls::verify_ca) {
    // The library checks a chain alone only against authorities that it is given.
    set_option(handle, MYSQL_OPT_SSL_CAPATH, X509_get_default_cert_dir());
  }
}

// A server that vanishes is noticed in two minutes, where the kernel would take two hours.
void keep_alive(MYSQL* handle, const Endpoint& endpoint) {
  constexpr std::array<std::array<int, 3>, 4> settings{{{SOL_SOCKET, SO_KEEPALIVE, 1},
                                                        {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                                                        {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                                        {IPPROTO_TCP, TCP_KEEPCNT, 6}}};
  for (const auto& [level, name, value] : settings) {
    if (setsockopt(mysql_get_socket(handle), level, name, &value, sizeof value) != 0) {
      throw Error(ErrorCode::unavailable, fmt::format("{}: cannot turn on TCP keepalive: {}", endpoint.name,
                                                      std::generic_category().message(errno)));
    }
  }
}

Error login_error(MYSQL* handle, const Endpoint& endpoint) {
  const unsigned number = mysql_errno(handle);
  if (endpoint.tls >= Tls::require && handle->server_capabilities != 0 && !offers_tls(*handle)) {
    return {ErrorCode::rejected, endpoint.name + ": the server offers no TLS, so the login was not sent",
            "turn TLS on at the server, or set the connection's tls to prefer"};
  }
  return error_for(endpoint.name, number, mysql_error(handle));
}

}  // namespace

Handle log_in(const Endpoint& endpoint, std::chrono::seconds timeout) {
  static const bool started = start_library();
  Handle handle(started ? mysql_init(nullptr) : nullptr, mysql_close);
  if (!handle) throw Error(ErrorCode::internal, endpoint.name + ": cannot start libmariadb");

  const auto socket = endpoint.options.find("socket");
  const bool local = socket != endpoint.options.end();
  // Left alone, the library takes "localhost" for its default socket, whatever the port.
  set_number(handle.get(), MYSQL_OPT_PROTOCOL, local ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP);
  set_number(handle.get(), MYSQL_OPT_CONNECT_TIMEOUT, static_cast<unsigned>(timeout.count()));
  set_number(handle.get(), MYSQL_OPT_LOCAL_INFILE, 0);
  set_flag(handle.get(), MYSQL_OPT_RECONNECT, false);
  set_option(handle.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_tls(handle.get(), endpoint, local);

  // An empty password, unlike none, keeps the library from reading $MYSQL_PWD.
  if (mysql_real_connect(handle.get(), local || endpoint.host.empty() ? "localhost" : endpoint.host.c_str(),
                         endpoint.user.c_str(), endpoint.password ? endpoint.password->c_str() : "",
                         endpoint.database.empty() ? nullptr : endpoint.database.c_str(),
                         endpoint.port.value_or(default_port), local ? socket->second.c_str() : nullptr,
                         0) == nullptr) {
    throw login_error(handle.get(), endpoint);
  }
  if (!local) keep_alive(handle.get(), endpoint);
  return handle;
}

}  // namespace daysync::mysql
