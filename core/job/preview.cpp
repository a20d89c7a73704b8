// Looks at a job without running it: `plan`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/job/job.hpp"
#include "core/job/recipe.hpp"
#include "core/job/script.hpp"
#include "core/job/source_query.hpp"

namespace daysync {
namespace {

std::string place_of(const Job& job, const TableRef& table) {
  return TableRef{table.connection, job.node.expand(table.slice, job.date)}.text();
}

DateSpan usual_span(const Job& job) {
  return {job.node.schedule.first_date_covered_by(job.date)};
}

}  // namespace

std::vector<std::string> sketch_job(const Job& job) {
  const Node& node = job.node;
  if (node.obstacle) return {fmt::format("-- not copied: {}", node.obstacle->what())};
  if (node.kind == NodeKind::shell) return {command_of(job)};
  if (node.kind == NodeKind::merge) {
    return {fmt::format("-- merge {} into {} by {}{}", place_of(job, node.from), place_of(job, node.to),
                        fmt::join(node.key, ", "),
                        node.version.empty() ? "" : ", newest " + node.version + " first")};
  }
  std::vector<std::string> lines;
  if (node.kind == NodeKind::sql) {
    for (auto& statement : statements_of(job)) lines.push_back(std::move(statement.text));
    return lines;
  }
  lines.push_back(SourceQuery(job, usual_span(job), nullptr).select());
  if (!node.shards.empty()) {
    lines.push_back(fmt::format("-- on each of {} shards, from {} to {}", node.shards.size(),
                                place_of(job, node.shards.front()), place_of(job, node.shards.back())));
  }
  if (node.first_run_history) lines.emplace_back("-- its first run takes all earlier rows too");
  lines.push_back(fmt::format("-- {} {}", node.kind == NodeKind::mirror ? "mirrored into" : "replaces",
                              place_of(job, node.to)));
  return lines;
}

}  // namespace daysync
