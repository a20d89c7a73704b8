#include "core/job/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/advice.hpp"
#include "core/data/row_matcher.hpp"
#include "core/data/row_sieve.hpp"
#include "core/data/value_order.hpp"
#include "core/data/value_text.hpp"
#include "core/engine/read_ahead.hpp"
#include "core/error.hpp"
#include "core/job/copy.hpp"
#include "core/job/cursor_time.hpp"
#include "core/job/increments.hpp"
#include "core/job/merge_progress.hpp"
#include "core/job/source_streams.hpp"
#include "core/job/stored_rows.hpp"
#include "core/job/target_fit.hpp"

namespace daysync {
namespace {

constexpr auto target_side = RowMatcher::Side::left;
constexpr auto source_side = RowMatcher::Side::right;

// Compares rows whose columns are put in an order that begins with the key.
class Comparison {
 public:
  Comparison(const Work& work, const DraftPlan& plan, const std::vector<std::size_t>& key,
             const Receipt& holder)
      : work_(work),
        plan_(plan),
        order_(leading_with(key, plan.columns.size())),
        names_(names_of(selected(plan.columns, order_))),
        key_width_(key.empty() ? order_.size() : key.size()),
        report_{.slice = plan.slice, .held_date = holder.date} {}

  std::size_t width() const { return order_.size(); }
  std::size_t key_width() const { return key_width_; }
  std::size_t place_of(std::size_t position) const {
    return std::ranges::find(order_, position) - order_.begin();
  }

  void take_source(RowBatch& rows, Conformer& conformer, const TakeRow& take) {
    conformer.apply(rows);
    std::vector<Value> row(order_.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::ranges::transform(order_, row.begin(),
                             [&](std::size_t position) { return rows.row(i)[position]; });
      take(row);
    }
    report_.source_rows += static_cast<std::int64_t>(rows.size());
    work_.host.progress(report_.source_rows);
  }

  void read_target(const TakeRow& take) {
    report_.target_rows = read_stored_rows(work_, plan_, plan_.slice, order_, take);
  }

  // The rows of one key, none of which equals one on the other side.
  void note(const KeyGroup& group) {
    const std::int64_t paired = std::min(group.left_count, group.right_count);
    report_.changed += paired;
    report_.missing += group.right_count - paired;
    report_.extra += group.left_count - paired;
    if (report_.differences.size() == VerifyReport::most_differences) return;
    RowDifference& difference = report_.differences.emplace_back();
    difference.key =
        display_key(std::span(names_).first(key_width_), group.left.empty() ? group.right : group.left);
    if (paired == 0) {
      difference.kind = group.left.empty() ? RowDifference::Kind::missing : RowDifference::Kind::extra;
      return;
    }
    for (std::size_t i = key_width_; i < names_.size(); ++i) {
      if (!same_value(group.left[i], group.right[i]))
        difference.cells.push_back({names_[i], display(group.right[i]), display(group.left[i])});
    }
  }

  VerifyReport finish(std::string source) {
    report_.source = std::move(source);
    std::ranges::sort(report_.differences, {}, [](const RowDifference& one) {
      return std::tuple(one.key.size(), std::string_view(one.key));
    });
    return std::move(report_);
  }

