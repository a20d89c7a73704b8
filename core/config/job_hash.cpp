#include "core/config/job_hash.hpp"

#include <fmt/format.h>

#include <iterator>

#include "core/config/probe.hpp"
#include "core/sql/statements.hpp"
#include "core/text.hpp"

namespace daysync {

std::string job_hash_of(const Node& node, const Config& config) {
  std::string facts;
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) fmt::format_to(std::back_inserter(facts), "{}:{}:{}", label, value.size(), value);
  };
  const auto source = config.connections.find(node.from.connection);
  // Expanded, so that a param counts exactly where it is used.
  const auto add_fragment = [&](std::string_view label, const std::string& sql) {
    if (!sql.empty())
      add(label, as_fragment(node.expand(sql, probe_date), source->second.connector->dialect));
  };
  add("kind", to_string(node.kind));
  add("zone", config.zone.name());
  for (const auto* end : {&node.from, &node.to}) {
    const auto connection = config.connections.find(end->connection);
    if (connection == config.connections.end()) continue;
    add("connection", end->connection);
    add("zone", connection->second.zone.name());
    add("slice", node.expand(end->slice, probe_date).text());
  }
  for (const auto& shard : node.shards) add("shard", shard.connection);
  add_fragment("query", node.query);
  add_fragment("where", node.where);
  for (const auto& column : node.columns) {
    add("column", column.name);
    add_fragment("expression", column.expression);
  }
  for (const auto& column : node.key) add("key", column);
  add("cursor", node.cursor);
  add("version", node.version);
  add("first_run", node.first_run_history ? "history" : "");
  add("on_bad_value", node.on_bad_value == OnBadValue::set_null ? "set-null" : "");
  if (node.kind == NodeKind::incremental) {
    add("days", node.schedule.weekdays.to_string() + node.schedule.month_days.to_string());
  }
  if (node.kind == NodeKind::sql) {
    const auto& dialect = config.connections.at(node.to.connection).connector->dialect;
    for (const auto& statement : parse_script(node.expand(node.sql, probe_date), dialect))
      add("sql", statement.text);
  }
  add("command", trimmed(expand_parameters(node.command, node.scope(probe_date), UnknownParameter::leave)));
  return fmt::format("{:016x}", stable_hash(facts));
}

}  // namespace daysync
