// Looks at a job without running it: `plan` and `check --connect`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/job/copy.hpp"
#include "core/job/job.hpp"
#include "core/job/script.hpp"
#include "core/job/source_query.hpp"
#include "core/job/target_fit.hpp"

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

void probe_job(const Job& job, JobHost& host) {
  if (job.node.kind == NodeKind::shell) return;
  const Work work = begin_work(job, host);
  work.warehouse.ledger().after(0, 1);
  // A table that another node writes need not exist yet.
  if (!job.node.copies() || !job.node.writers.empty()) return;

  Source& source = work.source();
  const SourceQuery query(job, usual_span(job), &source);
  const auto reader = source.read(query.select_among("*", "LIMIT 0"));
  key_of_copy(work, query, reader->columns());
  if (job.node.kind == NodeKind::mirror && !job.node.cursor.empty())
    require_column(reader->columns(), job.node.cursor, "cursor", query.origin());
  const Slice slice = work.target();
  plan_draft(work, TableRecord(work.warehouse, slice.table), slice, reader->columns());
  for (RowBatch rows; reader->next(rows);) {
  }
}

}  // namespace daysync
