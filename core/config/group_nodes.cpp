#include "core/config/group_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "core/config/limits.hpp"
#include "core/config/probe.hpp"
#include "core/config/writer_index.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::size_t most_remarks_a_group = 10;

NodeDraft obstructed(const NodeDraft& entry, std::string name, Error obstacle) {
  NodeDraft draft = entry;
  draft.node.name = std::move(name);
  draft.node.obstacle = std::move(obstacle);
  draft.writes.clear();
  return draft;
}

// A mirror needs a key, and without the cursor that was asked for it would cost more than a full copy.
void fit_to_table(Node& node, const KnownTable& table) {
  if (!table.has_groups_key) node.key.clear();
  const bool lacks_cursor = !node.cursor.empty() && table.cursor.empty();
  if (!node.cursor.empty()) node.cursor = table.cursor;
  if (node.kind == NodeKind::mirror && (lacks_cursor || (node.key.empty() && !table.has_primary_key))) {
    node.kind = NodeKind::full;
    node.cursor.clear();
  } else if (lacks_cursor) {
    node.obstacle.emplace(ErrorCode::schema,
                          fmt::format("{} has no column to serve as the group's cursor", table.name.text()),
                          "list the table under exclude, and give it a node of its own");
  }
}

NodeDraft node_for_table(const NodeDraft& entry, const KnownTable& table) {
  NodeDraft draft = entry;
  Node& node = draft.node;
  node.name = entry.group->node_name(entry.node.name, table.name);
  node.from.slice.table = TableGroup::as_setting(table.name);
  node.to.slice.table = entry.group->target_of(table.name);
  node.writes = {node.to};
  draft.reads.front().slice.table = table.name;
  draft.writes.front().slice = node.expand(node.to.slice, probe_date);
  fit_to_table(node, table);
  if (table.vanished) {
    node.obstacle.emplace(
        ErrorCode::schema,
        fmt::format("{} is no longer in the source, or may no longer be read; its copy {} is kept",
                    draft.reads.front().text(), draft.writes.front().text()),
        "if it is gone for good, list it under exclude");
    // No later date would bring this date's rows, so it must stay open until the table is back.
    node.obstacle_is_harmless = node.kind != NodeKind::incremental && !varies_with_date(node, node.where);
  }
  return draft;
}

// Unlike same_table(), for a decision that leaves a table out.
bool surely_same_table(const TableUse& one, const TableUse& other) {
  const auto schema = [](const TableUse& use) {
    return use.slice.table.schema.empty() ? use.connection->endpoint.database : use.slice.table.schema;
  };
  return one.connection->address == other.connection->address &&
         one.slice.table.name == other.slice.table.name && schema(one) == schema(other);
}

// Of one table: whether both can be written.
bool are_apart(const Partition& one, const Partition& other) {
  return one != other && std::ranges::equal(one, other, equal_ignoring_case, &PartitionValue::column,
                                            &PartitionValue::column);
}

class GroupExpansion {
 public:
  GroupExpansion(const std::vector<NodeDraft>& entries, const Catalog& catalog, Problems& problems)
      : entries_(entries), catalog_(catalog), problems_(problems) {}

