// `check --connect`: tries a job against its servers, changing nothing.

#include <fmt/format.h>

#include <algorithm>

#include "core/data/type_widening.hpp"
#include "core/job/copy.hpp"
#include "core/job/increments.hpp"
#include "core/job/target_fit.hpp"
#include "core/sql/day_filter.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

void require_checked_columns(const Node& node, std::span<const Column> columns, const std::string& origin) {
  const auto require = [&](const std::vector<std::string>& names, std::string_view role) {
    for (const auto& name : names) require_column(columns, name, role, origin);
  };
  require(node.checks.not_null, "not_null column");
  for (const auto& names : node.checks.unique) require(names, "unique column");
}

// Each value is judged when it comes, so a narrower column may do for years.
void review_types(const Work& work, std::span<const Column> incoming, std::vector<ProbeWarning>& warnings) {
  const Slice slice = work.target();
  const TableRecord table(work.warehouse, slice.table);
  const DraftPlan plan = plan_draft(work, table, slice, incoming);
  const auto wanted = work.warehouse.columns_for(incoming, slice.partition);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Column& column = plan.columns[i];
    if (holds(column.type, wanted[i].type) || holds(column.type, incoming[i].type)) continue;
    warnings.push_back(
        {"type",
         fmt::format("column \"{}\" is {} in the source and {} in {}, so some values may not fit",
                     column.name, display(incoming[i].type), display(column.type), slice.table.text())});
  }
}

void review_cursors(const Work& work, std::vector<ProbeWarning>& warnings) {
  const Node& node = work.node();
  if (!node.query.empty()) return;
  std::vector<std::string> cursors;
  if (!node.cursor.empty()) cursors.push_back(node.cursor);
  for (const auto& filter : find_day_filters(node.expand(node.where, work.job.date),
                                             work.connection(node.from).connector->dialect))
    cursors.push_back(filter.column_name);
  for (const auto& cursor : cursors) {
    const auto is_cursor = [&](const std::string& column) { return equal_ignoring_case(column, cursor); };
    for (const TableRef& source : node.shards.empty() ? std::vector{node.from} : node.shards) {
      const TableName name = node.expand(source.slice, work.job.date).table;
      const auto listed = work.host.source(work.connection(source), work.job.session_time())
                              .list_tables({name.schema, name.name});
      if (listed.empty() || listed.front().view || std::ranges::none_of(listed.front().columns, is_cursor) ||
          std::ranges::any_of(listed.front().indexed, is_cursor)) {
        continue;
      }
      warnings.push_back(
          {"index",
           fmt::format("no index of {}.{} begins with the cursor \"{}\", so each run scans the whole table",
                       source.connection, name.text(), cursor)});
      break;
    }
  }
}

void probe_copy(const Work& work, std::vector<ProbeWarning>& warnings) {
  const Job& job = work.job;
  const SourceQuery query(job, {job.node.schedule.first_date_covered_by(job.date)}, &work.source());
  auto reader = work.source().read(query.select_among("*", "LIMIT 0"));
  for (RowBatch rows; reader->next(rows);) {
  }
  const std::vector<Column> columns = reader->columns();
  reader.reset();
  key_of_copy(work, query, columns);
  if (job.node.kind == NodeKind::mirror && !job.node.cursor.empty())
    require_column(columns, job.node.cursor, "cursor", query.origin());
  review_types(work, columns, warnings);
  require_checked_columns(job.node, columns, query.origin());
  review_cursors(work, warnings);
}

void probe_merge(const Work& work, std::vector<ProbeWarning>& warnings) {
  const Node& node = work.node();
  const TableRecord from(work.warehouse, work.slice_of(node, node.from, work.job.date).table);
  if (!from.columns() && !node.writers.empty()) return;
  const auto columns = increment_columns(from);
  for (const auto& name : node.key) require_column(columns, name, "merge key", from.name().text());
  if (!node.version.empty()) require_column(columns, node.version, "version", from.name().text());
  review_types(work, columns, warnings);
}

}  // namespace

std::vector<ProbeWarning> probe_job(const Job& job, JobHost& host) {
  const Node& node = job.node;
  std::vector<ProbeWarning> warnings;
  if (node.kind == NodeKind::shell || node.obstacle_is_harmless) return warnings;
  if (node.obstacle) throw Error(*node.obstacle);
  const Work work = begin_work(job, host);
  for (const TableRef& target : node.writes)
    work.warehouse.require_writable(work.slice_of(node, target, job.date).table);
  work.warehouse.ledger().after(0, 1);
  if (node.kind == NodeKind::merge) probe_merge(work, warnings);
  // A table that another node writes need not exist yet.
  if (node.copies() && node.writers.empty()) probe_copy(work, warnings);
  return warnings;
}

}  // namespace daysync
