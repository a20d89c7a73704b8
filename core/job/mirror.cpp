#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/job/mirror_changes.hpp"
#include "core/job/overwrite_guard.hpp"
#include "core/job/stored_rows.hpp"
#include "core/job/verify.hpp"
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

std::string columns_hash(std::span<const Column> columns, std::span<const Column> left_out = {}) {
  std::set<std::string> names;
  for (const Column& column : columns) names.insert(column.name);
  for (const Column& column : left_out) names.erase(column.name);
  return fmt::format("{:016x}", stable_hash(fmt::to_string(fmt::join(names, "\n"))));
}

std::string values_hash(const Work& work, const SourceQuery& query, const MirrorSource& source) {
  std::string shape = work.node().job_hash + query.projection();
  for (const Column& column : source.columns()) shape += "\n" + column.name + " " + display(column.type);
  return fmt::format("{:016x}", stable_hash(shape));
}

// A repair replaces nothing but the date that it was asked for, however long it waited for its turn.
std::optional<Outcome> guard_mirror(const Work& work, const TableRecord& table, const Slice& slice) {
  const Job& job = work.job;
  const Receipt* holder = table.holder(slice.partition);
  if (!job.repair || job.forced || holder == nullptr) return guard_copy(work, table, slice);
  if (is_repairable(job, table, *holder)) return std::nullopt;
  return kept_unless_forced(
      job, fmt::format("{} is no longer the newest date of {}", job.date.compact(), slice.table.text()));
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
                base != nullptr && !work.node().cursor.empty() && !work.job.forced && !work.job.repair),
        plan_(source_.plan()) {
    describe_source(receipt_, query_, table);
    receipt_.columns_hash = columns_hash(plan_.columns);
    receipt_.values_hash = values_hash(work, query_, source_);
  }

  // Nothing if another run replaced the base meanwhile.
  std::optional<Outcome> run() {
    const auto is_new = [&](const std::string& name) {
      return std::ranges::count(plan_.change.added, name, &Column::name) > 0;
    };
    // Patching would leave values in a column that the source has dropped.
    const bool can_patch = base_ != nullptr &&
                           base_->columns_hash == columns_hash(plan_.columns, plan_.change.added) &&
                           std::ranges::none_of(plan_.key, is_new);
    const MirrorCounts counts =
        can_patch ? patch(plan_.change.added.empty() && base_->values_hash == receipt_.values_hash)
                  : replace();
    if (can_patch && !base_unchanged()) return std::nullopt;
    if (counts.inserted + counts.updated + counts.deleted > 0) require_row_count(counts.rows);
    receipt_.rows = counts.rows;
    receipt_.counts = {
        {"inserted", counts.inserted}, {"updated", counts.updated}, {"deleted", counts.deleted}};
    count_nulled_values(receipt_, source_.conformer());
    return work_.publish(*draft_, plan_, plan_.key, receipt_);
  }

 private:
  MirrorCounts patch(bool same_shape) {
    MirrorChanges changes(work_, source_, *base_);
    if (source_.cursor() && same_shape) {
      changes.compare_by_cursor();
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

  // A trigger, rule or policy can pass over a DELETE or an INSERT without a word.
  void require_row_count(std::int64_t in_source) const {
    const auto reader = work_.warehouse.query("SELECT count(*) FROM " + draft_->relation());
    std::int64_t held = 0;
    for (RowBatch rows; reader->next(rows);) held = rows.row(0)[0].number();
    if (held == in_source) return;
    throw Error(
        ErrorCode::rejected,
        fmt::format("the row count of {} would be {}, but that of {} is {}", plan_.slice.text(), held,
                    query_.origin(), in_source),
        "nothing was published; look for a trigger, rule or policy that ignores rows, or for another writer");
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
    if (auto kept = guard_mirror(work, table, slice)) return *std::move(kept);
    const Receipt* base = tries < tries_with_base ? mirror_base(work, table, slice) : nullptr;
    if (auto outcome = Mirror(work, table, receipt, base).run()) return *std::move(outcome);
    work.host.log("the previous snapshot was replaced meanwhile; starting again");
    work.warehouse.lock({&slice, 1});
  }
}

}  // namespace daysync
