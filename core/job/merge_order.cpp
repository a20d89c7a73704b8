#include "core/job/merge_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/error.hpp"
#include "core/job/increments.hpp"
#include "core/job/overwrite_guard.hpp"

namespace daysync {
namespace {

using Ordering = std::variant<MergeOrder, Outcome>;

Outcome without_writing(Outcome::Kind kind, std::string reason, std::string hint = {}) {
  return {.kind = kind, .reason = std::move(reason), .hint = std::move(hint)};
}

class MergeOrderer {
 public:
  MergeOrderer(const Work& work, const MergeProgress& target, const TableRecord& from)
      : job_(work.job),
        target_(target),
        from_(from),
        increments_(work, from),
        order_{.first_date = job_.date} {}

  // The target is changed where it stands. A date that changed is followed by all later ones, in the same
  // commit.
  Ordering in_place() {
    order_.base = target_.slice().partition;
    if (job_.node.writers.empty()) return foreign_table();
    if (auto outcome = nothing_for_this_date()) return *outcome;
    if (const Receipt* base = target_.base(); base != nullptr && job_.date < base->date) {
      return kept(fmt::format("{} was loaded whole for a later date, {}", target_.slice().text(),
                              base->date.compact()));
    }
    const auto through = target_.through();
    const auto usable = [&](const Receipt& increment) {
      return target_.in_base(increment) || target_.folded(increment) || increments_.available(increment);
    };
    if (const auto gap = increments_.first_gap(through ? *through + 1 : earliest_held(), usable)) {
      return without_writing(Outcome::Kind::blocked, gap->reason, gap->command);
    }
    return replay();
  }

  // The date gets a partition of its own: the previous one, with the increments since.
  Ordering snapshot() {
    const Receipt* previous = previous_snapshot();
    if (previous != nullptr) {
      order_.base = previous->slice.partition;
      order_.base_rows = previous->rows;
    }
    if (job_.node.writers.empty()) return foreign_table();
    if (const Receipt* later = increments_.later_covering()) return left_to(*later);

    const BizDate first = previous != nullptr ? previous->date + 1 : first_date_ever();
    const auto usable = [&](const Receipt& increment) { return increments_.available(increment); };
    if (const auto gap = increments_.first_gap(first, usable)) {
      // Waiting is for a date that the target has yet to reach; it would hold back the later ones for
      // nothing.
      const bool reached = target_.table().newest_date() >= job_.date;
      if (!reached && increments_.awaits_next_load()) return left_to_next_load();
      return without_writing(reached ? Outcome::Kind::kept : Outcome::Kind::blocked, gap->reason,
                             gap->command);
    }
    for (const Receipt* increment : increments_.held()) {
      if (increment->date >= first && increment->date <= job_.date) add(*increment, true);
    }
    if (previous == nullptr && order_.folds.empty()) return nothing_published();
    return order_;
  }

 private:
  static Outcome kept(std::string reason) { return without_writing(Outcome::Kind::kept, std::move(reason)); }
  Outcome left_to(const Receipt& later) const {
    return kept(fmt::format("the rows of {} are in {}, and are merged with {}", job_.date.compact(),
                            later.slice.text(), later.date.compact()));
  }
  Outcome left_to_next_load() const {
    return without_writing(Outcome::Kind::passed,
                           fmt::format("{} was not loaded for {}; its next load will hold those rows",
                                       from_.name().text(), job_.date.compact()));
  }
  Outcome nothing_published() const {
    return without_writing(Outcome::Kind::passed, fmt::format("{} has no increment for {}",
                                                              from_.name().text(), job_.date.compact()));
  }

  std::optional<Outcome> nothing_for_this_date() const {
    if (const Receipt* later = increments_.later_covering()) return left_to(*later);
    if (increments_.awaits_next_load()) return left_to_next_load();
    return std::nullopt;
  }

  void add(const Receipt& increment, bool wins_ties) {
    order_.folds.push_back({increment, wins_ties});
    order_.inputs.push_back(increment.id);
    order_.first_date = std::min(order_.first_date, increment.date);
  }

  // With no receipts to go by, all that the table holds is the date's increment.
  Ordering foreign_table() {
    const auto merged = target_.table().newest_date();
    const bool has_rows = target_.table().holder(target_.slice().partition) != nullptr;
    if (merged > job_.date && has_rows && !job_.forced) {
      return kept_unless_forced(job_, fmt::format("{} holds a later date", target_.slice().table.text()));
    }
    order_.folds.push_back({Receipt{.date = job_.date, .slice = {from_.name()}}});
    return order_;
  }

