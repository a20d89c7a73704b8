#include "daemon/api/verification.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/advice.hpp"
#include "core/job/verify.hpp"
#include "core/text.hpp"
#include "daemon/api/arguments.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/worker/process_host.hpp"

namespace daysync {
namespace {

bool is_scheduled_on(const Node& node, BizDate date) {
  return !node.obstacle_is_harmless && !node.schedule.once() && !node.schedule.manual() &&
         !node.schedule.is_off_day(date) && date >= node.start.value_or(date) &&
         date <= node.end.value_or(date);
}

std::vector<const Node*> nodes_to_verify(const Config& config, const Arguments& arguments, BizDate date) {
  const std::vector<std::string> listed = arguments.nodes();
  const std::set<std::string_view> wanted(listed.begin(), listed.end());
  const std::set<std::string> named = arguments.named();
  std::vector<const Node*> nodes;
  for (const Node& node : config.nodes) {
    if (!wanted.empty() && !wanted.contains(node.name)) continue;
    if (!named.contains(node.name) && (!can_verify(node) || !is_scheduled_on(node, date))) continue;
    require_verifiable(node);
    nodes.push_back(&node);
  }
  if (nodes.empty()) {
    throw Error(ErrorCode::usage, fmt::format("no copy or merge is scheduled on {}", date.compact()),
                "name the nodes to verify");
  }
  return nodes;
}

Json difference_document(const RowDifference& difference) {
  static constexpr std::array kinds{"changed", "missing", "extra"};
  Json columns = Json::array();
  for (const auto& cell : difference.cells) {
    columns.push_back({{"column", cell.column}, {"source", cell.source}, {"target", cell.target}});
  }
  return {{"kind", kinds.at(static_cast<std::size_t>(difference.kind))},
          {"key", difference.key},
          {"columns", std::move(columns)}};
}

std::string verification_hint(const Job& job, const VerifyReport& report) {
  if (report.equal() || !report.moved_on.empty()) return {};
  if (report.repairable)
    return fmt::format("daysync verify --date {} --repair {}", job.date.compact(), shell_word(job.node.name));
  return advice::rerun(job.node.name, report.held_date);
}

Json report_document(const Job& job, const VerifyReport& report) {
  Json differences = Json::array();
  for (const RowDifference& difference : report.differences)
    differences.push_back(difference_document(difference));
  const char* unequal = report.moved_on.empty() ? "differs" : "moved_on";
  return {{"node", job.node.name},
          {"state", report.equal() ? "equal" : unequal},
          {"reason", report.moved_on},
          {"hint", verification_hint(job, report)},
          {"target", job.node.to.connection + "." + report.slice.text()},
          {"source", report.source},
          {"holds", report.held_date.compact()},
          {"source_rows", report.source_rows},
          {"target_rows", report.target_rows},
          {"changed", report.changed},
          {"missing", report.missing},
          {"extra", report.extra},
          {"differences", std::move(differences)},
          {"repairable", report.repairable}};
}

Json verify_node(const Job& job) {
  try {
    ProcessHost host(job.config, {}, [](const Report&) {});
    return report_document(job, verify_job(job, host));
  } catch (const Error& error) {
    return {{"node", job.node.name},
            {"state", "failed"},
            {"reason", PasswordMask(job.config).apply(error.what())},
            {"hint", error.hint()}};
  }
}

void repair_node(Json& result, BizDate date, const Rerun& rerun) {
  if (!result.at("repairable").get<bool>()) {
    const auto reason = result.at("reason").get<std::string>();
    result["reason"] = reason + (reason.empty() ? "" : "; ") + "--repair mends only a mirror's newest date";
    return;
  }
  const Json reply =
      rerun({{"date", date.compact()}, {"nodes", result.at("node")}, {"only", true}, {"repair", true}});
  if (reply.contains("error")) {
    result["reason"] = "not repaired: " + reply.at("error").at("message").get<std::string>();
    result["hint"] = reply.at("error").at("hint");
    return;
  }
  for (const Json& instance : reply.at("instances")) {
    if (instance.at("node") != result.at("node") || instance.at("bizdate") != date.compact()) continue;
    const bool repaired = instance.at("state") == "succeeded";
    if (repaired) result["state"] = "repaired";
    result["reason"] = (repaired ? "" : "not repaired: ") + instance.at("reason").get<std::string>();
    result["hint"] = instance.at("hint");
  }
}

}  // namespace

Json verify_nodes(const Config& config, const Json& request, const Rerun& rerun) {
  const Arguments arguments(request, config, {"date", "nodes", "repair"});
  const BizDate date = arguments.date("date").value_or(arguments.yesterday());
  Json results = Json::array();
  bool ok = true;
  for (const Node* node : nodes_to_verify(config, arguments, date)) {
    Json result = verify_node({.config = config, .node = *node, .date = date});
    const bool differs = result.at("state") != "equal" && result.at("state") != "failed";
    if (differs && arguments.flag("repair")) repair_node(result, date, rerun);
    if (result.at("state") == "repaired" && !node->children.empty()) {
      result["hint"] =
          "its descendants still have what they made of the old rows: " + advice::rerun(node->name, date);
    }
    ok = ok && (result.at("state") == "equal" || result.at("state") == "repaired");
    results.push_back(std::move(result));
  }
  return {{"ok", ok},
          {"bizdate", date.compact()},
          {"nodes", std::move(results)},
          {"notices", with_table_remarks(Json::array(), config)}};
}

}  // namespace daysync