  std::vector<NodeDraft> expand(std::vector<TableRemark>& remarks) {
    for (const NodeDraft& entry : entries_) {
      if (entry.group) {
        add_group(entry);
      } else {
        drafts_.push_back(entry);
      }
    }
    leave_out_what_others_copy();
    obstruct_rivals();
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      if (!left_out_.contains(i)) names_.emplace(drafts_[i].node.name, i);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): it may add drafts
    for (NodeIndex i = 0; i < drafts_.size(); ++i) resolve_mentions(drafts_[i]);
    std::vector<NodeDraft> result;
    result.reserve(drafts_.size());
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      if (!left_out_.contains(i)) result.push_back(std::move(drafts_[i]));
    }
    remarks = remarks_on(result);
    return result;
  }

 private:
  // One of a group's tables, and not the group itself.
  static bool is_table_node(const NodeDraft& draft) {
    return draft.group && draft.node.name != draft.node.group;
  }

  void add_group(const NodeDraft& entry) {
    const std::string& name = entry.node.name;
    groups_.emplace(name, &entry);
    const GroupListing& listing = catalog_.groups.at(name);
    if (drafts_.size() + listing.tables.size() > config_limits::nodes) {
      problems_.add(
          entry.place,
          fmt::format("with the tables of {}, there are more than {} nodes", name, config_limits::nodes),
          "split them between daemons");
      return;
    }
    std::set<const TableSelector::Pattern*> matched;
    for (const KnownTable& table : listing.tables) {
      drafts_.push_back(node_for_table(entry, table));
      matched.insert(entry.group->from.find(table.name));
    }
    if (std::ranges::all_of(listing.tables, &KnownTable::vanished)) {
      drafts_.push_back(obstructed(entry, name, why_empty(entry, listing)));
      empty_groups_.push_back(&entry);
      return;
    }
    for (const auto& pattern : entry.group->from.patterns()) {
      const TableName table{pattern.schema.text, pattern.name.text};
      if (!pattern.is_plain() || !entry.group->takes(table) ||
          !matched.insert(entry.group->from.find(table)).second)
        continue;
      drafts_.emplace_back(node_for_table(entry, {.name = table}))
          .node.obstacle.emplace(ErrorCode::schema,
                                 fmt::format("{} has no table {}", entry.node.from.connection, table.text()),
                                 "correct from, or grant SELECT on the table");
    }
  }

  static Error why_empty(const NodeDraft& entry, const GroupListing& listing) {
    if (!listing.failure.empty())
      return {ErrorCode::unavailable, "its tables cannot be listed: " + listing.failure, listing.hint};
    if (!listing.listed)
      return {ErrorCode::unavailable, "its tables have not been listed yet",
              "the first run does that; to look now: daysync check --connect"};
    return {ErrorCode::schema, fmt::format("no table matches {}", entry.node.from.text()),
            "check the URL's database, from and exclude, and that the user may read the tables"};
  }

  void leave_out_what_others_copy() {
    WriterIndex writers;
    WriterIndex copiers;  // by what they read
    std::set<std::string_view> own_names;
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      const NodeDraft& draft = drafts_[i];
      if (!draft.group) own_names.insert(draft.node.name);
      for (const TableUse& table : draft.writes) writers.add(i, table);
      for (const TableUse& table : draft.reads) {
        if (draft.node.copies() && !table.declared && !draft.writes.empty()) copiers.add(i, table);
      }
    }
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      const NodeDraft& draft = drafts_[i];
      if (!is_table_node(draft)) continue;
      const TableUse& source = draft.reads.front();
      const bool is_a_copy = source.connection->address == draft.writes.front().connection->address &&
                             writers.find_any(source) != nullptr;
      const auto takes_over = [&](const WriterIndex::Writer& other) { return stands_in_for(other, i); };
      if (is_a_copy || own_names.contains(draft.node.name) ||
          std::ranges::any_of(copiers.find(source), takes_over))
        left_out_.insert(i);
    }
  }

  // `copier` may read the table of a group's node.
  bool stands_in_for(const WriterIndex::Writer& copier, NodeIndex member) const {
    const NodeDraft& other = drafts_[copier.node];
    const TableUse& source = drafts_[member].reads.front();
    const TableUse& target = drafts_[member].writes.front();
    if (other.node.schedule.once() || copier.table->slice.table.name != source.slice.table.name) return false;
    if (other.writes.front().same_table_as(target)) return !other.group || copier.node < member;
    const bool takes_all = other.node.where.empty() || other.node.kind == NodeKind::incremental;
    return !other.group && takes_all && !other.node.schedule.manual() &&
           surely_same_table(*copier.table, source) &&
           other.writes.front().connection->address == target.connection->address;
  }

  // Neither of two tables gets a target that they share, since only the state could tell which came first.
  void obstruct_rivals() {
    WriterIndex writers;
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      if (left_out_.contains(i)) continue;
      for (const TableUse& table : drafts_[i].writes) writers.add(i, table);
    }
    std::vector<NodeIndex> yielding;
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      NodeDraft& draft = drafts_[i];
      if (!is_table_node(draft) || left_out_.contains(i)) continue;
      const TableUse& target = draft.writes.front();
      for (const auto& [other, table] : writers.find(target)) {
        const Node& rival = drafts_[other].node;
        const bool first_load = rival.schedule.once() && rival.group.empty() &&
                                rival.from.slice.table.name == draft.node.from.slice.table.name;
        if (other == i || first_load || are_apart(target.slice.partition, table->slice.partition)) continue;
        draft.node.obstacle.emplace(ErrorCode::conflict,
                                    fmt::format("{} would go into {}, which {} writes too",
                                                draft.reads.front().text(), target.text(), rival.name),
                                    "give one a node of its own with another target, or list it under "
                                    "exclude; in double quotes a name's case counts");
        draft.node.obstacle_is_harmless = false;
        if (!std::ranges::equal(target.slice.partition, table->slice.partition, {}, &PartitionValue::column,
                                &PartitionValue::column))
          yielding.push_back(i);
      }
    }
    // The linker would refuse the whole file.
    for (const NodeIndex i : yielding) drafts_[i].writes.clear();
  }

  void resolve_mentions(NodeDraft& draft) {
    for (auto* mentions : {&draft.after, &draft.after_previous}) {
      for (const NodeMention& mention : std::exchange(*mentions, {})) {
        const bool own_previous = mentions == &draft.after_previous && mention.name == draft.node.group;
        for (auto& name : own_previous ? std::vector{draft.node.name} : nodes_meant_by(mention)) {
          // Only a group that names itself is at fault.
          const bool itself = name == draft.node.name && mentions == &draft.after &&
                              mention.name != draft.node.group &&
                              groups_.contains(mention.name.substr(0, mention.name.find('.')));
          if (!itself) mentions->push_back({std::move(name), mention.line});
        }
      }
    }
    for (const NodeDraft* entry : empty_groups_) {
      const auto waits_for_it = [&](const NodeMention& mention) { return mention.name == draft.node.name; };
      if (!draft.group && std::ranges::none_of(entry->after, waits_for_it) &&
          std::ranges::any_of(draft.reads, [&](const TableUse& table) { return may_write(*entry, table); })) {
        draft.after.push_back({entry->node.name, draft.place.line});
      }
    }
  }

  // For a group whose tables are not known, and a table that no other node writes.
  bool may_write(const NodeDraft& entry, const TableUse& table) {
    if (entry.writes.empty() || entry.writes.front().connection->address != table.connection->address)
      return false;
    if (!own_writers_) {
      own_writers_.emplace();
      for (const NodeDraft& other : entries_) {
        for (const TableUse& written : other.writes) own_writers_->add(0, written);
      }
    }
    const TableName any = entry.node.expand(Slice{entry.group->target_of({"*", "*"})}, probe_date).table;
    return name_matches({.text = any.name}, table.slice.table.name) &&
           own_writers_->find_any(table) == nullptr;
  }

  std::vector<std::string> nodes_meant_by(const NodeMention& mention) {
    const auto group = groups_.find(mention.name.substr(0, mention.name.find('.')));
    if (group == groups_.end()) return {mention.name};
    if (mention.name != group->first) return {one_node_of(*group->second, mention.name)};
    if (mentions_ > config_limits::dependencies) return {};
    auto names = names_in_group(names_, group->first);
    mentions_ += names.size();
    if (mentions_ > config_limits::dependencies) {
      problems_.add(group->second->place,
                    fmt::format("the nodes have more than {} dependencies", config_limits::dependencies),
                    "where many nodes wait for a group, put one node between them");
    }
    return names;
  }

  std::string one_node_of(const NodeDraft& entry, const std::string& name) {
    if (const auto found = names_.find(name); found != names_.end()) {
      drafts_[found->second].node.obstacle_is_harmless = false;
      return name;
    }
    if (names_.contains(entry.node.name)) return entry.node.name;
    names_.emplace(name, drafts_.size());
    drafts_.push_back(
        obstructed(entry, name,
                   {ErrorCode::schema,
                    fmt::format("another node waits for it, but {} has no such table", entry.node.name),
                    "correct that node's after; a table that has a node of its own goes by that name"}));
    return name;
  }

  std::vector<TableRemark> remarks_on(const std::vector<NodeDraft>& drafts) const {
    std::vector<TableRemark> remarks;
    for (const auto& [name, listing] : catalog_.groups) {
      if (listing.failure.empty() || names_.contains(name)) continue;
      remarks.push_back(
          {name, "its tables cannot be listed, so any new ones are not copied yet: " + listing.failure,
           listing.hint});
    }
    std::map<std::string, std::size_t> counts;
    for (const NodeDraft& draft : drafts) {
      const Node& node = draft.node;
      if (node.obstacle && (++counts[node.group] <= most_remarks_a_group || node.name == node.group))
        remarks.push_back({node.name, node.obstacle->what(), node.obstacle->hint()});
    }
    for (const auto& [name, count] : counts) {
      if (count > most_remarks_a_group)
        remarks.push_back({name, fmt::format("{} of its nodes cannot copy their tables", count),
                           "daysync plan " + shell_word(name)});
    }
    return remarks;
  }

  const std::vector<NodeDraft>& entries_;
  const Catalog& catalog_;
  Problems& problems_;
  std::deque<NodeDraft> drafts_;
  std::set<NodeIndex> left_out_;
  std::map<std::string, const NodeDraft*> groups_;
  std::vector<const NodeDraft*> empty_groups_;
  std::optional<WriterIndex> own_writers_;
  std::map<std::string, NodeIndex, std::less<>> names_;
  std::size_t mentions_ = 0;
};

}  // namespace

std::vector<NodeDraft> make_group_nodes(const std::vector<NodeDraft>& entries, const Catalog& catalog,
                                        std::vector<TableRemark>& remarks, Problems& problems) {
  return GroupExpansion(entries, catalog, problems).expand(remarks);
}

}  // namespace daysync
