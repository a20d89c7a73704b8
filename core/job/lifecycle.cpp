#include "core/job/lifecycle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/job/merge_progress.hpp"

namespace daysync {
namespace {

std::vector<Receipt> old_partitions(const Work& work, const TableName& name, int lifecycle) {
  const TableRecord table(work.warehouse, name);
  std::vector<Receipt> series;
  BizDate newest(std::chrono::sys_days::min());
  for (const auto& [partition, holder] : table.holders()) {
    if (partition.empty() || !in_series_of(work.node(), *holder)) continue;
    if (!holder->provisional) newest = std::max(newest, holder->date);
    // Another node's partitions have its lifecycle, unless that node is gone, as after a renaming.
    if (holder->node == work.node().name || work.job.config.find(holder->node) == nullptr)
      series.push_back(*holder);
  }
  const Instant limit = work.host.now() - std::chrono::days(lifecycle);
  std::erase_if(series, [&](const Receipt& one) {
    return one.history || one.date >= newest || one.published_at >= limit;
  });
  if (series.empty()) return series;

  for (const Node* merge : merges_that_read(work)) {
    const MergeProgress progress(work, *merge, newest);
    std::erase_if(series, [&](const Receipt& one) {
      const bool before_first_snapshot = progress.base() != nullptr && one.date <= progress.base()->date;
      return !progress.folded(one) && !progress.in_base(one) && !before_first_snapshot;
    });
  }
  return series;
}

}  // namespace

void expire_partitions(const Work& work, const TableName& name, int lifecycle) {
  for (const Receipt& old : old_partitions(work, name, lifecycle)) {
    work.warehouse.lock({&old.slice, 1});
    const TableRecord table(work.warehouse, name);
    // Another run got there first; the next one to succeed takes up the rest.
    if (const Receipt* holder = table.holder(old.slice.partition); holder == nullptr || holder->id != old.id)
      return;

    Receipt receipt = work.new_receipt(Receipt::Action::expired, old.slice);
    receipt.date = receipt.first_date = old.date;
    receipt.token.clear();
    receipt.published_at = receipt.read_at;
    work.warehouse.drop(old.slice, receipt);
    work.host.log(fmt::format("dropped {}, last written more than {} days ago", old.slice.text(), lifecycle));
  }
}

}  // namespace daysync