 private:
  const Work& work_;
  const DraftPlan& plan_;
  std::vector<std::size_t> order_;
  std::vector<std::string> names_;
  std::size_t key_width_;
  VerifyReport report_;
};

// Equal rows cancel out, and only those left over are paired by key. So keys may repeat, or be NULL or
// absent.
void visit_unequal_rows(const Work& work, Comparison& comparison, ReadAhead& reader, Conformer& conformer,
                        const std::function<void(const KeyGroup&)>& visit) {
  RowSieve sieve(work.host.scratch_directory(), comparison.width());
  while (RowBatch* rows = reader.next())
    comparison.take_source(*rows, conformer,
                           [&](std::span<const Value> row) { sieve.add(source_side, row); });
  comparison.read_target([&](std::span<const Value> row) { sieve.add(target_side, row); });
  RowMatcher rows(work.host.scratch_directory(), comparison.width());
  sieve.pass_on(rows);
  RowMatcher left_over(work.host.scratch_directory(), comparison.key_width());
  rows.visit_differences([&](const KeyGroup& group) {
    for (auto count = group.right_count; count < group.left_count; ++count)
      left_over.add(target_side, group.left);
    for (auto count = group.left_count; count < group.right_count; ++count)
      left_over.add(source_side, group.right);
  });
  left_over.visit_differences(visit);
}

bool has_later_date(const Node& node, const TableRecord& table, const Receipt& holder) {
  return std::ranges::any_of(table.holders(), [&](const auto& held) {
    const Receipt& other = *held.second;
    return other.date > holder.date && !other.provisional && in_series_of(node, other);
  });
}

// `newer` rows of the source have a cursor from after the read.
std::string why_source_moved_on(const Work& work, const TableRecord& table, const Receipt& holder,
                                const VerifyReport& report, std::int64_t newer) {
  // A target that has lost or gained rows since it was published is at fault itself.
  if (report.equal() || report.target_rows != holder.rows) return {};
  const std::string read_at = work.job.config.zone.wall_clock(holder.read_at);
  if (newer == report.changed + report.missing) {
    return fmt::format("each of these rows has been changed or deleted at the source since it was read at {}",
                       read_at);
  }
  if (work.node().kind == NodeKind::incremental || !has_later_date(work.node(), table, holder)) return {};
  return fmt::format("this is an older snapshot, read at {}", read_at);
}

VerifyReport verify_copy(const Work& work, const TableRecord& table, const Receipt& holder) {
  const Node& node = work.node();
  Source& source = work.source();
  const bool increment = node.kind == NodeKind::incremental;
  const SourceQuery query(
      work.job, increment ? DateSpan{holder.first_date, holder.history} : DateSpan{holder.date}, &source);
  auto streams = open_streams(work, source, query);
  const std::vector<Column> columns = streams.front()->columns();
  ReadAhead reader(std::move(streams), [&source] { source.interrupt(); });
  const DraftPlan plan = plan_draft(work, table, holder.slice, columns);
  const auto key = key_of_copy(work, query, columns);
  Conformer conformer = conformer_of_copy(work, query, columns, plan.columns, key);
  Comparison comparison(work, plan, key, holder);

  const auto cursor = find_column(columns, node.cursor);
  const CursorMoment read_time(work, cursor ? columns[*cursor].type : ColumnType(), holder.read_at);
  const std::size_t cursor_place = comparison.place_of(cursor.value_or(0));
  std::int64_t newer = 0;
  visit_unequal_rows(work, comparison, reader, conformer, [&](const KeyGroup& group) {
    comparison.note(group);
    if (!cursor || group.right.empty() || !read_time.reached_by(group.right[cursor_place])) return;
    // A cursor that lay in the future all along shows no change.
    if (group.left.empty() || !same_value(group.left[cursor_place], group.right[cursor_place]))
      newer += group.right_count;
  });
  VerifyReport report = comparison.finish(query.origin());
  report.moved_on = why_source_moved_on(work, table, holder, report, newer);
  return report;
}

std::vector<Receipt> increments_of_date(const Work& work, const TableRecord& from, const Slice& named) {
  if (from.publishes().empty()) return {{.date = work.job.date, .slice = named}};
  std::vector<Receipt> increments;
  for (const auto& [partition, holder] : from.holders()) {
    if (holder->date == work.job.date) increments.push_back(*holder);
  }
  if (!increments.empty()) return increments;
  throw Error(ErrorCode::conflict, fmt::format("{} holds no increment of {} to compare with",
                                               from.name().text(), work.job.date.compact()));
}

// Each key of the increment must be in the target with its newest row, or with a newer one.
VerifyReport verify_merge(const Work& work, const MergeProgress& progress, const Receipt& holder) {
  const Node& node = work.node();
  const Slice named = work.slice_of(node, node.from, work.job.date);
  const TableRecord from(work.warehouse, named.table);
  const std::string origin = from.name().text();
  const auto columns = increment_columns(from);
  const DraftPlan plan = plan_draft(work, progress.table(), holder.slice, columns);
  std::vector<std::size_t> key;
  for (const auto& name : node.key) key.push_back(require_column(columns, name, "merge key", origin));
  Comparison comparison(work, plan, key, holder);
  RowMatcher matcher(work.host.scratch_directory(), key.size());
  std::optional<std::size_t> version;
  if (!node.version.empty()) {
    version = comparison.place_of(require_column(columns, node.version, "version", origin));
    matcher.prefer_greatest(*version);
  }

  const auto increments = increments_of_date(work, from, named);
  const Zone& zone = work.connection(node.to).zone;
  Conformer conformer(
      columns, plan.columns,
      {origin, key, OnBadValue::fail, zone, zone, work.warehouse.stored_forms(columns, plan.columns)});
  for (const Receipt& increment : increments) {
    const auto reader = work.warehouse.read(increment.slice, names_of(columns));
    for (RowBatch rows; reader->next(rows);)
      comparison.take_source(rows, conformer,
                             [&](std::span<const Value> row) { matcher.add(source_side, row); });
  }
  comparison.read_target([&](std::span<const Value> row) { matcher.add(target_side, row); });
  matcher.visit_differences([&](const KeyGroup& group) {
    if (group.right.empty()) return;
    const bool outdated =
        version && !group.left.empty() && precedes(group.right[*version], group.left[*version]);
    if (!outdated && !std::ranges::equal(group.left, group.right, same_value)) {
      comparison.note({std::min<std::int64_t>(group.left_count, 1), 1, group.left, group.right});
    }
    if (group.left_count > 1) comparison.note({.left_count = group.left_count - 1, .left = group.left});
  });

  VerifyReport report = comparison.finish(increments.size() == 1 ? increments.front().slice.text() : origin);
  if (report.equal() || report.extra > 0) return report;
  if (std::ranges::all_of(increments,
                          [&](const Receipt& increment) { return progress.in_base(increment); })) {
    report.moved_on = "the target was loaded whole after this increment was read";
  } else if (report.missing == 0 && progress.touched_through() > work.job.date) {
    report.moved_on = "later dates have been merged since";
  }
  return report;
}

[[noreturn]] void refuse_unpublished(const Job& job, const Slice& slice) {
  throw Error(
      ErrorCode::conflict,
      fmt::format("{} does not hold {}, so there is nothing to verify", slice.text(), job.date.compact()),
      advice::run(job.node.name, job.date));
}

}  // namespace

bool can_verify(const Node& node) {
  return node.copies() || node.kind == NodeKind::merge;
}

void require_verifiable(const Node& node) {
  if (!can_verify(node)) {
    throw Error(ErrorCode::usage, fmt::format("{} is a {} node, which has no source to compare with",
                                              node.name, to_string(node.kind)));
  }
}

bool is_repairable(const Job& job, const TableRecord& table, const Receipt& holder) {
  return job.node.kind == NodeKind::mirror && holder.node == job.node.name && holder.date == job.date &&
         !has_later_date(job.node, table, holder);
}

VerifyReport verify_job(const Job& job, JobHost& host) {
  require_verifiable(job.node);
  if (job.node.obstacle) throw Error(*job.node.obstacle);
  const Work work = begin_work(job, host);
  if (job.node.kind == NodeKind::merge) {
    const MergeProgress progress(work, job.node, job.date);
    const Receipt* holder = progress.table().holder(progress.slice().partition);
    if (holder == nullptr || std::max(progress.through(), progress.touched_through()) < job.date)
      refuse_unpublished(job, progress.slice());
    return verify_merge(work, progress, *holder);
  }
  const Slice slice = work.target();
  const TableRecord table(work.warehouse, slice.table);
  const Receipt* holder = table.holder(slice.partition);
  if (holder == nullptr || (holder->date < job.date && !job.node.schedule.once()))
    refuse_unpublished(job, slice);
  // The rows can only equal those of the date that they were read for.
  const Job held{job.config, job.node, holder->date};
  VerifyReport report = verify_copy({held, host, work.warehouse}, table, *holder);
  report.repairable = is_repairable(job, table, *holder);
  return report;
}

}  // namespace daysync
