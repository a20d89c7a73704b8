#include "core/config/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/config/limits.hpp"
#include "core/config/probe.hpp"
#include "core/config/writer_index.hpp"
#include "core/sql/lexer.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

std::optional<std::string> clock_reading_in(std::string_view sql, const Dialect& dialect) {
  const auto tokens = tokenize_sql(sql, dialect);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    const bool call = token_at_is(tokens, i + 1, {"("});
    const bool no_arguments = call && token_at_is(tokens, i + 2, {")"});
    if (call &&
        token.is_any({"now", "curdate", "sysdate", "getdate", "utc_date", "utc_timestamp", "clock_timestamp",
                      "statement_timestamp", "transaction_timestamp", "curtime", "utc_time", "timeofday"})) {
      return std::string(token.text) + "()";
    }
    if (no_arguments && token.is_any({"unix_timestamp", "unixepoch", "date", "datetime"}))
      return std::string(token.text) + "()";
    if (token.is_any({"current_date", "current_timestamp", "localtimestamp", "current_time", "localtime"}))
      return std::string(token.text);
    if (i > 0 && equal_ignoring_case(token.text, "'now'") && tokens[i - 1].is_any({"(", ","})) return "'now'";
  }
  return std::nullopt;
}

// The tables that follow FROM or JOIN, less the names that WITH gives.
std::set<TableName> tables_named_in(std::string_view sql, const Dialect& dialect) {
  const auto tokens = tokenize_sql(sql, dialect);
  std::set<TableName> tables;
  std::set<TableName> own;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_name()) continue;
    const auto name = tokens[i].name(dialect);
    if (token_at_is(tokens, i + 1, {"as"}) && token_at_is(tokens, i + 2, {"("})) own.insert({"", name});
    if (i == 0 || !tokens[i - 1].is_any({"from", "join"})) continue;
    const bool qualified =
        token_at_is(tokens, i + 1, {"."}) && i + 2 < tokens.size() && tokens[i + 2].is_name();
    tables.insert(qualified ? TableName{name, tokens[i + 2].name(dialect)} : TableName{"", name});
  }
  std::erase_if(tables, [&](const auto& table) { return own.contains(table); });
  return tables;
}

bool has_off_days(const Schedule& schedule) {
  for (int days = 0; days < 62; ++days) {
    if (schedule.is_off_day(probe_date + days)) return true;
  }
  return false;
}

bool running_dates_share_a_slice(const Node& node) {
  if (node.writes_one_slice_a_date) return false;
  std::set<Slice> written;
  for (auto date = probe_date; date - probe_date < 2 * 366; ++date) {
    if (!node.schedule.is_off_day(date) && !written.insert(node.expand(node.to.slice, date)).second)
      return true;
  }
  return false;
}

class Reviewer {
 public:
  Reviewer(const std::vector<NodeDraft>& drafts, const Config& config)
      : drafts_(drafts), config_(config), visited_by_(drafts.size()) {
    for (NodeIndex i = 0; i < drafts.size(); ++i) {
      for (const auto& table : drafts[i].writes) writers_.add(i, table);
    }
  }

  std::vector<std::string> review() {
    for (NodeIndex i = 0; i < drafts_.size(); ++i) {
      const auto& node = drafts_[i].node;
      review_recurrence(node);
      review_texts(node);
      review_reads(drafts_[i]);
      review_undeclared_reads(i);
      if (!node.copies() || node.schedule.once()) continue;
      review_target(drafts_[i]);
      if (node.kind == NodeKind::incremental) review_increment(node);
    }
    return std::move(warnings_);
  }

 private:
  void warn(const Node& node, std::string_view text) {
    auto warning =
        fmt::format("{}: node \"{}\" {}", node.location, node.group.empty() ? node.name : node.group, text);
    if (given_.insert(warning).second) warnings_.push_back(std::move(warning));
  }

  // The one whose engine reads the node's own SQL.
  const Connection& connection_of(const Node& node) const {
    return config_.connections.at(node.kind == NodeKind::sql ? node.to.connection : node.from.connection);
  }

  void review_recurrence(const Node& node) {
    const bool parked =
        node.recurrence == Recurrence::skip_execution || node.recurrence == Recurrence::paused;
    if (!parked || node.schedule.kind != Schedule::Kind::recurring || node.children.empty()) return;
    warn(node, fmt::format("is parked ({}), so \"{}\" and its other descendants {}; a node that is to run "
                           "only once takes \"schedule: once\"",
                           to_string(node.recurrence), drafts_[node.children.front()].node.name,
                           node.recurrence == Recurrence::paused ? "wait" : "are skipped too"));
  }