  BizDate earliest_held() const {
    return increments_.held().empty() ? job_.date : std::min(job_.date, increments_.held().front()->date);
  }

  // Built from nothing, a snapshot must have all that any snapshot before it had.
  BizDate first_date_ever() const {
    BizDate first = earliest_held();
    for (const auto& receipt : target_.table().publishes()) {
      if (in_series_of(job_.node, receipt)) first = std::min(first, receipt.first_date);
    }
    return first;
  }

  const Receipt* previous_snapshot() const {
    std::vector<const Receipt*> earlier;
    for (const auto& [partition, holder] : target_.table().holders()) {
      if (holder->date < job_.date && !holder->provisional && in_series_of(job_.node, *holder))
        earlier.push_back(holder);
    }
    std::ranges::sort(earlier, std::greater{}, &Receipt::date);
    const auto found =
        std::ranges::find_if(earlier, [&](const Receipt* one) { return !target_.table().emptied(*one); });
    return found == earlier.end() ? nullptr : *found;
  }

  // The latest date after `date` that was folded and cannot be folded again.
  std::optional<BizDate> last_unrepeatable(BizDate date) const {
    std::optional<BizDate> last;
    for (const auto& old : from_.publishes()) {
      if (old.date <= date || old.provisional || !target_.folded(old) || target_.in_base(old)) continue;
      const Receipt* successor = from_.holder(old.slice.partition);
      if (successor == nullptr || !covers(*successor, old.date) || !increments_.available(*successor)) {
        last = std::max(last, std::optional(old.date));
      }
    }
    return last;
  }

  Ordering replay() {
    const BizDate horizon = std::max(job_.date, target_.touched_through().value_or(job_.date));
    const bool newest = job_.date >= target_.merged_through();
    bool replaying = false;
    bool has_own = false;
    std::optional<BizDate> refused_by;
    for (const Receipt* increment : increments_.held()) {
      const bool own = increment->date == job_.date;
      if (increment->date > horizon || target_.in_base(*increment)) continue;
      const bool wanted = replaying || !target_.folded(*increment) || (own && (newest || job_.forced));
      if ((wanted || own) && !increments_.available(*increment)) continue;
      has_own = has_own || own;
      if (!wanted) continue;
      const auto unrepeatable = replaying ? std::nullopt : last_unrepeatable(increment->date);
      if (!unrepeatable) {
        replaying = true;
        add(*increment, true);
      } else if (!job_.node.version.empty()) {
        add(*increment, false);
      } else if (own) {
        refused_by = unrepeatable;
      }
    }
    if (refused_by) {
      return kept(fmt::format(
          "merging it again could roll back rows of {}, which {} no longer has; `version` would allow it",
          refused_by->compact(), from_.name().text()));
    }
    for (const auto& increment : from_.publishes()) {
      if (increment.date == job_.date && target_.in_base(increment)) order_.inputs.push_back(increment.id);
    }
    if (!order_.inputs.empty()) return order_;
    if (has_own)
      return without_writing(Outcome::Kind::succeeded,
                             "its increment is merged already, and has not changed since");
    if (job_.date > target_.through()) return nothing_published();
    return kept(fmt::format("{} has moved past {}, and {} no longer has that date", target_.slice().text(),
                            job_.date.compact(), from_.name().text()));
  }

  const Job& job_;
  const MergeProgress& target_;
  const TableRecord& from_;
  Increments increments_;
  MergeOrder order_;
};

}  // namespace

Ordering order_merge(const Work& work, const MergeProgress& target, const TableRecord& from) {
  const Job& job = work.job;
  const Slice& slice = target.slice();
  const bool shared_by_dates = std::ranges::any_of(target.table().publishes(), [&](const Receipt& receipt) {
    return receipt.slice == slice && receipt.date != job.date;
  });
  if (!shared_by_dates) {
    if (auto kept = guard_others_partition(work, target.table(), slice)) return *std::move(kept);
  }
  MergeOrderer orderer(work, target, from);
  return slice.partition.empty() || shared_by_dates ? orderer.in_place() : orderer.snapshot();
}

}  // namespace daysync
