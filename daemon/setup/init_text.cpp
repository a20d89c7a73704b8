#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/config/table_group.hpp"
#include "core/sql/dialect.hpp"
#include "daemon/json.hpp"
#include "daemon/setup/init_survey.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

std::string connection_lines(const GivenConnection& given, const std::filesystem::path& folder) {
  ConnectionUrl url = given.url;
  if (const auto near = url.endpoint.path.lexically_relative(folder); !near.empty() && *near.begin() != "..")
    url.endpoint.path = near;
  std::string text = fmt::format("  {}:\n    url: {}\n", url.endpoint.name, url_without_password(url));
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
