#include "daemon/import/addresses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/config/url.hpp"
#include "core/text.hpp"
#include "daemon/import/placeholders.hpp"

namespace daysync::datax {
namespace {

// In lower case. They tune the JDBC driver, or ask for what daysync does anyway.
constexpr std::string_view idle_jdbc_options =
    "useunicode characterencoding charactersetresults charset autoreconnect failoverreadonly maxreconnects "
    "rewritebatchedstatements rewritebatchedinserts allowmultiqueries allowpublickeyretrieval usecursorfetch "
    "useserverprepstmts cacheprepstmts defaultfetchsize defaultrowfetchsize connecttimeout sockettimeout "
    "logintimeout tcpkeepalive usecompression tinyint1isbit yearisdatetype zerodatetimebehavior stringtype "
    "applicationname nettimeoutforstreamingresults uselegacydatetimecode usejdbccomplianttimezoneshift";

Address without_password(const ConnectionUrl& url, std::string name) {
  const std::string text = url_without_password(url);
  return {.name = std::move(name),
          .connector = url.connector,
          .url = text,
          .has_password = url.endpoint.password && url.connector->address == Connector::Address::server,
          .identity = text};
}

// Turns a JDBC URL into one of ours. The value itself is never shown, since it may hold a password.
class JdbcUrl {
 public:
  JdbcUrl(const JobValue& value, const Connector& connector, JobContext& job)
      : value_(value), connector_(connector), job_(job) {}

  // Throws Error.
  ConnectionUrl read() {
    const std::string text = value_.text();
    const auto question = std::min(text.find('?'), text.size());
    std::string location = text.substr(0, question);
    if (has_placeholder(location))
      refuse_setting("it has a placeholder, to which --param can give a value", "");
    if (!lowercase(location).starts_with("jdbc:")) refuse_setting("it does not begin with jdbc:", "");
    location.erase(0, location.find(':', 5) + 1);
    if (connector_.address == Connector::Address::server) {
      // With no option set apart, the text could be the head of a password that has a ? in it.
      if (text.find('@', question) < text.find('=', question))
        refuse_setting("its password has no clear end", "");
      location = first_server(location);
    }
    for (std::size_t at = question + 1; at < text.size();) {
      const auto end = std::min(text.find('&', at), text.size());
      read_option(std::string_view(text).substr(at, end - at));
      at = end + 1;
    }
    ConnectionUrl url = parse_url(connector_.schemes.front() + ":" + location + carried_,
                                  job_.settings.connectors, std::filesystem::current_path());
    url.tls = tls();
    if (has_password_) url.endpoint.password = "";
    return url;
  }

 private:
  std::string first_server(std::string location) {
    const auto slashes = location.find("//");
    if (slashes == std::string::npos) return "//localhost/" + location;
    location.erase(0, slashes);  // with any "loadbalance:" or "replication:"
    const auto login = location.rfind('@');
    const auto hosts = login == std::string::npos ? 2 : login;
    const auto end = std::min(location.find('/', hosts), location.size());
    if (const auto comma = location.find(',', hosts); comma < end) {
      job_.note(value_, "only the URL's first host is used: a connection has no failover");
      location.erase(comma, end - comma);
    }
    if (location.find(';', hosts) != std::string::npos) refuse_setting("its options do not follow a ?", "");
    return location;
  }

  void carry(std::string_view name, std::string_view value) {
    if (has_placeholder(value)) refuse_setting("it has a placeholder, to which --param can give a value", "");
    carried_ += fmt::format("{}{}={}", carried_.empty() ? '?' : '&', name, value);
  }

  void read_option(std::string_view option) {
    if (option.starts_with("amp;")) option.remove_prefix(4);
    const auto equals = std::min(option.find('='), option.size());
    const std::string name = lowercase(trimmed(option.substr(0, equals)));
    const auto value = trimmed(option.substr(std::min(equals + 1, option.size())));
    if (name.empty() || among(name, idle_jdbc_options)) return;
    if (name == "password") {
      has_password_ = true;
    } else if (among(name, "user sslrootcert sslcert sslkey options")) {
      carry(name, value);
    } else if (name == "currentschema") {
      carry("options", fmt::format("-csearch_path={}", value));
    } else if (among(name, "sslmode ssl usessl requiressl verifyservercertificate")) {
      tls_options_[name] = lowercase(value);
    } else if (among(name, "servertimezone connectiontimezone timezone")) {
      // It is often there only to quiet the driver, and as `timezone` it would move the day that a filter
      // picks.
      job_.note(value_,
                "the URL's time zone is not carried over: times keep their digits, which DataX may have "
                "shifted. If they are not in the business zone, give the connection a `timezone`");
    } else {
      job_.note(value_, fmt::format("the URL's option {} is not carried over",
                                    has_password_ ? "after its password" : cited(option.substr(0, equals))));
    }
  }

