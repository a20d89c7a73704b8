#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/job/mirror_changes.hpp"
#include "core/job/overwrite_guard.hpp"
#include "core/job/stored_rows.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// The publish whose rows a run starts from: the slice's own, else the latest earlier snapshot.
const Receipt* mirror_base(const Work& work, const TableRecord& table, const Slice& slice) {
  const Receipt* base = table.holder(slice.partition);
  if (base != nullptr || slice.partition.empty()) return base;
  for (const auto& [partition, holder] : table.holders()) {
    const bool nearer = holder->date < work.job.date && (base == nullptr || holder->date > base->date);
    if (nearer && in_series_of(work.node(), *holder)) base = holder;
  }
  return base;
}

// Two comments end a mirror's SQL in its receipt, and tell the next run what it may assume. This one stands
// for the columns that were filled.
std::string columns_mark(std::span<const Column> columns, std::span<const Column> left_out = {}) {
  std::set<std::string> names;
  for (const Column& column : columns) names.insert(column.name);
  for (const Column& column : left_out) names.erase(column.name);
  return fmt::format("\n-- columns {:016x}", stable_hash(fmt::to_string(fmt::join(names, "\n"))));
}

// And this one for all else that can change a row's values and not its cursor.
std::string values_mark(const Work& work, const SourceQuery& query, const MirrorSource& source) {
  std::string shape = work.node().job_hash + query.projection();
  for (const Column& column : source.columns()) shape += "\n" + column.name + " " + display(column.type);
  return fmt::format("\n-- values {:016x}", stable_hash(shape));
}

class Mirror {
 public:
  Mirror(const Work& work, const TableRecord& table, Receipt receipt, const Receipt* base)
      : work_(work),
        base_(base),
        receipt_(std::move(receipt)),
        connection_(work.source()),
        query_(work.job, {work.job.date}, &connection_),
        source_(work, table, receipt_.slice, query_, connection_,
                base != nullptr && !work.node().cursor.empty() && !work.job.forced),
        plan_(source_.plan()),
        values_mark_(values_mark(work, query_, source_)) {
    describe_source(receipt_, query_, table);
    receipt_.sql += columns_mark(plan_.columns) + values_mark_;
  }

  // Nothing if another run replaced the base meanwhile.
  std::optional<Outcome> run() {
    const std::string base_sql = sql_of_base();
    const auto is_new = [&](const std::string& name) {
      return std::ranges::count(plan_.change.added, name, &Column::name) > 0;
    };
    // Patching would leave values in a column that the source has dropped.
    const bool can_patch =
        base_sql.find(columns_mark(plan_.columns, plan_.change.added)) != std::string::npos &&
        std::ranges::none_of(plan_.key, is_new);
    const MirrorCounts counts =
        can_patch ? patch(plan_.change.added.empty() && base_sql.ends_with(values_mark_)) : replace();
    if (can_patch && !base_unchanged()) return std::nullopt;
    receipt_.rows = counts.rows;
    receipt_.counts = {
        {"inserted", counts.inserted}, {"updated", counts.updated}, {"deleted", counts.deleted}};
    count_nulled_values(receipt_, source_.conformer());
    return work_.publish(*draft_, plan_, plan_.key, receipt_);
  }

 private:
  std::string sql_of_base() const {
    if (base_ == nullptr) return {};
    const auto receipts = work_.warehouse.ledger().after(base_->id - 1, 1);
    return receipts.empty() ? std::string() : receipts.front().sql;
  }

  MirrorCounts patch(bool same_shape) {
    MirrorChanges changes(work_, source_, *base_);
    if (const auto cursor = source_.cursor(); cursor && same_shape) {
      changes.compare_by_cursor(*cursor);
    } else {
      work_.host.log("comparing whole rows");
      changes.compare_whole_rows();
    }
    plan_.base = base_->slice.partition;
    draft_ = work_.warehouse.draft(plan_);
    return changes.apply(*draft_);
  }

  // A plain copy. The keys are matched only to count them, and to find a repeated one.
  MirrorCounts replace() {
    RowMatcher keys(work_.host.scratch_directory(), plan_.key.size());
    if (base_ != nullptr) {
      read_stored_rows(work_, plan_, base_->slice, source_.key(),
                       [&](std::span<const Value> key) { keys.add(RowMatcher::Side::left, key); });
    }
    draft_ = work_.warehouse.draft(plan_);
    MirrorCounts counts;
    counts.rows = source_.read_all([&](const RowBatch& rows) {
      keys.add(RowMatcher::Side::right, rows, source_.key());
      draft_->append(rows);
    });
    keys.visit_differences([&](const KeyGroup& group) {
      if (group.right_count > 1) source_.refuse_repeated_key(group.right);
      if (group.left_count == 0) ++counts.inserted;
      counts.deleted += std::max<std::int64_t>(group.left_count - group.right_count, 0);
    });
    counts.updated = counts.rows - counts.inserted;
    return counts;
  }

  // Another date's partition is not locked.
  bool base_unchanged() const {
    if (base_->slice == plan_.slice) return true;
    draft_->relation();  // by now the draft has taken the base's rows
    const TableRecord now(work_.warehouse, plan_.slice.table);
    const Receipt* holder = now.holder(base_->slice.partition);
    return holder != nullptr && holder->id == base_->id;
  }

  const Work& work_;
  const Receipt* base_;
  Receipt receipt_;
  Source& connection_;
  SourceQuery query_;
  MirrorSource source_;
  DraftPlan plan_;
  std::string values_mark_;
  std::unique_ptr<Draft> draft_;
};

}  // namespace

Outcome run_mirror(const Work& work) {
  const Slice slice = work.target();
  const Receipt receipt = receipt_of_copy(work, slice, {work.job.date});
  // The last try starts from nothing, and so cannot lose the race.
  constexpr int tries_with_base = 2;
  for (int tries = 0;; ++tries) {
    const TableRecord table(work.warehouse, slice.table);
    if (auto kept = guard_copy(work, table, slice)) return *std::move(kept);
    const Receipt* base = tries < tries_with_base ? mirror_base(work, table, slice) : nullptr;
    if (auto outcome = Mirror(work, table, receipt, base).run()) return *std::move(outcome);
    work.host.log("the previous snapshot was replaced meanwhile; starting again");
    work.warehouse.lock({&slice, 1});
  }
}

}  // namespace daysync
