#include "core/config/group_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/config/probe.hpp"

namespace daysync {
namespace {

bool has_wildcard(const TablePath& path) {
  return std::ranges::any_of(path, &PathPart::wildcard);
}

// Of `table` or `schema.table`.
TableSelector::Pattern pattern_of(const Node& node, std::span<const PathPart> path) {
  TableSelector::Pattern pattern{path.size() == 2 ? path.front() : PathPart(), path.back()};
  for (PathPart* part : {&pattern.schema, &pattern.name}) {
    if (varies_with_date(node, part->text))
      refuse_setting("a group's tables cannot depend on the date",
                     "write a node of its own for such a table");
    part->text = node.expand(part->text, probe_date);
  }
  return pattern;
}

void read_exclusions(Fields& fields, const Node& node, const std::string& connection, TableGroup& group) {
  fields.read("exclude", [](const YamlValue& value) { names_of(value); });  // refuses "a, b"
  fields.read_items("exclude", [&](const YamlValue& item) {
    for (const TablePath& path : parse_table_paths(text_of(item))) {
      const auto own = std::span(path).subspan(path.size() > 1 && path.front().text == connection ? 1 : 0);
      if (own.size() > (group.from.patterns().front().schema.text.empty() ? 1U : 2U)) {
        refuse_setting(cited(item.text) + " names a schema or connection that from does not",
                       "write the table's name alone, in double quotes if it has a dot");
      }
      group.exclude.add(pattern_of(node, own));
    }
  });
}

}  // namespace

bool is_group(Fields& fields, const Node& node, const std::vector<TablePath>& from) {
  bool for_each_table = false;
  fields.read_text("to", [&](const std::string& to) { for_each_table = to.contains("${table}"); });
  if (std::ranges::none_of(from, has_wildcard))
    return for_each_table && node.copies() && !node.params.contains("table") && from.front().size() > 1;
  if (!node.copies()) refuse_setting("a merge takes one table", "write a node for each");
  if (!for_each_table && fields.has("to") && !fields.failed("to")) {
    refuse_setting("a pattern stands for one node a table, so to needs ${table}",
                   "write \"to: dw.ods_${table}\"; for shards of one table, give their numbers, as in "
                   "orders_[00-15], so that a missing one is noticed");
  }
  return true;
}

TableGroup read_group(Fields& fields, const Node& node, const std::vector<TablePath>& from) {
  if (node.name.contains('.'))
    refuse_setting("a group's name cannot have a dot, as its nodes are named group.table", "rename it");
  TableGroup group;
  for (const TablePath& path : from) {
    if (path.front().wildcard || path.front().text != from.front().front().text)
      refuse_setting("a group takes its tables from one connection", "write a group for each");
    if (path.size() == 1 || path.size() != from.front().size())
      refuse_setting("some of these name a schema, and some do not", "write all as connection.schema.table");
    group.from.add(pattern_of(node, std::span(path).subspan(1)));
  }
  read_exclusions(fields, node, from.front().front().text, group);
  return group;
}

void set_group_target(TableGroup& group, TableName to) {
  group.to = std::move(to);
  const auto& patterns = group.from.patterns();
  const auto elsewhere = [&](const auto& one) {
    return one.schema.wildcard || one.schema.text != patterns.front().schema.text;
  };
  if (std::ranges::any_of(patterns, elsewhere) && !group.names_schema()) {
    refuse_setting("tables of several schemas may share a name, so this needs ${schema}",
                   "write it like dw.ods_${schema}_${table} or dw.${schema}.${table}");
  }
  if (group.names_schema() && patterns.front().schema.text.empty())
    refuse_setting("from names no schema for ${schema}",
                   "write from as connection.schema.*, or connection.*.* for all");
}

}  // namespace daysync
