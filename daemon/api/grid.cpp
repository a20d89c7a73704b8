#include "daemon/api/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "daemon/api/arguments.hpp"
#include "daemon/api/documents.hpp"

namespace daysync {
namespace {

constexpr int usual_grid_days = 14;
constexpr int most_grid_days = 366;
constexpr std::int64_t most_grid_cells = 2'000'000;

constexpr char no_instance = '.';
constexpr std::string_view state_letters = "whrskpxfc";  // in the order of State

struct GridRow {
  const Node* node = nullptr;
  std::string states;
  std::optional<std::int64_t> rows;
  std::optional<std::pair<BizDate, State>> unfinished;
};

DateRange grid_dates(const Engine& engine, const Arguments& arguments) {
  const std::optional<BizDate> first = arguments.date("date");
  const std::optional<BizDate> last = arguments.date("to");
  const std::optional<std::int64_t> asked_days = arguments.number("days", 1, most_grid_days);
  const int days = static_cast<int>(asked_days.value_or(usual_grid_days));
  if (!first) {
    const BizDate yesterday = arguments.yesterday();
    const BizDate end =
        last ? *last : engine.history().instances().latest_date(yesterday + 1).value_or(yesterday);
    return {.first = end - (days - 1), .last = end};
  }
  if (last && asked_days) throw Error(ErrorCode::usage, "give at most two of `date`, `to` and `days`");
  const BizDate end = last.value_or(*first + (days - 1));
  if (end < *first || end - *first >= most_grid_days) {
    throw Error(ErrorCode::usage,
                fmt::format("`to` must be from 0 to {} days after `date`", most_grid_days - 1));
  }
  return {.first = *first, .last = end};
}

std::vector<GridRow> empty_grid(const Config& config, const std::vector<std::string>& named, int days) {
  std::vector<bool> wanted(config.nodes.size(), named.empty());
  for (const std::string& name : named) wanted[config.index_of(name)] = true;
  if (std::ranges::count(wanted, true) * days > most_grid_cells) {
    throw Error(ErrorCode::usage, fmt::format("a grid may have {} cells at most", most_grid_cells),
                "ask for fewer dates or nodes");
  }
  std::vector<GridRow> grid;
  for (NodeIndex index = 0; index < wanted.size(); ++index) {
    if (wanted[index])
      grid.push_back({.node = &config.nodes[index], .states = std::string(days, no_instance)});
  }
  return grid;
}

void fill_grid(std::vector<GridRow>& grid, InstanceTable& table, DateRange dates) {
  std::unordered_map<std::string_view, GridRow*> by_name;
  for (GridRow& row : grid) by_name[row.node->name] = &row;
  table.visit(dates, [&](const InstanceTable::Cell& cell) {
    const auto found = by_name.find(cell.node);
    if (found == by_name.end()) return;
    found->second->states[cell.date - dates.first] = state_letters[static_cast<std::size_t>(cell.state)];
    if (cell.rows) found->second->rows = cell.rows;
  });
  for (const auto& instances : {table.failed_instances(), table.open_instances()}) {
    for (const Instance& instance : instances) {
      const auto found = by_name.find(instance.key.node);
      if (found == by_name.end() || found->second->unfinished) continue;
      found->second->unfinished = {instance.key.date, instance.state};
    }
  }
}

Json grid_row_document(GridRow& row, const Engine& engine, BizDate last) {
  const auto dated = [](BizDate date, State state) {
    return Json{{"bizdate", date.compact()}, {"state", to_string(state)}};
  };
  const Node& node = *row.node;
  Json::object_t fields;
  fields.emplace("node", node.name);
  fields.emplace("kind", to_string(node.kind));
  fields.emplace("recurrence", to_string(engine.scheduler().recurrence(node.name)));
  fields.emplace("rows", or_null(row.rows));
  fields.emplace("states", std::move(row.states));
  if (row.unfinished) fields.emplace("unfinished", dated(row.unfinished->first, row.unfinished->second));
  if (node.schedule.once()) {
    const Instance single = engine.scheduler().inspect({node.name, last}, wall_time());
    fields.emplace("once", dated(single.key.date, single.state));
  }
  return fields;
}

}  // namespace

Json query_grid(const Engine& engine, const Json& request) {
  const Arguments arguments(request, engine.config(), {"date", "to", "days", "nodes"});
  const sqlite::Statement snapshot = engine.history().hold_snapshot();
  const DateRange range = grid_dates(engine, arguments);
  std::vector<GridRow> grid = empty_grid(engine.config(), arguments.nodes(), range.last - range.first + 1);
  fill_grid(grid, engine.history().instances(), range);

  Json dates = Json::array();
  for (BizDate date = range.first; date <= range.last; ++date) dates.push_back(date.compact());
  Json nodes = Json::array();
  for (GridRow& row : grid) nodes.push_back(grid_row_document(row, engine, range.last));
  Json legend = Json::object();
  for (std::size_t state = 0; state < state_letters.size(); ++state) {
    legend[std::string(1, state_letters[state])] = to_string(static_cast<State>(state));
  }
  return {{"ok", true},
          {"dates", std::move(dates)},
          {"nodes", std::move(nodes)},
          {"legend", std::move(legend)},
          {"today", (arguments.yesterday() + 1).compact()},
          {"daemon", daemon_document(engine)},
          {"notices", status_notices(engine)}};
}

}  // namespace daysync
