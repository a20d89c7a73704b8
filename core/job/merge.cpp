#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/data/conformer.hpp"
#include "core/data/type_widening.hpp"
#include "core/error.hpp"
#include "core/job/increments.hpp"
#include "core/job/merge_order.hpp"
#include "core/job/target_fit.hpp"

namespace daysync {
namespace {

class Merger {
 public:
  Merger(const Work& work, const MergeProgress& target, const TableRecord& from, const MergeOrder& order)
      : work_(work),
        from_(from),
        order_(order),
        incoming_(increment_columns(from)),
        plan_(plan_draft(work, target.table(), target.slice(), incoming_)),
        receipt_(work.new_receipt(Receipt::Action::merged, target.slice())) {
    const std::string table = from.name().text();
    for (const auto& name : work.node().key) {
      const std::size_t position = require_column(incoming_, name, "merge key", table);
      key_.push_back(incoming_[position].name);
      plan_.key.push_back(plan_.columns[position].name);
    }
    rule_.columns = names_of(incoming_);
    if (!work.node().version.empty()) {
      const std::size_t position = require_column(incoming_, work.node().version, "version", table);
      version_ = incoming_[position].name;
      rule_.version = plan_.columns[position].name;
    }
    if (!plan_.change.create) plan_.base = order.base;
    receipt_.source = table;
    receipt_.inputs = order.inputs;
    receipt_.first_date = order.first_date;
    receipt_.created_after = target.table().created_after();
  }

  // Nothing if an increment was replaced while it was being read.
  std::optional<Outcome> run() {
    for (const Fold& fold : order_.folds) {
      refuse_key_faults(fold.increment.slice);
      refuse_values_that_do_not_fit(fold.increment.slice);
    }
    const auto draft = work_.warehouse.draft(plan_);
    FoldCounts total;
    for (const Fold& fold : order_.folds) {
      rule_.increment_wins_ties = fold.wins_ties;
      const FoldCounts counts = draft->fold(fold.increment.slice, rule_);
      total.inserted += counts.inserted;
      total.updated += counts.updated;
      receipt_.sql += fmt::format("-- merge {} by {}\n", fold.increment.slice.text(), fmt::join(key_, ", "));
      work_.host.progress(total.inserted + total.updated);
    }
    if (!increments_unchanged()) return std::nullopt;
    const bool in_place = order_.base == plan_.slice.partition;
    receipt_.rows = total.inserted + (in_place ? total.updated : order_.base_rows);
    receipt_.counts = {{"inserted", total.inserted}, {"updated", total.updated}};
    return work_.publish(*draft, plan_, plan_.key, receipt_);
  }

 private:
  void refuse_key_faults(const Slice& increment) const {
    const auto fault = work_.warehouse.find_key_fault(increment, key_, version_);
    if (!fault) return;
    if (fault->null) {
      throw Error(
          ErrorCode::bad_value, fmt::format("{} has a NULL key: {}", increment.text(), fault->key),
          "mend the row at the source, or leave it out with `where`, and rerun the node that loads it");
    }
    throw Error(ErrorCode::bad_value, fmt::format("{} has a repeated key: {}", increment.text(), fault->key),
                version_.empty() ? "check `key`, or name a `version` column by which the newer row wins"
                                 : fmt::format("its newest rows differ, yet have the same {}", version_));
  }

  // The warehouse's own casts would round or cut them.
  void refuse_values_that_do_not_fit(const Slice& increment) const {
    std::vector<Column> narrow;
    std::vector<std::string> names;
    std::vector<std::size_t> key;
    bool any = false;
    for (std::size_t i = 0; i < incoming_.size(); ++i) {
      const bool is_key = std::ranges::count(key_, incoming_[i].name) > 0;
      const bool fits =
          incoming_[i].type == plan_.columns[i].type || holds(plan_.columns[i].type, incoming_[i].type);
      if (fits && !is_key) continue;
      any = any || !fits;
      if (is_key) key.push_back(narrow.size());
      narrow.push_back(plan_.columns[i]);
      names.push_back(incoming_[i].name);
    }
    if (!any) return;
    const Zone& zone = work_.job.config.zone;
    const auto reader = work_.warehouse.read(increment, names);
    Conformer conformer(reader->columns(), narrow, {increment.text(), key, OnBadValue::fail, zone, zone});
    for (RowBatch rows; reader->next(rows);) conformer.apply(rows);
  }

  bool increments_unchanged() const {
    const TableRecord now(work_.warehouse, from_.name());
    return std::ranges::all_of(order_.folds, [&](const Fold& fold) {
      const Receipt* holder = now.holder(fold.increment.slice.partition);
      return fold.increment.id == 0 || (holder != nullptr && holder->id == fold.increment.id);
    });
  }

  const Work& work_;
  const TableRecord& from_;
  const MergeOrder& order_;
  std::vector<Column> incoming_;
  DraftPlan plan_;
  Receipt receipt_;
  MergeRule rule_;
  std::vector<std::string> key_;  // these two by the increment's names
  std::string version_;
};

}  // namespace

Outcome run_merge(const Work& work) {
  // Increments of other dates load side by side with a merge, which only ever loses the race a few times.
  constexpr int most_tries = 20;
  for (int tries = 1;; ++tries) {
    const MergeProgress target(work, work.node(), work.job.date);
    const TableRecord from(work.warehouse, work.slice_of(work.node(), work.node().from, work.job.date).table);
    auto order = order_merge(work, target, from);
    if (auto* outcome = std::get_if<Outcome>(&order)) return std::move(*outcome);
    if (auto outcome = Merger(work, target, from, std::get<MergeOrder>(order)).run())
      return *std::move(outcome);
    if (tries == most_tries) {
      throw Error(ErrorCode::unavailable,
                  fmt::format("{} kept changing while it was merged", from.name().text()));
    }
    work.host.log("an increment was replaced meanwhile; merging again");
    work.warehouse.lock({&target.slice(), 1});
  }
}

}  // namespace daysync
