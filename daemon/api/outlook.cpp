#include "daemon/api/outlook.hpp"

#include "core/schedule/board.hpp"
#include "daemon/api/arguments.hpp"
#include "daemon/api/documents.hpp"

namespace daysync {
namespace {

std::string table_label(const TableRef& table) {
  return table.slice.table.name.empty() ? table.connection
                                        : table.connection + "." + table.slice.table.text();
}

}  // namespace

Json query_dag(const Engine& engine, const Json& request) {
  const Arguments none(request, engine.config(), {});
  Json nodes = Json::array();
  for (const Node& node : engine.config().nodes) {
    Json::object_t fields;
    fields.emplace("node", node.name);
    fields.emplace("kind", to_string(node.kind));
    fields.emplace("from", table_label(node.from));
    fields.emplace("to", table_label(node.writes.empty() ? node.to : node.writes.front()));
    fields.emplace("schedule", node.schedule.text());
    fields.emplace("parents", node.parents);
    nodes.emplace_back(std::move(fields));
  }
  return {{"ok", true}, {"nodes", std::move(nodes)}};
}

// A second scheduler takes the request, in a transaction that is never committed.
Json query_rerun_preview(const Engine& engine, const Json& request) {
  const Arguments arguments(request, engine.config(), {"date", "nodes", "only", "failed"});
  const BizDate date = arguments.date("date").value_or(arguments.yesterday());
  const bool failed = arguments.flag("failed");
  const RunRequest rerun{.dates = failed && !arguments.date("date") ? all_dates : DateRange{date, date},
                         .nodes = arguments.nodes(),
                         .rerun = true,
                         .only = arguments.flag("only"),
                         .failed = failed};
  const sqlite::Transaction undone = engine.history().transaction();
  const std::shared_ptr<const Config> borrowed(std::shared_ptr<void>(), &engine.config());
  const Submission submission =
      Scheduler(borrowed, engine.history().instances(), Scheduler::Mode::serving).submit(rerun, wall_time());
  Json instances = Json::array();
  for (const InstanceKey& key : submission.instances) {
    instances.push_back({{"node", key.node}, {"bizdate", key.date.compact()}});
  }
  Json left_alone = Json::array();
  for (const Instance& instance : submission.left_alone)
    left_alone.push_back(instance_document(instance, engine));
  return {{"ok", true}, {"instances", std::move(instances)}, {"left_alone", std::move(left_alone)}};
}

}  // namespace daysync
