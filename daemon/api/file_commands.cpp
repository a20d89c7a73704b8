#include "daemon/api/file_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/advice.hpp"
#include "core/config/scalars.hpp"
#include "core/job/question.hpp"
#include "daemon/api/arguments.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/api/server_checks.hpp"
#include "daemon/worker/password_mask.hpp"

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

Json check_document(const Config& config, std::vector<std::string> warnings, const Json& probes) {
  warn_of_parked_nodes(config, warnings);
  return {{"ok", std::ranges::all_of(probes, [](const Json& probe) { return probe.at("ok").get<bool>(); })},
          {"file", config.file.string()},
          {"nodes", config.nodes.size()},
          {"connections", config.connections.size()},
          {"problems", Json::array()},
          {"warnings", warnings},
          {"probes", probes}};
}

Json condition_document(const PasswordMask& mask, const Node& node, BizDate date) {
  if (!node.wait_for) return nullptr;
  const Question question = question_of(node, date);
  return {{"connection", question.connection},
          {"sql", mask.apply(question.sql)},
          {"every", duration_setting(question.every)},
          {"timeout", duration_setting(node.wait_for->timeout)}};
}

}  // namespace

Json check_file(const Config& config, const Json& request) {
  const Arguments arguments(request, config, {"connect"});
  if (!arguments.flag("connect")) return check_document(config, warnings_and_remarks(config), Json::array());
  ServerChecks checks = check_servers(config, arguments.yesterday());
  if (!checks.loaded.config) return problems_document(checks.loaded.problems);
  Config& present = *checks.loaded.config;
  // The probes have said the rest.
  std::erase_if(present.remarks, [&](const TableRemark& remark) {
    const Node* node = present.find(remark.node);
    return node == nullptr || !node->obstacle_is_harmless;
  });
  std::vector<std::string> warnings = warnings_and_remarks(present);
  warnings.insert(warnings.end(), checks.warnings.begin(), checks.warnings.end());
  return check_document(present, std::move(warnings), checks.probes);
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
  bool ok = true;
  for (NodeIndex index = 0; index < config.nodes.size(); ++index) {
    const Node& node = config.nodes[index];
    if (!wanted.empty() && !wanted.contains(node.name)) continue;
    ok = ok && (!node.obstacle || node.obstacle_is_harmless);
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
  return {{"ok", ok},
          {"bizdate", date.compact()},
          {"steps", std::move(steps)},
          {"warnings", warnings},
          {"notices", with_table_remarks(Json::array(), config)}};
}

}  // namespace daysync
