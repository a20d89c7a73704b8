#include "core/job/listing.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/config/blueprint.hpp"
#include "core/engine/source.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

std::vector<const NodeDraft*> groups_on(const Config& config, const std::string& connection) {
  std::vector<const NodeDraft*> groups;
  for (const NodeDraft& entry : config.blueprint->drafts) {
    if (entry.group && entry.node.from.connection == connection) groups.push_back(&entry);
  }
  return groups;
}

KnownTable as_known(const Node& group, const ListedTable& table, TableName name) {
  // A view's columns may be unknown, and then its run tells.
  const auto has = [&](const std::string& column) {
    return table.view || std::ranges::any_of(table.columns, [&](const auto& own) {
             return equal_ignoring_case(own, column);
           });
  };
  KnownTable known{.name = std::move(name),
                   .has_primary_key = table.has_primary_key,
                   .has_groups_key = std::ranges::all_of(group.key, has)};
  if (group.cursor == TableGroup::stamp_as_cursor) {
    const auto is_stamp = [&](const SelectedColumn& column) {
      return equal_ignoring_case(column.name, table.stamp);
    };
    if (group.columns.empty() || std::ranges::any_of(group.columns, is_stamp)) known.cursor = table.stamp;
  } else if (has(group.cursor)) {
    known.cursor = group.cursor;
  }
  return known;
}

}  // namespace

std::set<std::string> connections_to_list(const Config& config) {
  std::set<std::string> connections;
  if (!config.blueprint) return connections;
  for (const NodeDraft& entry : config.blueprint->drafts) {
    if (entry.group) connections.insert(entry.node.from.connection);
  }
  return connections;
}

Catalog list_groups(const Config& config, const std::string& connection, JobHost& host) {
  Source& source = host.source(config.connections.at(connection), {.zone = config.zone, .at = host.now()});
  std::map<std::optional<std::string>, std::vector<ListedTable>> schemas;
  Catalog catalog;
  for (const NodeDraft* entry : groups_on(config, connection)) {
    const TableGroup& group = *entry->group;
    const GroupListing& before = config.catalog->groups.at(entry->node.name);
    std::map<TableName, KnownTable> tables;
    for (const KnownTable& table : before.tables)
      tables.emplace(table.name, table).first->second.vanished = true;
    std::set<std::optional<std::string>> scopes;
    for (const auto& pattern : group.from.patterns())
      scopes.insert(pattern.schema.wildcard ? std::nullopt : std::optional(pattern.schema.text));
    for (const auto& schema : scopes) {
      if (!schemas.contains(schema)) schemas[schema] = source.list_tables({schema});
      for (const ListedTable& table : schemas[schema]) {
        const TableName name{schema == "" ? "" : table.name.schema, table.name.name};
        if (group.takes(name) && !(table.view && group.from.find(name)->name.wildcard))
          tables[name] = as_known(entry->node, table, name);
      }
    }
    GroupListing& listing = catalog.groups[entry->node.name] = {.address = before.address, .listed = true};
    for (auto& [name, table] : tables) listing.tables.push_back(std::move(table));
  }
  return catalog;
}

Catalog unlisted_groups(const Config& config, const std::string& connection, const std::string& failure,
                        const std::string& hint) {
  Catalog catalog;
  for (const NodeDraft* entry : groups_on(config, connection)) {
    GroupListing& listing = catalog.groups[entry->node.name] = config.catalog->groups.at(entry->node.name);
    listing.failure = failure;
    listing.hint = hint;
  }
  return catalog;
}

}  // namespace daysync
