#include "core/schedule/capacity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/schedule/readiness.hpp"

namespace daysync {
namespace {

std::vector<TableRef> writes_on(const Config& config, const Node& node, BizDate date) {
  std::vector<TableRef> writes = node.writes;
  for (auto& target : writes) target = config.locate(node, target, date);
  return writes;
}

bool overlap(const std::vector<TableRef>& left, const std::vector<TableRef>& right) {
  return std::ranges::any_of(left, [&](const TableRef& one) {
    return std::ranges::any_of(right, [&](const TableRef& other) {
      return same_table(one, other) && (one.slice.partition.empty() || other.slice.partition.empty() ||
                                        one.slice.partition == other.slice.partition);
    });
  });
}

bool replaces_what_is_read_by(const Config& config, const Node& writer, const Node& reader) {
  return reuses_its_slice(writer) && std::ranges::any_of(reader.writers, [&](NodeIndex index) {
           return config.nodes[index].name == writer.name;
         });
}

bool reads_from(const Node& node, std::string_view connection) {
  return node.from.connection == connection ||
         std::ranges::count(node.shards, connection, &TableRef::connection) > 0;
}

}  // namespace

void Capacity::add(Slot slot) {
  const Node& node = board_.node(slot);
  runs_[board_.key(slot)] = {board_.shared_config(), &node, writes_on(board_.config(), node, slot.date)};
}

std::optional<std::string> Capacity::obstacle(Slot slot) const {
  if (!has_free_worker()) return fmt::format("waits for one of the {} workers", board_.config().workers);
  const Node& node = board_.node(slot);
  if (auto obstacle = connection_obstacle(node)) return obstacle;

  const auto writes = writes_on(board_.config(), node, slot.date);
  for (const auto& [key, run] : runs_) {
    if ((key.node == node.name && runs_one_date_at_a_time(board_, slot.node)) ||
        overlap(writes, run.writes) || replaces_what_is_read_by(*run.config, node, *run.node) ||
        replaces_what_is_read_by(board_.config(), *run.node, node)) {
      return fmt::format("waits for {} (running)", key.text());
    }
  }
  return std::nullopt;
}

std::optional<std::string> Capacity::connection_obstacle(const Node& node) const {
  auto names = node.source_connections();
  names.emplace_back(node.to.connection);
  for (const std::string_view name : names) {
    const auto found = board_.config().connections.find(name);
    if (found == board_.config().connections.end()) continue;
    const Connection& connection = found->second;
    int users = 0;
    for (const auto& [key, run] : runs_) {
      const bool writes = run.node->to.connection == name;
      if (writes && name == node.to.connection && connection.connector->single_writer) {
        return fmt::format("waits for {}, as {} takes one writer at a time", key.text(), name);
      }
      if (writes || reads_from(*run.node, name)) ++users;
    }
    if (connection.max_runs && users >= *connection.max_runs) {
      return fmt::format("waits for connection {}, which has max_runs: {}", name, *connection.max_runs);
    }
  }
  return std::nullopt;
}

}  // namespace daysync