  void review_texts(const Node& node) {
    for (const auto& [key, text] :
         {std::pair{"where", &node.where}, {"query", &node.query}, {"sql", &node.sql}}) {
      if (text->empty()) continue;
      const auto sql = node.expand(*text, probe_date);
      for (const char* bare : {"$bizdate", "$cyctime", "$gmtdate", "$bizmonth"}) {
        if (sql.contains(bare)) {
          warn(node,
               fmt::format("has {} in its {}, which is sent as it is; write ${{{}}}", bare, key, bare + 1));
        }
      }
      // A script may well stamp its rows with the time.
      if (text == &node.sql) continue;
      if (const auto clock = clock_reading_in(sql, connection_of(node).connector->dialect)) {
        warn(node, fmt::format("has {} in its {}, so a late run or a rerun picks other rows; use a parameter "
                               "such as ${{yyyy-mm-dd}}",
                               *clock, key));
      }
    }
    if (std::ranges::any_of(node.checks.assertions,
                            [](const auto& query) { return query.find("rows") == std::string::npos; })) {
      warn(node, "has an assert without ${rows}, which does not see the rows that are about to be published");
    }
  }

  bool waits_for_unknown_tables(const Node& node) const {
    return std::ranges::any_of(node.parents,
                               [&](NodeIndex i) { return drafts_[i].node.name == drafts_[i].node.group; });
  }

  void review_reads(const NodeDraft& draft) {
    for (const auto& table : draft.reads) {
      if (writers_.find_any(table) != nullptr || waits_for_unknown_tables(draft.node)) continue;
      if (table.declared) {
        warn(draft.node,
             fmt::format("reads {}, which no node writes, so it waits for nothing on that account",
                         table.text()));
      } else if (draft.node.kind == NodeKind::merge) {
        warn(draft.node, fmt::format("merges {}, which no node writes", table.text()));
      }
    }
  }

  void review_undeclared_reads(NodeIndex i) {
    const auto& node = drafts_[i].node;
    const auto& text = node.kind == NodeKind::sql ? node.sql : node.query;
    if (text.empty()) return;
    const auto& connection = connection_of(node);
    for (const auto& name : tables_named_in(node.expand(text, probe_date), connection.connector->dialect)) {
      const TableUse table{&connection, {name}};
      const auto* writer = writers_.find_any(table);
      const auto is_it = [&](const auto& own) { return own.same_table_as(table); };
      if (writer == nullptr || std::ranges::any_of(drafts_[i].writes, is_it) || may_follow(i, writer->node))
        continue;
      warn(node, fmt::format("uses {}, but does not wait for \"{}\", which writes it; add \"reads: {}\"",
                             name.text(), drafts_[writer->node].node.name, table.text()));
    }
  }

  // Whether an order was chosen for the two. It gives the benefit of the doubt once its searches grow long.
  bool may_follow(NodeIndex node, NodeIndex writer) {
    const auto& own = drafts_[node].node;
    if (std::ranges::binary_search(own.parents, writer) ||
        std::ranges::binary_search(own.after_previous, writer))
      return true;
    ++search_;
    for (std::vector<NodeIndex> pending{node}; !pending.empty();) {
      const auto& parents = drafts_[pending.back()].node.parents;
      pending.pop_back();
      for (const auto parent : parents) {
        if (parent == writer || ++steps_ > config_limits::dependencies) return true;
        if (parent > writer && std::exchange(visited_by_[parent], search_) != search_)
          pending.push_back(parent);
      }
    }
    return false;
  }

  void review_target(const NodeDraft& draft) {
    const auto& node = draft.node;
    const bool dated_rows = node.kind == NodeKind::incremental ||
                            has_moving_day_filter(node, connection_of(node).connector->dialect);
    const bool handed_on = node.to.slice.partition.empty() && !node.readers.empty();
    if (dated_rows && !handed_on && running_dates_share_a_slice(node)) {
      warn(node, node.to.slice.partition.empty()
                     ? "replaces its whole table with each date's rows, and no node reads it; add "
                       "\"partition: ds=${bizdate}\" to keep them"
                     : "has a partition that does not change with every date, so one date's rows replace "
                       "another's; use ${bizdate} in it");
    }
    if (node.schedule.manual() || node.start || node.end || node.obstacle) return;
    const auto& target = draft.writes.front();
    const auto [first, added] = copies_.try_emplace({target.connection->address, target.slice}, &node);
    if (!added) {
      warn(node, fmt::format("and \"{}\" write the same rows of {}, so only one's are kept; give each its "
                             "own table or partition",
                             first->second->name, target.text()));
    }
  }

  void review_increment(const Node& node) {
    const auto& dialect = connection_of(node).connector->dialect;
    if (can_reach_back(node, dialect)) return;
    if (node.cursor.empty() && !varies_with_date(node, node.where) && !varies_with_date(node, node.query)) {
      if (clock_reading_in(node.expand(node.where, probe_date), dialect)) return;
      warn(node,
           "has a where that is the same for every date; add \"cursor: column\", or use ${bizdate} in it");
    } else if (has_off_days(node.schedule)) {
      warn(node,
           "does not run every day, and its own filter must cover the days between, since only a cursor "
           "reaches back over them");
    }
  }

  const std::vector<NodeDraft>& drafts_;
  const Config& config_;
  WriterIndex writers_;
  std::map<std::pair<std::string, Slice>, const Node*> copies_;
  std::vector<std::size_t> visited_by_;  // the latest search that reached each node
  std::size_t search_ = 0;
  std::size_t steps_ = 0;
  std::set<std::string> given_;  // a group's nodes share theirs
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> find_warnings(const std::vector<NodeDraft>& drafts, const Config& config) {
  return Reviewer(drafts, config).review();
}

}  // namespace daysync
