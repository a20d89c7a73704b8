#include "core/config/node_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/config/group_reader.hpp"
#include "core/config/limits.hpp"
#include "core/config/node_rules.hpp"
#include "core/config/probe.hpp"
#include "core/config/scalars.hpp"
#include "core/config/script_targets.hpp"
#include "core/config/table_path.hpp"
#include "core/config/text_file.hpp"
#include "core/config/wait_for.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

void refuse_foreign_keys(Fields& fields, NodeKind kind) {
  for (const auto& key : node_keys()) {
    if (!fields.has(key) || kind_takes(kind, key)) continue;
    fields.report(
        key, fmt::format("{} does not apply to kind {}", key, to_string(kind)),
        fmt::format("remove it, or use a kind that takes it: {}", fmt::join(kinds_taking(key), ", ")));
  }
}

void drop_foreign_defaults(Node& node) {
  if (!kind_takes(node.kind, "partition")) node.to.slice.partition.clear();
  if (!kind_takes(node.kind, "connection")) node.to.connection.clear();
  if (!kind_takes(node.kind, "on_bad_value")) node.on_bad_value = OnBadValue::fail;
}

void read_columns(Fields& fields, Node& node) {
  std::set<std::string> seen;
  const auto add = [&](const std::string& name, std::string expression) {
    if (name == "*") refuse_setting("* is not a column", "leave out \"columns\" to copy them all");
    if (!seen.insert(name).second) refuse_setting(cited(name) + " is listed twice", "remove or rename one");
    node.columns.push_back({name, std::move(expression)});
  };
  fields.read("columns", [&](const YamlValue& value) {
    if (value.kind == YamlValue::Kind::scalar) names_of(value);  // refuses "a, b"
    if (value.kind != YamlValue::Kind::scalar && value.items.empty() && value.entries.empty()) {
      refuse_setting("no column is listed", "leave out \"columns\" to copy them all");
    }
  });
  fields.read_items("columns", [&](const YamlValue& item) {
    for (const auto& entry : item.entries) add(entry.key, sql_of(*entry.value));
    if (item.kind != YamlValue::Kind::map) add(text_of(item), {});
  });
}

void read_selection(Fields& fields, Node& node) {
  const auto one_name = [](const YamlValue& value) { return std::string(trimmed(text_of(value))); };
  fields.read("query", [&](const auto& value) { node.query = sql_of(value); });
  fields.read("where", [&](const auto& value) { node.where = sql_of(value); });
  read_columns(fields, node);
  fields.read("cursor", [&](const auto& value) { node.cursor = one_name(value); });
  fields.read("version", [&](const auto& value) { node.version = one_name(value); });
  fields.read("key", [&](const auto& value) { node.key = names_of(value); });
  fields.read_text("first_run", [&](const auto& text) {
    node.first_run_history = parse_choice(text, KeyList{"history"}) == 0;
  });
}

void read_mentions(Fields& fields, std::string_view key, std::vector<NodeMention>& mentions) {
  fields.read_items(key, [&](const YamlValue& item) { mentions.push_back({text_of(item), item.line}); });
}

std::string read_script_file(const std::string& name, const ConfigFile& file) {
  const auto path = resolve_path(name, file.directory);
  try {
    auto script = read_text_file(path);
    if (const auto offset = find_non_text(script)) {
      refuse_setting(fmt::format("line {} is not UTF-8 text", line_at(script, *offset)),
                     "save the file as UTF-8");
    }
    return script;
  } catch (const Error& error) {
    refuse_setting(fmt::format("{}: {}", cited(name), error.what()), error.hint());
  }
}

// Reads the keys that name tables and connections.
class TableKeys {
 public:
  TableKeys(Fields& fields, const ConnectionReader& connections, NodeDraft& draft)
      : fields_(fields), connections_(connections), draft_(draft), node_(draft.node) {}

  NodeEnds read() {
    read_from();
    fields_.read_text("to", [&](const auto& text) { read_to(text); });
    if (group_) {
      node_.group = node_.name;
      draft_.group = group_;
    } else if (fields_.has("exclude") && !fields_.failed("from")) {
      fields_.report("exclude", "exclude needs a pattern of tables",
                     "write from like rds.*, and to like dw.ods_${table}");
    }
    if (node_.kind == NodeKind::sql) read_script();
    fields_.read_items("reads", [&](const auto& item) { read_declared(item); });
    return ends_;
  }

 private:
  static TableName table_in(std::span<const std::string> parts) {
    return {parts.size() == 2 ? parts.front() : "", parts.back()};
  }

