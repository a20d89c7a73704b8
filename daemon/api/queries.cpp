#include "daemon/api/queries.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "daemon/api/arguments.hpp"
#include "daemon/api/cause_documents.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/api/grid.hpp"

namespace daysync {
namespace {

constexpr std::int64_t default_history_limit = 50;
constexpr std::int64_t greatest_history_limit = 100'000;

struct Standing {
  InstanceKey key;
  State state;
};

// Each node's instance on the date, or a once node's only one.
std::vector<Standing> standings_on(const Engine& engine, BizDate date, Instant now) {
  const auto states = engine.history().instances().states_on(date);
  std::vector<Standing> standings;
  standings.reserve(engine.config().nodes.size());
  for (const Node& node : engine.config().nodes) {
    if (node.schedule.once()) {
      const Instance single = engine.scheduler().inspect({node.name, date}, now);
      standings.push_back({single.key, single.state});
    } else {
      const auto found = states.find(node.name);
      standings.push_back({{node.name, date}, found == states.end() ? State::waiting : found->second});
    }
  }
  return standings;
}

// Adds the other open and failed instances of the configuration's nodes, by date.
void add_unfinished(const Engine& engine, std::vector<Standing>& standings) {
  InstanceTable& table = engine.history().instances();
  const auto first_added = std::ssize(standings);
  for (const auto& instances : {table.failed_instances(), table.open_instances()}) {
    for (const Instance& instance : instances) {
      const auto node = engine.config().index.find(instance.key.node);
      if (node == engine.config().index.end() || standings[node->second].key == instance.key) continue;
      standings.push_back({instance.key, instance.state});
    }
  }
  std::ranges::stable_sort(standings.begin() + first_added, standings.end(), {},
                           [](const Standing& standing) { return standing.key.date; });
}

// Leaves the `limit` that most need a look, in their order.
void keep_most_pressing(std::vector<Standing>& standings, std::map<State, std::int64_t> counts,
                        std::int64_t limit) {
  for (const State state : {State::failed, State::running, State::cancelled, State::held, State::waiting,
                            State::skipped, State::kept, State::passed, State::succeeded}) {
    counts[state] = std::min(counts[state], limit);
    limit -= counts[state];
  }
  std::vector<Standing> kept;
  for (Standing& standing : standings) {
    if (counts[standing.state]-- > 0) kept.push_back(std::move(standing));
  }
  standings = std::move(kept);
}

Json parked_nodes(const Engine& engine) {
  Json parked = Json::object();
  for (const Node& node : engine.config().nodes) {
    const Recurrence recurrence = engine.scheduler().recurrence(node.name);
    if (recurrence != Recurrence::normal) parked[node.name] = to_string(recurrence);
  }
  return parked;
}

Json list_root_causes(const Engine& engine, std::optional<BizDate> date) {
  Json causes = Json::array();
  for (const RootCause& cause : engine.scheduler().root_causes(wall_time())) {
    if (!date || std::ranges::count(cause.reach(), *date, &InstanceKey::date) > 0) {
      causes.push_back(cause_document(cause));
    }
  }
  return {{"ok", true},
          {"daemon", daemon_document(engine)},
          {"instances", Json::array()},
          {"causes", std::move(causes)},
          {"notices", status_notices(engine)}};
}

}  // namespace

Json query_status(const Engine& engine, const Json& request) {
  const Arguments arguments(request, engine.config(), {"date", "nodes", "limit", "days"});
  Json grid;
  if (arguments.text("days")) {
    grid = query_grid(engine, {{"days", request.at("days")},
                               {"to", or_null(arguments.text("date"))},
                               {"nodes", request.value("nodes", Json())}});
  }
  const sqlite::Statement snapshot = engine.history().hold_snapshot();
  const std::optional<BizDate> asked = arguments.date("date");
  const BizDate yesterday = arguments.yesterday();
  const BizDate date =
      asked ? *asked : engine.history().instances().latest_date(yesterday).value_or(yesterday);
  const std::vector<std::string> named = arguments.nodes();
  const std::set<std::string_view> wanted(named.begin(), named.end());

  const Instant now = wall_time();
  std::vector<Standing> standings = standings_on(engine, date, now);
  if (!asked) add_unfinished(engine, standings);
  if (!wanted.empty())
    std::erase_if(standings, [&](const Standing& one) { return !wanted.contains(one.key.node); });
  std::map<State, std::int64_t> counts;
  for (const Standing& standing : standings) ++counts[standing.state];
  const auto limit = arguments.number("limit", 1, std::numeric_limits<int>::max());
  const bool more = limit && std::ssize(standings) > *limit;
  if (more) keep_most_pressing(standings, counts, *limit);

  Json instances = Json::array();
  for (const Standing& standing : standings)
    instances.push_back(instance_document(engine.scheduler().inspect(standing.key, now), engine));
  Json count_document = Json::object();
  for (const auto& [state, count] : counts) count_document[std::string(to_string(state))] = count;
  Json document{{"ok", true},
                {"bizdate", date.compact()},
                {"daemon", daemon_document(engine)},
                {"instances", std::move(instances)},
                {"counts", std::move(count_document)},
                {"more", more},
                {"recurrences", parked_nodes(engine)},
                {"notices", status_notices(engine)}};
  if (grid.is_null()) return document;
  document["grid"] = std::move(grid);
  std::vector<InstanceKey> unfinished;
  for (const Standing& standing : standings) {
    if (!ended_well(standing.state)) unfinished.push_back(standing.key);
  }
  document["causes"] = causes_behind(unfinished, engine.scheduler(), now);
  return document;
}

std::vector<std::string> nodes_with_history(const Engine& engine, const Arguments& arguments) {
  std::vector<std::string> names = arguments.names();
  for (const std::string& name : names) {
    if (engine.history().runs().latest({.node = name}).empty()) engine.config().index_of(name);
  }
  return names;
}

Json query_history(const Engine& engine, const Json& request) {
  const Arguments arguments(request, engine.config(), {"nodes", "date", "limit"});
  RunTable& table = engine.history().runs();
  const std::int64_t limit =
      arguments.number("limit", 1, greatest_history_limit).value_or(default_history_limit);
  RunFilter filter{.date = arguments.date("date"), .limit = limit + 1};
  const std::vector<std::string> nodes = nodes_with_history(engine, arguments);
  std::vector<Run> runs = nodes.empty() ? table.latest(filter) : std::vector<Run>{};
  for (const std::string& node : nodes) {
    filter.node = node;
    std::ranges::move(table.latest(filter), std::back_inserter(runs));
  }
  std::ranges::sort(runs, std::greater{}, [](const Run& run) { return std::tie(run.started_at, run.id); });
  const bool more = std::ssize(runs) > limit;
  if (more) runs.resize(limit);

  Json documents = Json::array();
  for (const Run& run : runs) {
    const Run* running = engine.running(run.key);
    Json document =
        run_document(running != nullptr && running->id == run.id ? *running : run, engine.config().zone);
    Json& receipts = document["receipts"] = Json::array();
    for (const std::string& receipt : table.receipts_of(run.id)) receipts.push_back(Json::parse(receipt));
    documents.push_back(std::move(document));
  }
  return {{"ok", true}, {"runs", std::move(documents)}, {"more", more}};
}

Json query_why(const Engine& engine, const Json& request) {
  const Arguments arguments(request, engine.config(), {"nodes", "date"});
  if (arguments.names().empty()) return list_root_causes(engine, arguments.date("date"));
  InstanceKey key{.node = arguments.one_node(), .date = arguments.yesterday()};
  if (const auto date = arguments.date("date")) {
    key.date = *date;
  } else if (const auto latest =
                 engine.history().instances().last_before(key.node, key.date + 2, InstanceStore::Filter::any);
             latest && !ended_well(latest->state)) {
    key = latest->key;
  }
  const Instant now = wall_time();
  Json chain = Json::array();
  std::vector<InstanceKey> links;
  for (const Instance& instance : engine.scheduler().why(key, now)) {
    chain.push_back(instance_document(instance, engine));
    links.push_back(instance.key);
  }
  return {{"ok", true},
          {"daemon", daemon_document(engine)},
          {"instances", std::move(chain)},
          {"causes", causes_behind(links, engine.scheduler(), now)},
          {"notices", status_notices(engine)}};
}

}  // namespace daysync
