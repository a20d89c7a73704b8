#include "core/config/node_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/config/probe.hpp"
#include "core/config/scalars.hpp"
#include "core/error.hpp"
#include "core/sql/statements.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

void require_keys(Fields& fields, const Node& node) {
  const auto require = [&](std::string_view key, bool given, std::string hint) {
    if (!given) fields.report(key, fmt::format("node {} needs {}", cited(node.name), key), std::move(hint));
  };
  if (kind_takes(node.kind, "from")) {
    require("from", fields.has("from"), "add \"from: connection.table\"");
    require("to", fields.has("to"), "add \"to: connection.table\"");
  }
  if (node.kind == NodeKind::merge)
    require("key", !node.key.empty(), "name the columns that identify a row, as in \"key: id\"");
  if (node.kind == NodeKind::shell) require("command", fields.has("command"), "add \"command: ...\"");
  if (node.kind == NodeKind::sql) {
    require("connection", !node.to.connection.empty(), "add \"connection: name\"");
    require("sql", fields.has("sql") || fields.has("file"), "add \"sql: ...\" or \"file: path\"");
  }
}

void check_fragment(std::string_view text, const ParameterScope& scope, const Connection* connection) {
  const auto expanded = expand_parameters(text, scope);
  if (!text.empty() && connection != nullptr) as_fragment(expanded, connection->connector->dialect);
}

void check_texts(Fields& fields, const NodeEnds& ends, const Node& node) {
  const auto scope = node.scope(probe_date);
  fields.attempt("query", [&] { check_fragment(node.query, scope, ends.from); });
  fields.attempt("where", [&] { check_fragment(node.where, scope, ends.from); });
  fields.attempt("columns", [&] {
    for (const auto& column : node.columns) check_fragment(column.expression, scope, ends.from);
  });
  fields.attempt("command", [&] { expand_parameters(node.command, scope, UnknownParameter::leave); });
  if (node.checks.assertions.empty()) return;
  fields.attempt("checks", [&] {
    auto params = node.params;
    params["rows"] = "daysync_rows";
    for (const auto& query : node.checks.assertions)
      check_fragment(query, {scope.date, scope.time_of_day, &params}, ends.to);
  });
}

void check_increment(Fields& fields, const NodeEnds& ends, const Node& node) {
  if (fields.failed("cursor") || fields.failed("query")) return;
  if (node.cursor.empty() && node.where.empty() && !varies_with_date(node, node.query)) {
    fields.report("cursor",
                  fmt::format("node {} is incremental, but nothing picks each date's rows", cited(node.name)),
                  "add \"cursor: column\", or a where or query with ${bizdate} in it");
  } else if (node.first_run_history && ends.from != nullptr && !fields.failed("from") &&
             !can_reach_back(node, ends.from->connector->dialect)) {
    fields.report("first_run", "first_run: history cannot tell which rows are earlier",
                  "let a cursor, or an ANDed date_format(column,'%Y%m%d')=${bizdate}, be all that picks the "
                  "date's rows");
  }
}

void check_ends(Fields& fields, const NodeEnds& ends, const NodeDraft& draft) {
  const auto& node = draft.node;
  if (ends.from == nullptr || ends.to == nullptr) return;
  if (node.kind == NodeKind::merge && ends.from != ends.to) {
    fields.report(
        "from", "a merge works inside one warehouse, but from and to name different connections",
        fmt::format("first copy the increment to {} with an incremental node", cited(ends.to->name())));
  }
  if (draft.writes.empty()) return;
  const auto& target = draft.writes.front();
  for (const auto& source : draft.reads) {
    if (source.declared || !source.same_table_as(target)) continue;
    const bool vague = source.slice.table.schema.empty() != target.slice.table.schema.empty();
    fields.report(
        "to", fmt::format("node {} would copy {} onto itself", cited(node.name), cited(source.text())),
        vague ? "if they are in different schemas, name the schema of both" : "write to another table");
  }
}

void check_key_columns(Fields& fields, const Node& node) {
  if (node.columns.empty() || fields.failed("columns")) return;
  std::vector<std::string> names;
  std::set<std::string> copied;
  for (const auto& column : node.columns) {
    names.push_back(column.name);
    copied.insert(lowercase(column.name));
  }
  for (const auto& name : node.key) {
    if (copied.contains(lowercase(name))) continue;
    fields.report("key", fmt::format("key {} is not among the node's columns", cited(name)),
                  suggest_or_list(name, names));
    return;
  }
}

void settle_table_settings(Fields& fields, const NodeEnds& ends, Node& node) {
  const bool targets_known =
      ends.to != nullptr && std::ranges::none_of(KeyList{"to", "partition", "sql", "file"},
                                                 [&](const auto& key) { return fields.failed(key); });
  if (std::ranges::all_of(node.writes, [](const auto& target) { return target.slice.partition.empty(); })) {
    if (targets_known && fields.has("lifecycle") && node.lifecycle) {
      fields.report("lifecycle", "lifecycle drops partitions, and this node writes none",
                    node.kind == NodeKind::sql
                        ? "use `insert overwrite table T partition (...)`, or remove it"
                        : "add \"partition: ds=${bizdate}\", or remove it");
    }
    node.lifecycle.reset();
  }
  if (!node.writes.empty()) return;
  if (targets_known && fields.has("checks")) {
    fields.report("checks", "checks judge what `insert overwrite` writes, and this script has none",
                  "use `insert overwrite`, or remove them");
  }
  node.checks = {};
}

}  // namespace

void check_partition_values(const Node& node) {
  for (const auto& part : node.to.slice.partition) {
    const auto value = node.expand(part.value, probe_date);
    if (value.empty())
      refuse_setting(fmt::format("the value of {} expands to nothing", cited(part.column)),
                     "check its params");
    if (value.contains('$') && !part.value.contains("${dollar}")) {
      refuse_setting(cited(part.value) + " has a $ that is not a parameter",
                     "write a parameter with braces, like ${bizdate}, and a plain $ as ${dollar}");
    }
  }
}

void apply_node_rules(Fields& fields, const NodeEnds& ends, NodeDraft& draft) {
  auto& node = draft.node;
  require_keys(fields, node);
  settle_table_settings(fields, ends, node);
  check_texts(fields, ends, node);
  if (node.kind == NodeKind::incremental)
    fields.attempt("where", [&] { check_increment(fields, ends, node); });
  check_ends(fields, ends, draft);
  check_key_columns(fields, node);
}

}  // namespace daysync
