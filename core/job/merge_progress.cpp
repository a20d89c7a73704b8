#include "core/job/merge_progress.hpp"

#include <algorithm>

namespace daysync {

MergeProgress::MergeProgress(const Work& work, const Node& merge, BizDate date)
    : slice_(work.slice_of(merge, merge.to, date)), table_(work.warehouse, slice_.table) {
  const std::string increments = work.slice_of(merge, merge.from, date).table.text();
  for (const auto& receipt : table_.publishes()) {
    if (!in_series_of(merge, receipt) || (receipt.date > date && receipt.slice != slice_)) continue;
    const Node* author = work.job.config.find(receipt.node);
    if (receipt.action == Receipt::Action::merged) {
      if (receipt.source != increments) continue;
      folded_.insert(receipt.inputs.begin(), receipt.inputs.end());
      touched_through_ = std::max(touched_through_, std::optional(receipt.date));
      if (!receipt.provisional) merged_through_ = std::max(merged_through_, std::optional(receipt.date));
    } else if (receipt.action == Receipt::Action::copied || (author != nullptr && author->schedule.once())) {
      base_ = &receipt;
      merged_through_.reset();
      touched_through_.reset();
      folded_.clear();
    }
  }
  if (const Receipt* holder = table_.holder(slice_.partition);
      holder != nullptr && slice_.partition.empty() && table_.emptied(*holder))
    folded_.clear();
}

std::optional<BizDate> MergeProgress::through() const {
  if (base_ == nullptr) return merged_through_;
  return std::max(merged_through_, std::optional(base_->provisional ? base_->date - 1 : base_->date));
}

bool MergeProgress::in_base(const Receipt& increment) const {
  return base_ != nullptr &&
         (increment.date < base_->date ||
          (base_->whole_source && base_->source == increment.source && increment.read_at < base_->read_at));
}

std::vector<const Node*> merges_that_read(const Work& work) {
  std::vector<const Node*> merges;
  for (const NodeIndex index : work.node().readers) {
    const Node& reader = work.job.config.nodes[index];
    if (reader.kind == NodeKind::merge && reader.end.value_or(work.job.date) >= work.job.date)
      merges.push_back(&reader);
  }
  return merges;
}

}  // namespace daysync
