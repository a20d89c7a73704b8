#include "core/job/copy.hpp"

#include <fmt/format.h>

#include "core/engine/read_ahead.hpp"
#include "core/error.hpp"
#include "core/job/dropped_rows.hpp"
#include "core/job/increment_span.hpp"
#include "core/job/merge_progress.hpp"
#include "core/job/overwrite_guard.hpp"
#include "core/job/source_streams.hpp"
#include "core/job/target_fit.hpp"

namespace daysync {
namespace {

std::optional<std::vector<std::size_t>> positions_of(const std::vector<std::string>& names,
                                                     std::span<const Column> columns) {
  std::vector<std::size_t> positions;
  for (const auto& name : names) {
    const auto position = find_column(columns, name);
    if (!position) return std::nullopt;
    positions.push_back(*position);
  }
  return positions.empty() ? std::nullopt : std::optional(positions);
}

}  // namespace

std::vector<std::size_t> key_of_copy(const Work& work, const SourceQuery& query,
                                     std::span<const Column> columns) {
  std::vector<std::size_t> key;
  for (const auto& name : work.node().key)
    key.push_back(require_column(columns, name, "key", query.origin()));
  if (!key.empty()) return key;
  if (auto primary = positions_of(query.primary_key(), columns)) return *primary;
  for (const Node* merge : merges_that_read(work)) {
    if (auto merged = positions_of(merge->key, columns)) return *merged;
  }
  if (work.node().kind != NodeKind::mirror) return {};
  throw Error(ErrorCode::schema,
              fmt::format("a mirror needs a key, and {} has no primary key{}", query.origin(),
                          query.primary_key().empty() ? "" : " among the node's `columns`"),
              "name the columns that tell its rows apart in `key`, or use `kind: full`");
}

Receipt receipt_of_copy(const Work& work, const Slice& slice, DateSpan span) {
  const Node& node = work.node();
  Receipt receipt = work.new_receipt(Receipt::Action::copied, slice);
  const bool snapshot = node.kind != NodeKind::incremental;
  receipt.first_date = span.first_date;
  receipt.history = span.history || loads_history(node, slice);
  receipt.late = snapshot && work.job.config.zone.date_of(receipt.read_at) > work.job.date + 1;
  return receipt;
}

void describe_source(Receipt& receipt, const SourceQuery& query, const TableRecord& table) {
  receipt.sql = query.select();
  receipt.source = query.table();
  receipt.whole_source = query.takes_whole_table();
  receipt.created_after = table.created_after();
}

Conformer conformer_of_copy(const Work& work, const SourceQuery& query, std::vector<Column> source,
                            std::vector<Column> target, std::vector<std::size_t> key) {
  const Node& node = work.node();
  auto stored_forms = work.warehouse.stored_forms(source, target);
  return {std::move(source),
          std::move(target),
          {query.origin(), std::move(key), node.on_bad_value, work.connection(node.from).zone,
           work.connection(node.to).zone, std::move(stored_forms)}};
}

void count_nulled_values(Receipt& receipt, const Conformer& conformer) {
  if (conformer.bad_values() > 0) receipt.counts["bad_values"] = conformer.bad_values();
  if (conformer.zero_dates() > 0) receipt.counts["zero_dates"] = conformer.zero_dates();
}

namespace {

Outcome copy_rows(const Work& work, const TableRecord& table, const Slice& slice, DateSpan span) {
  const Job& job = work.job;
  Receipt receipt = receipt_of_copy(work, slice, span);
  Source& source = work.source();
  const SourceQuery query(job, span, &source);
  describe_source(receipt, query, table);

  auto streams = open_streams(work, source, query);
  const std::vector<Column> columns = streams.front()->columns();
  ReadAhead reader(std::move(streams), [&source] { source.interrupt(); });
  const DraftPlan plan = plan_draft(work, table, slice, columns);
  const auto key = key_of_copy(work, query, columns);
  Conformer conformer = conformer_of_copy(work, query, columns, plan.columns, key);
  std::optional<DroppedRows> dropped;
  if (must_keep_every_row(job, table, slice)) dropped.emplace(work, plan, key);

  const auto draft = work.warehouse.draft(plan);
  while (RowBatch* rows = reader.next()) {
    conformer.apply(*rows);
    if (dropped) dropped->add_replacement(*rows);
    draft->append(*rows);
    receipt.rows += static_cast<std::int64_t>(rows->size());
    work.host.progress(receipt.rows);
  }
  if (const auto lost = dropped ? dropped->count() : 0; lost > 0) {
    return kept_unless_forced(
        job, fmt::format("{} is an older increment, and the source no longer has {} of its rows",
                         slice.text(), lost));
  }
  count_nulled_values(receipt, conformer);
  return work.publish(*draft, plan, names_of(selected(plan.columns, key)), std::move(receipt));
}

}  // namespace

Outcome run_copy(const Work& work) {
  const Slice slice = work.target();
  const TableRecord table(work.warehouse, slice.table);
  if (auto kept = guard_copy(work, table, slice)) return *std::move(kept);
  if (work.node().kind != NodeKind::incremental) return copy_rows(work, table, slice, {work.job.date});

  auto span = choose_span(work, table, slice);
  if (auto* blocked = std::get_if<Outcome>(&span)) return std::move(*blocked);
  return copy_rows(work, table, slice, std::get<DateSpan>(span));
}

}  // namespace daysync
