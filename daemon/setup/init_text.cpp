#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "core/config/table_group.hpp"
#include "core/sql/dialect.hpp"
#include "daemon/json.hpp"
#include "daemon/setup/init_survey.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

std::string with_url_escapes(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool special = static_cast<unsigned char>(c) <= ' ' ||
                         std::string_view("%@:?#&=$[]{}\"'\\\x7F").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return escaped;
}

// Made anew from its parts, so that no spelling of a password can survive. It needs no quotes in YAML.
std::string url_without_password(const ConnectionUrl& url, const std::filesystem::path& folder) {
  const Endpoint& endpoint = url.endpoint;
  const auto segment = [](std::string_view text) {
    std::string escaped = with_url_escapes(text);
    for (auto at = escaped.find('/'); at != std::string::npos; at = escaped.find('/', at))
      escaped.replace(at, 1, "%2F");
    return escaped;
  };
  std::string text = url.connector->schemes.front() + ":";
  if (url.connector->address == Connector::Address::file) {
    const auto near = endpoint.path.lexically_relative(folder);
    text += with_url_escapes((near.empty() || *near.begin() == ".." ? endpoint.path : near).string());
  } else {
    const bool bracketed = endpoint.host.find(':') != std::string::npos;
    text += fmt::format("//{}{}{}{}/{}", segment(endpoint.user), endpoint.user.empty() ? "" : "@",
                        bracketed ? "[" + endpoint.host + "]" : segment(endpoint.host),
                        endpoint.port ? fmt::format(":{}", *endpoint.port) : "", segment(endpoint.database));
  }
  constexpr std::array tls_names{"off", "prefer", "require", "verify-ca", "verify"};
  auto options = endpoint.options;
  if (url.tls) options["tls"] = tls_names.at(static_cast<std::size_t>(*url.tls));
  if (!endpoint.tls_ca.empty()) options["tls_ca"] = endpoint.tls_ca.string();
  char separator = '?';
  for (const auto& [name, value] : options)
    text += fmt::format("{}{}={}", std::exchange(separator, '&'), name, with_url_escapes(value));
  return text;
}

std::string connection_lines(const GivenConnection& given, const std::filesystem::path& folder) {
  std::string text =
      fmt::format("  {}:\n    url: {}\n", given.url.endpoint.name, url_without_password(given.url, folder));
  if (given.url.endpoint.password)
    text += fmt::format("    password_env: {}  # or password_file: PATH\n", given.variable);
  return text;
}

std::string table_count_line(std::string_view kind, const std::vector<std::string>& names) {
  constexpr std::size_t most_named = 4;
  const auto some = std::span(names).first(std::min(names.size(), most_named));
  return "  #   " +
         printable_line(fmt::format("{} {}{}{}{}", kind, names.size(), names.empty() ? "" : ": ",
                                    fmt::join(some, ", "), some.size() < names.size() ? ", ..." : "")) +
         "\n";
}

std::string exclusion_lines(const Survey& survey) {
  if (survey.left_out.empty()) return "    # exclude: [tmp_*, audit_log]\n";
  std::string text = "    exclude:\n";
  for (const auto& [table, reason] : survey.left_out) {
    // A JSON string is a YAML one.
    const std::string name = json_line(Dialect().quote(TableGroup::as_setting(table)));
    text += fmt::format("      - {}  # {}\n", name.substr(0, name.size() - 1), printable_line(reason));
  }
  return text;
}

}  // namespace

std::string init_text(const GivenConnection& from, const GivenConnection& to, const Zone& zone,
                      const Survey& survey, const std::filesystem::path& folder) {
  return fmt::format(
      R"(# Where a business day begins, and the zone of the source's times that have none.
timezone: {zone}
workers: 4  # tables at once

connections:
{from}    # max_runs: 2  # to spare a production database
{to}
nodes:
  # One node a table, named ods.{named}. New tables are picked up each night.
  # A table with a primary key and a column that the server sets at each update is a mirror, which moves only what
  # has changed, deletes included. Any other is a full copy. When this file was written:
{mirrored}{whole}  ods:
    kind: mirror
    cursor: auto
    from: src.{pattern}
    to: dw.{target}
{exclude}    schedule: "00:30"
    # To keep a snapshot of each day, for a month, add these before the first run:
    # partition: ds=${{bizdate}}
    # lifecycle: 31
)",
      fmt::arg("zone", zone.name()), fmt::arg("from", connection_lines(from, folder)),
      fmt::arg("to", connection_lines(to, folder)),
      fmt::arg("named", survey.many_schemas ? "SCHEMA.TABLE" : "TABLE"),
      fmt::arg("mirrored", table_count_line("mirror", survey.mirrored)),
      fmt::arg("whole", table_count_line("full", survey.copied_whole)),
      fmt::arg("pattern", survey.many_schemas ? "*.*" : "*"), fmt::arg("target", survey.target),
      fmt::arg("exclude", exclusion_lines(survey)));
}

}  // namespace daysync
