#include "core/config/wait_for.hpp"

#include <fmt/format.h>

#include "core/config/probe.hpp"
#include "core/config/scalars.hpp"
#include "core/sql/statements.hpp"

namespace daysync {
namespace {

constexpr std::chrono::milliseconds shortest_wait_interval(100);

WaitFor read_wait_for_keys(Fields& fields, const ConnectionReader& connections) {
  WaitFor wait;
  if (!fields.has("sql")) fields.report("sql", "wait_for needs sql", "add a query that gives true or false");
  fields.read("sql", [&](const auto& value) { wait.sql = sql_of(value); });
  fields.read_text("connection", [&](const auto& name) {
    if (connections.find(name) == nullptr) fields.give_up("connection");
    wait.connection = name;
  });
  fields.read_text("every", [&](const auto& text) {
    wait.every = parse_duration(text);
    if (wait.every < shortest_wait_interval)
      refuse_setting("the server would get no rest", "give 100ms or more");
  });
  fields.read_text("timeout", [&](const auto& text) { wait.timeout = parse_duration(text); });
  return wait;
}

}  // namespace

void read_wait_for(Fields& fields, const ConnectionReader& connections, Node& node) {
  bool has_keys = false;
  fields.read("wait_for", [&](const YamlValue& value) {
    node.wait_for.reset();
    has_keys = value.kind == YamlValue::Kind::map;
    if (value.kind == YamlValue::Kind::list && !value.items.empty())
      refuse_setting("a node has one condition", "join them with AND in one query");
    if (!has_keys && value.kind != YamlValue::Kind::list) node.wait_for = WaitFor{.sql = sql_of(value)};
  });
  if (!has_keys) return;
  fields.read_map("wait_for", wait_for_keys(),
                  [&](Fields& keys) { node.wait_for = read_wait_for_keys(keys, connections); });
}

void settle_wait_for(Fields& fields, const ConnectionReader& connections, Node& node) {
  if (!node.wait_for) return;
  std::string& name = node.wait_for->connection;
  if (name.empty() && node.source_connections().size() > 1) {
    fields.report("wait_for", "wait_for: the shards are on several connections, and it asks only one",
                  "name its connection; for each of the others, come after a node that waits for it");
  }
  if (name.empty()) name = node.kind == NodeKind::sql ? node.to.connection : node.from.connection;
  if (name.empty() && node.kind == NodeKind::shell) {
    if (fields.has("wait_for")) {
      fields.report("wait_for", "wait_for: a shell node has no connection to ask",
                    "write \"wait_for: {connection: NAME, sql: ...}\"");
    }
    node.wait_for.reset();
    return;
  }
  fields.attempt("wait_for", [&] {
    const Connection* connection = connections.declared(name) ? connections.find(name) : nullptr;
    if (connection == nullptr) return;
    if (connection->connector->open_source == nullptr) {
      refuse_setting(
          fmt::format("connection {} is {}, which cannot be asked", cited(name), connection->connector->name),
          "give wait_for another connection");
    }
    as_fragment(node.expand(node.wait_for->sql, probe_date), connection->connector->dialect);
  });
}

}  // namespace daysync
