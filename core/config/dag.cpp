#include "core/config/dag.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>

#include "core/config/keys.hpp"
#include "core/config/limits.hpp"
#include "core/config/scalars.hpp"
#include "core/config/writer_index.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

struct Dependency {
  enum class Cause : std::uint8_t { after, reads, once };

  NodeIndex parent = 0;
  Cause cause = Cause::after;
  int line = 0;
  const TableUse* table = nullptr;
};

std::string partition_columns(const TableUse& table) {
  std::vector<std::string> names;
  for (const auto& part : table.slice.partition) names.push_back(lowercase(part.column));
  return names.empty() ? "with no partition" : fmt::format("partitioned by ({})", fmt::join(names, ", "));
}

void sort_without_repeats(std::vector<NodeIndex>& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

class Linker {
 public:
  Linker(std::vector<NodeDraft>& drafts, bool complete, Problems& problems)
      : drafts_(drafts),
        complete_(complete),
        problems_(problems),
        dependencies_(drafts.size()),
        previous_(drafts.size()) {}

  void link() {
    for (NodeIndex i = 0; i < drafts_.size(); ++i) index(i);
    for (NodeIndex i = 0; i < drafts_.size() && !problems_.full(); ++i) {
      if (!find_dependencies(i)) return;
    }
    const auto order = parents_first();
    if (order.size() < drafts_.size()) report_cycles();
    if (problems_.empty()) rearrange(order);
  }

 private:
  const std::string& name(NodeIndex i) const { return drafts_[i].node.name; }

  void index(NodeIndex i) {
    names_.push_back(name(i));
    positions_.emplace(name(i), i);
    for (const auto& table : drafts_[i].writes) {
      const auto* other = writers_.find_any(table);
      if (other != nullptr && partition_columns(table) != partition_columns(*other->table)) {
        report_disagreement(i, table, *other);
        continue;
      }
      writers_.add(i, table);
      if (drafts_[i].node.schedule.once()) once_writers_.add(i, table);
    }
  }

  void report_disagreement(NodeIndex i, const TableUse& table, const WriterIndex::Writer& other) {
    const bool vague = table.slice.table.schema.empty() != other.table->slice.table.schema.empty();
    problems_.add({drafts_[i].place.file, table.line},
                  fmt::format("node {} writes {} {}, but node {} ({}) writes it {}", cited(name(i)),
                              cited(table.text()), partition_columns(table), cited(name(other.node)),
                              drafts_[other.node].node.location, partition_columns(*other.table)),
                  vague ? "if they are in different schemas, name the schema of both"
                        : "give both the same partition columns, or different tables");
  }

  std::optional<NodeIndex> resolve(NodeIndex i, const NodeMention& mention, std::string_view key) {
    if (const auto found = positions_.find(mention.name); found != positions_.end()) return found->second;
    if (!complete_ || problems_.full()) return std::nullopt;
    auto hint = suggest_or_list(mention.name, names_);
    if (mention.name.contains(',')) hint = "write a list in brackets, like [a, b]";
    if (key == "after_previous" &&
        std::ranges::count(KeyList{"yes", "true", "self"}, lowercase(mention.name)) > 0) {
      hint = "it takes names; to wait for this node's own previous date, write its name";
    }
    problems_.add({drafts_[i].place.file, mention.line},
                  fmt::format("{}: unknown node {}", key, cited(mention.name)), hint);
    return std::nullopt;
  }

  // False past the limit.
  bool add_writers(NodeIndex i, const std::vector<TableUse>& tables, const WriterIndex& index,
                   Dependency::Cause cause) {
    for (const auto& table : tables) {
      for (const auto& writer : index.find(table)) {
        if (writer.node != i) dependencies_[i].push_back({writer.node, cause, table.line, &table});
        if (++count_ <= config_limits::dependencies) continue;
        problems_.add(drafts_[i].place,
                      fmt::format("the nodes have more than {} dependencies", config_limits::dependencies),
                      "where many nodes read what many write, put one node between them");
        return false;
      }
    }
    return true;
  }

  bool find_dependencies(NodeIndex i) {
    const auto& draft = drafts_[i];
    for (const auto& mention : draft.after) {
      if (const auto parent = resolve(i, mention, "after"))
        dependencies_[i].push_back({*parent, Dependency::Cause::after, mention.line});
    }
    for (const auto& mention : draft.after_previous) {
      if (const auto other = resolve(i, mention, "after_previous")) previous_[i].push_back(*other);
    }
    count_ += draft.after.size() + draft.after_previous.size();
    return add_writers(i, draft.reads, writers_, Dependency::Cause::reads) &&
           (draft.node.schedule.once() ||
            add_writers(i, draft.writes, once_writers_, Dependency::Cause::once));
  }

  // Leaves out the nodes in or below a cycle.
  std::vector<NodeIndex> parents_first() const {
    std::vector<std::vector<NodeIndex>> children(drafts_.size());
    std::vector<std::size_t> waiting(drafts_.size());
    std::priority_queue<NodeIndex, std::vector<NodeIndex>, std::greater<>> ready;
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      for (const auto& dependency : dependencies_[i]) children[dependency.parent].push_back(i);
      waiting[i] = dependencies_[i].size();
      if (waiting[i] == 0) ready.push(i);
    }
    std::vector<NodeIndex> order;
    while (!ready.empty()) {
      order.push_back(ready.top());
      ready.pop();
      for (const auto child : children[order.back()]) {
        if (--waiting[child] == 0) ready.push(child);
      }
    }
    return order;
  }

  struct Step {
    NodeIndex node = 0;
    std::size_t followed = 0;  // how many of its dependencies; the last of them leads to the next step
  };

  // A depth-first search. Of cycles that share a node, it reports one.
  void report_cycles() {
    constexpr auto unseen = static_cast<std::size_t>(-1);
    constexpr auto done = unseen - 1;
    std::vector<std::size_t> depth(drafts_.size(), unseen);
    std::vector<Step> path;
    std::size_t reported = 0;  // the steps before this one are in or above a reported cycle
    const auto enter = [&](NodeIndex node) {
      if (depth[node] != unseen) return;
      depth[node] = path.size();
      path.push_back({node});
    };
    for (NodeIndex root = 0; root < drafts_.size(); ++root) {
      for (enter(root); !path.empty();) {
        auto& step = path.back();
        if (step.followed == dependencies_[step.node].size()) {
          depth[step.node] = done;
          path.pop_back();
          reported = std::min(reported, path.size());
          continue;
        }
        const auto parent = dependencies_[step.node][step.followed++].parent;
        if (depth[parent] < done && depth[parent] >= reported) {
          report_cycle(std::span(path).subspan(depth[parent]));
          reported = path.size();
        }
        enter(parent);
      }
    }
  }

  void report_cycle(std::span<const Step> cycle) {
    std::string names;
    std::string causes;
    for (const auto& [node, followed] : cycle) {
      const auto& dependency = dependencies_[node][followed - 1];
      std::string cause = "it is named in after";
      if (dependency.table != nullptr) {
        cause = dependency.cause == Dependency::Cause::reads
                    ? fmt::format("it writes {}, which {} reads", dependency.table->text(), name(node))
                    : fmt::format("it runs once, and both write {}", dependency.table->text());
      }
      names += name(node) + " -> ";
      causes += fmt::format("\n  {} waits for {}: {} ({}:{})", name(node), name(dependency.parent), cause,
                            drafts_[node].place.file, dependency.line);
    }
    problems_.add(
        drafts_[cycle.front().node].place,
        fmt::format("nodes wait for each other in a cycle: {}{}{}", names, name(cycle.front().node), causes),
        "remove one of these; to wait for a node's previous date, use after_previous");
  }

  void rearrange(const std::vector<NodeIndex>& order) {
    std::vector<NodeIndex> moved_to(order.size());
    for (NodeIndex i = 0; i < order.size(); ++i) moved_to[order[i]] = i;
    for (NodeIndex i = 0; i < order.size(); ++i) {
      auto& node = drafts_[i].node;
      for (const auto& dependency : dependencies_[i]) {
        auto& parent = drafts_[dependency.parent].node;
        node.parents.push_back(moved_to[dependency.parent]);
        parent.children.push_back(moved_to[i]);
        if (dependency.cause != Dependency::Cause::reads) continue;
        node.writers.push_back(moved_to[dependency.parent]);
        parent.readers.push_back(moved_to[i]);
      }
      for (const auto other : previous_[i]) {
        node.after_previous.push_back(moved_to[other]);
        drafts_[other].node.before_next.push_back(moved_to[i]);
      }
    }
    std::vector<NodeDraft> ordered;
    ordered.reserve(order.size());
    for (const auto i : order) {
      auto& node = ordered.emplace_back(std::move(drafts_[i])).node;
      for (auto* list : {&node.parents, &node.children, &node.writers, &node.readers, &node.after_previous,
                         &node.before_next}) {
        sort_without_repeats(*list);
      }
    }
    drafts_ = std::move(ordered);
  }

  std::vector<NodeDraft>& drafts_;
  bool complete_;
  Problems& problems_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, NodeIndex> positions_;
  WriterIndex writers_;
  WriterIndex once_writers_;
  std::vector<std::vector<Dependency>> dependencies_;
  std::vector<std::vector<NodeIndex>> previous_;
  std::size_t count_ = 0;
};

}  // namespace

void link_nodes(std::vector<NodeDraft>& drafts, bool complete, Problems& problems) {
  Linker(drafts, complete, problems).link();
}

}  // namespace daysync