  static void require_role(const Connection& connection, bool able, std::string_view role) {
    if (able) return;
    refuse_setting(fmt::format("connection {} is {}, which cannot be a {}", cited(connection.name()),
                               connection.connector->name, role),
                   "use another connection");
  }

  TableUse use_of(const Connection* connection, const Slice& slice, int line) const {
    auto expanded = node_.expand(slice, probe_date);
    if (expanded.table.name.empty())
      refuse_setting("the table's name expands to nothing", "check its params");
    return {connection, std::move(expanded), line};
  }

  void read_from() {
    std::vector<TablePath> paths;
    std::vector<std::string_view> written;
    fields_.read_items("from", [&](const YamlValue& item) {
      if (paths.size() > config_limits::shards) return;
      for (auto& path : parse_table_paths(text_of(item))) {
        check_source_path(path, item.text);
        paths.push_back(std::move(path));
      }
      written.push_back(trimmed(item.text));
    });
    fields_.read("from", [&](const auto&) {
      if (paths.empty()) refuse_setting("the list is empty", "name a table, as in rds.orders");
      if (paths.size() > config_limits::shards)
        refuse_setting(fmt::format("it stands for more than {} tables", config_limits::shards),
                       "split them between nodes");
      if (is_group(fields_, node_, paths)) {
        group_ = std::make_shared<TableGroup>(read_group(fields_, node_, paths));
        paths.resize(1);
      }
      if (paths.size() > 1 && !node_.copies())
        refuse_setting("a merge takes one table", "copy the shards into one table first");
      read_sources(paths);
      if (node_.shards.empty() || !node_.query.empty()) return;
      node_.from.slice.table = {.name = fmt::to_string(fmt::join(written, ", "))};
    });
  }

  void check_source_path(const TablePath& path, const std::string& text) const {
    if (!fields_.has("query") && path.size() == 1) {
      refuse_setting(cited(text) + " is not connection.table",
                     "name both; a connection alone goes with \"query\"");
    }
    if (!node_.query.empty() && path.size() > 1) {
      refuse_setting("with query, this names only a connection",
                     "leave out the table, and list it under \"reads\" if another node writes it");
    }
    const auto has_comma = [&](const PathPart& part) {
      return !part.quoted && node_.expand(part.text, probe_date).contains(',');
    };
    if (std::ranges::any_of(path, has_comma))
      refuse_setting(cited(text) + " would be one name with a comma in it",
                     "write a list in brackets, like [a, b]");
  }

  // Null if its fault has been reported.
  const Connection* source_named(const std::string& name) {
    const auto* connection = connections_.find(name);
    if (connection == nullptr) return nullptr;
    if (node_.copies()) require_role(*connection, connection->connector->open_source != nullptr, "source");
    if (ends_.from == nullptr) ends_.from = connection;
    if (connection->connector != ends_.from->connector ||
        connection->zone.name() != ends_.from->zone.name()) {
      refuse_setting(fmt::format("connections {} and {} differ in engine or timezone",
                                 cited(ends_.from->name()), cited(name)),
                     "give each a node and a partition of its own");
    }
    return connection;
  }

  void read_sources(const std::vector<TablePath>& paths) {
    std::set<std::pair<std::string, TableName>> seen;
    for (const auto& path : paths) {
      auto& shard = node_.shards.emplace_back(TableRef{path.front().text});
      if (path.size() > 1) shard.slice.table = {path.size() == 3 ? path[1].text : "", path.back().text};
      const auto* connection = source_named(shard.connection);
      if (connection == nullptr) continue;
      if (path.size() > 1)
        draft_.reads.push_back(use_of(connection, shard.slice, fields_.place("from").line));
      auto table = node_.expand(shard.slice, probe_date).table;
      if (table.schema.empty()) table.schema = connection->endpoint.database;
      if (!seen.emplace(connection->address, std::move(table)).second) {
        refuse_setting(cited(shard.text()) + " is there twice, so its rows would be too",
                       "remove one; two connections to one address are one place");
      }
    }
    node_.from = node_.shards.front();
    if (paths.size() == 1) node_.shards.clear();
  }

