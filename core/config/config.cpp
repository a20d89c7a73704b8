#include "core/config/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/catalog.hpp"
#include "core/config/keys.hpp"
#include "core/config/scalars.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {

Endpoint Connection::endpoint_with_password() const {
  auto result = endpoint;
  const Secret kept{.env = password_env, .file = password_file};
  if (kept.given()) result.password = kept.read("connection " + name(), "password");
  return result;
}

std::string_view to_string(NodeKind kind) {
  return kind_names().at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Recurrence recurrence) {
  return recurrence_names().at(static_cast<std::size_t>(recurrence));
}

std::optional<Recurrence> parse_recurrence(std::string_view text) {
  const auto& names = recurrence_names();
  const auto found = std::ranges::find(names, as_keyword(text));
  if (found == names.end()) return std::nullopt;
  return static_cast<Recurrence>(found - names.begin());
}

std::vector<std::string_view> Node::source_connections() const {
  if (shards.empty()) return {from.connection};
  std::vector<std::string_view> names;
  for (const auto& shard : shards) {
    if (std::ranges::find(names, shard.connection) == names.end()) names.emplace_back(shard.connection);
  }
  return names;
}

Slice Node::expand(const Slice& slice, BizDate date) const {
  Slice result{{expand(slice.table.schema, date), expand(slice.table.name, date)}, slice.partition};
  for (auto& part : result.partition) part.value = expand(part.value, date);
  return result;
}

const Node* Config::find(std::string_view name) const {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : &nodes[found->second];
}

std::vector<std::string> Config::nodes_named(const std::string& name) const {
  auto names =
      catalog && catalog->groups.contains(name) ? names_in_group(index, name) : std::vector<std::string>();
  return names.empty() ? std::vector{name} : names;
}

NodeIndex Config::index_of(std::string_view name) const {
  if (const auto found = index.find(name); found != index.end()) return found->second;
  if (const Node* group = find(name.substr(0, name.find('.'))); group != nullptr && group->obstacle) {
    throw Error(ErrorCode::usage,
                fmt::format("{} has no node \"{}\": {}", group->name, name, group->obstacle->what()),
                group->obstacle->hint());
  }
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const auto& node : nodes) names.push_back(node.name);
  throw Error(ErrorCode::usage, fmt::format("unknown node \"{}\"", name), suggest_or_list(name, names));
}

std::vector<NodeIndex> Config::descendants(const std::vector<NodeIndex>& roots) const {
  std::vector<bool> reached(nodes.size());
  std::vector<NodeIndex> result;
  for (auto pending = roots; !pending.empty();) {
    const auto& children = nodes[pending.back()].children;
    pending.pop_back();
    for (const auto child : children) {
      if (reached[child]) continue;
      reached[child] = true;
      result.push_back(child);
      pending.push_back(child);
    }
  }
  std::ranges::sort(result);
  return result;
}

TableRef Config::locate(const Node& node, const TableRef& table, BizDate date) const {
  return {connections.at(table.connection).address, node.expand(table.slice, date)};
}

std::vector<std::string> names_in_group(const std::map<std::string, NodeIndex, std::less<>>& names,
                                        const std::string& group) {
  std::vector<std::string> found;
  if (names.contains(group)) found.push_back(group);
  const std::string prefix = group + ".";
  for (auto next = names.lower_bound(prefix); next != names.end() && next->first.starts_with(prefix); ++next)
    found.push_back(next->first);
  return found;
}

bool same_table(const TableName& left, const TableName& right) {
  return equal_ignoring_case(left.name, right.name) &&
         (left.schema.empty() || right.schema.empty() || equal_ignoring_case(left.schema, right.schema));
}

bool same_table(const TableRef& left, const TableRef& right) {
  return left.connection == right.connection && same_table(left.slice.table, right.slice.table);
}

}  // namespace daysync