  std::optional<Tls> tls() {
    const auto is = [&](const char* name, const char* value) {
      return tls_options_.contains(name) && tls_options_[name] == value;
    };
    if (tls_options_.contains("sslmode")) return parse_tls(tls_options_["sslmode"]);
    if (is("usessl", "false") || is("ssl", "false")) return Tls::off;
    if (tls_options_.contains("ssl")) return Tls::verify;
    if (is("verifyservercertificate", "true")) return Tls::verify_ca;
    if (is("usessl", "true") || is("requiressl", "true")) return Tls::require;
    return std::nullopt;
  }

  const JobValue& value_;
  const Connector& connector_;
  JobContext& job_;
  std::string carried_;
  std::map<std::string, std::string> tls_options_;
  bool has_password_ = false;
};

}  // namespace

const Connector* engine_of(const Plugin& plugin, const JobValue& connection, const ImportSettings& settings) {
  if (among(plugin.name, "mysql mariadb drds polardb tidb")) return settings.connector("mysql");
  if (among(plugin.name, "postgresql holo hologresjdbc gpdb greenplum adbpg"))
    return settings.connector("postgresql");
  const auto urls = connection["jdbcUrl"].items();
  if (!among(plugin.name, "rdbms sqlite") || urls.empty()) return nullptr;
  const std::string url = lowercase(trimmed(urls.front()->scalar));
  return url.starts_with("jdbc:") ? settings.connector(url.substr(5, url.find(':', 5) - 5)) : nullptr;
}

Address address_of(const Plugin& plugin, const JobValue& connection, const Connector& connector,
                   JobContext& job) {
  const JobValue& parameter = plugin.parameter();
  const auto either = [&](std::string_view key) -> const JobValue& {
    return connection[key].blank() ? parameter[key] : connection[key];
  };
  const auto to_fill_in = [&](std::string name, const JobValue& value, std::string_view what) {
    const auto text =
        fmt::format("write the URL of {}, like {}://user@host/database", what, connector.schemes.front());
    return Address{.name = std::move(name),
                   .connector = &connector,
                   .has_password = true,
                   .wanted = job.remark(value, text),
                   .identity = value.scalar + " " + either("username").scalar};
  };
  const auto urls = either("jdbcUrl").items();
  if (urls.empty()) {
    const JobValue& datasource = either("datasource");
    if (datasource.blank()) throw JobError(plugin.step->line, "this plugin has no jdbcUrl and no datasource");
    parameter.dismiss("datasource");
    return to_fill_in(datasource.text(), datasource, "the datasource " + cited(datasource.text()));
  }
  for (const JobValue* spare : std::span(urls).subspan(1)) {
    spare->dismiss();
    job.note(*spare, "only the first jdbcUrl is used: a connection has no failover");
  }
  const std::string user = either("username").text();
  const bool has_password = !either("password").text().empty();
  try {
    ConnectionUrl url = JdbcUrl(*urls.front(), connector, job).read();
    if (has_placeholder(user))
      refuse_setting("its username is a placeholder, to which --param can give a value", "");
    if (!user.empty()) url.endpoint.user = user;
    if (has_password) url.endpoint.password = "";
    const std::string name =
        url.endpoint.path.empty() ? url.endpoint.database : url.endpoint.path.stem().string();
    return without_password(url, name);
  } catch (const Error& error) {
    return to_fill_in(connector.schemes.front(), *urls.front(),
                      fmt::format("this database (the job's cannot be used: {})", error.what()));
  }
}

Address warehouse_at(std::string_view url, const ImportSettings& settings) {
  const ConnectionUrl parsed = parse_url(url, settings.connectors, std::filesystem::current_path());
  if (parsed.connector->open_warehouse == nullptr)
    refuse_setting(fmt::format("--to is {}, which cannot be a warehouse", parsed.connector->name), "");
  return without_password(parsed, "dw");
}

}  // namespace daysync::datax