  void read_to(const std::string& text) {
    // It goes with a pattern in `from`, which has been refused.
    if (fields_.failed("from") && text.contains("${table}")) return;
    const auto parts = parse_table_path(text);
    if (parts.size() == 1)
      refuse_setting(cited(text) + " is not connection.table", "name both, as in dw.ods_orders");
    node_.to.connection = parts.front();
    node_.to.slice.table = table_in(std::span(parts).subspan(1));
    if (group_) {
      set_group_target(*group_, node_.to.slice.table);
      node_.to.slice.table = group_->target_of(node_.expand(node_.from.slice, probe_date).table);
    }
    const auto* connection = connections_.find(parts.front());
    if (connection == nullptr) return;
    require_role(*connection, connection->connector->open_warehouse != nullptr, "warehouse");
    ends_.to = connection;
    if (fields_.attempt("partition", [&] { check_partition_values(node_); })) add_write(node_.to.slice, "to");
  }

  void add_write(const Slice& slice, std::string_view key) {
    draft_.writes.push_back(use_of(ends_.to, slice, fields_.place(key).line));
    node_.writes.push_back({node_.to.connection, slice});
  }

  void read_script() {
    if (fields_.has("sql") && fields_.has("file"))
      fields_.report("file", "the node has both sql and file", "remove one");
    fields_.read("sql", [&](const auto& value) { node_.sql = sql_of(value); });
    fields_.read_text("file", [&](const auto& name) { node_.sql = read_script_file(name, fields_.file()); });
    fields_.attempt("connection", [&] {
      const auto* connection =
          connections_.declared(node_.to.connection) ? connections_.find(node_.to.connection) : nullptr;
      if (connection != nullptr)
        require_role(*connection, connection->connector->open_warehouse != nullptr, "warehouse");
      ends_.to = connection;
    });
    const std::string_view key = fields_.has("sql") ? "sql" : "file";
    if (ends_.to == nullptr || !fields_.has(key)) return;
    fields_.attempt(key, [&] {
      const auto targets = find_script_targets(node_, ends_.to->connector->dialect);
      for (const auto& slice : targets.slices) add_write(slice, key);
      node_.builds_on_previous = targets.reads_a_target;
    });
  }

  void read_declared(const YamlValue& item) {
    const auto parts = parse_table_path(text_of(item));
    const bool sql = node_.kind == NodeKind::sql;
    const bool names_connection =
        parts.size() == 3 || (parts.size() == 2 && (!sql || connections_.declared(parts.front())));
    if (!sql && !names_connection)
      refuse_setting(cited(item.text) + " is not connection.table",
                     "only a sql node may leave the connection out");
    const auto* connection = names_connection ? connections_.find(parts.front()) : ends_.to;
    if (connection == nullptr) return;
    const Slice slice{table_in(std::span(parts).subspan(names_connection ? 1 : 0))};
    auto& use = draft_.reads.emplace_back(use_of(connection, slice, item.line));
    use.declared = true;
    if (sql &&
        std::ranges::any_of(draft_.writes, [&](const auto& write) { return write.same_table_as(use); })) {
      node_.builds_on_previous = true;
    }
  }

  Fields& fields_;
  const ConnectionReader& connections_;
  NodeDraft& draft_;
  Node& node_;
  NodeEnds ends_;
  std::shared_ptr<TableGroup> group_;
};

}  // namespace

NodeDraft read_node(const YamlEntry& entry, const ConfigFile& file, const Settings& defaults,
                    const ConnectionReader& connections, Problems& problems) {
  Settings settings = defaults;
  Fields fields(*entry.value, entry.line, file, problems);
  fields.allow_only(node_keys(), "a node");
  for (const auto& key : defaults.unreadable) {
    if (!fields.has(key) || key == "params") fields.give_up(key);
  }
  read_kind(fields, settings);
  if (settings.kind) refuse_foreign_keys(fields, *settings.kind);
  read_settings(fields, connections, settings.node);

  NodeDraft draft{.node = std::move(settings.node), .place = fields.place()};
  auto& node = draft.node;
  node.name = entry.key;
  node.location = draft.place.text();
  node.directory = file.directory;
  read_selection(fields, node);
  read_mentions(fields, "after", draft.after);
  read_mentions(fields, "after_previous", draft.after_previous);
  fields.read("command", [&](const auto& value) { node.command = command_of(value); });
  // What follows would find the fault again wherever a parameter is used.
  if (fields.failed("params")) return draft;
  if (!settings.kind) {
    fields.report("kind", fmt::format("node {} has no kind", cited(node.name)),
                  suggest_or_list({}, kind_names()));
    return draft;
  }
  node.kind = *settings.kind;
  node.builds_on_previous = node.kind == NodeKind::merge;
  drop_foreign_defaults(node);
  const auto ends = TableKeys(fields, connections, draft).read();
  apply_node_rules(fields, ends, draft);
  settle_wait_for(fields, connections, node);
  return draft;
}

}  // namespace daysync
