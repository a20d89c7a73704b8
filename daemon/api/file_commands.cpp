#include "daemon/api/file_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/advice.hpp"
#include "daemon/api/arguments.hpp"
#include "daemon/api/condition_probes.hpp"
#include "daemon/api/documents.hpp"

namespace daysync {
namespace {

// For each node, the recurrence that it has: a command's, or else the file's.
std::vector<Recurrence> present_recurrences(const Config& config, std::vector<std::string>& warnings) {
  std::vector<Recurrence> recurrences;
  recurrences.reserve(config.nodes.size());
  for (const Node& node : config.nodes) recurrences.push_back(node.recurrence);
  try {
    const auto history = History::open_to_read(StateFolder(config.state_dir).history());
    if (!history) return recurrences;
    const Scheduler scheduler(std::make_shared<const Config>(config), history->instances(),
                              Scheduler::Mode::on_request);
    for (NodeIndex index = 0; index < config.nodes.size(); ++index) {
      recurrences[index] = scheduler.recurrence(config.nodes[index].name);
    }
  } catch (const Error& error) {
    warnings.push_back(fmt::format("recurrences set by command are not known: {}", error.what()));
  }
  return recurrences;
}

void warn_of_parked_nodes(const Config& config, std::vector<std::string>& warnings) {
  const std::vector<Recurrence> recurrences = present_recurrences(config, warnings);
  for (NodeIndex index = 0; index < config.nodes.size(); ++index) {
    const Node& node = config.nodes[index];
    const Recurrence recurrence = recurrences[index];
    // The loader has warned of those that the file parks.
    if (recurrence == Recurrence::normal || recurrence == node.recurrence) continue;
    if (node.schedule.once() || node.children.empty()) continue;
    std::vector<std::string_view> children;
    children.reserve(node.children.size());
    for (const NodeIndex child : node.children) children.emplace_back(config.nodes[child].name);
    warnings.push_back(
        fmt::format("{}: {} is set to {} by command, and has descendants ({}); to undo that: "
                    "{}",
                    node.location, node.name, to_string(recurrence), fmt::join(children, ", "),
                    advice::resume(node.name)));
  }
}

Json probe_document(const Config& config, const std::function<void(ProcessHost&)>& probe) {
  try {
    ProcessHost host(config, {}, [](const Report&) {});
    probe(host);
    return {{"ok", true}, {"message", ""}, {"hint", ""}};
  } catch (const Error& error) {
    return {{"ok", false}, {"message", PasswordMask(config).apply(error.what())}, {"hint", error.hint()}};
  }
}

// Each server is tried once before its nodes are, so one that is down costs one wait and one message.
Json probe_servers(const Config& config, BizDate date) {
  std::map<std::string_view, bool> written;
  for (const Node& node : config.nodes) {
    written.try_emplace(node.from.connection, false);
    written[node.to.connection] = true;
  }
  Json probes = Json::array();
  std::set<std::string_view> down;
  for (const auto& entry : config.connections) {
    const auto use = written.find(entry.first);
    if (use == written.end()) continue;
    Json probe = probe_document(config, [&](ProcessHost& host) {
      const SessionTime time{.zone = config.zone, .at = host.now()};
      if (use->second) {
        host.warehouse(entry.second, time);
      } else {
        host.source(entry.second, time);
      }
    });
    if (!probe.at("ok").get<bool>()) down.insert(entry.first);
    probe["connection"] = entry.first;
    probes.push_back(std::move(probe));
  }
  for (const Node& node : config.nodes) {
    if (node.to.connection.empty() || down.contains(node.from.connection) ||
        down.contains(node.to.connection)) {
      continue;
    }
    Json probe = probe_document(
        config, [&](ProcessHost& host) { probe_job({.config = config, .node = node, .date = date}, host); });
    probe["node"] = node.name;
    probe["location"] = node.location;
    probes.push_back(std::move(probe));
  }
  probe_conditions(config, date, probes);
  return probes;
}

}  // namespace

Json check_file(const Config& config, const Json& request) {
  const Arguments arguments(request, config, {"connect"});
  std::vector<std::string> warnings = config.warnings;
  warn_of_parked_nodes(config, warnings);
  const Json probes =
      arguments.flag("connect") ? probe_servers(config, arguments.yesterday()) : Json::array();
  return {{"ok", std::ranges::all_of(probes, [](const Json& probe) { return probe.at("ok").get<bool>(); })},
          {"file", config.file.string()},
          {"nodes", config.nodes.size()},
          {"connections", config.connections.size()},
          {"problems", Json::array()},
          {"warnings", warnings},
          {"probes", probes}};
}

Json plan_file(const Config& config, const Json& request) {
  const Arguments arguments(request, config, {"date", "nodes"});
  const BizDate date = arguments.date("date").value_or(arguments.yesterday());
  const std::vector<std::string> named = arguments.nodes();
  const std::set<std::string_view> wanted(named.begin(), named.end());
  std::vector<std::string> warnings;
  const std::vector<Recurrence> recurrences = present_recurrences(config, warnings);
  const PasswordMask mask(config);
  Json steps = Json::array();
  for (NodeIndex index = 0; index < config.nodes.size(); ++index) {
    const Node& node = config.nodes[index];
    if (!wanted.empty() && !wanted.contains(node.name)) continue;
    std::vector<std::string> statements = sketch_job({.config = config, .node = node, .date = date});
    for (std::string& statement : statements) statement = mask.apply(statement);
    steps.push_back({{"node", node.name},
                     {"kind", to_string(node.kind)},
                     {"schedule", node.schedule.text()},
                     {"recurrence", to_string(recurrences[index])},
                     {"off_day", node.schedule.is_off_day(date)},
                     {"after", node_names(config, node.parents)},
                     {"after_previous", node_names(config, node.after_previous)},
                     {"wait_for", condition_document(mask, node, date)},
                     {"statements", statements}});
  }
  return {{"ok", true}, {"bizdate", date.compact()}, {"steps", std::move(steps)}, {"warnings", warnings}};
}

}  // namespace daysync
