#include "core/engine/read_ahead.hpp"

#include <algorithm>
#include <utility>

namespace daysync {

ReadAhead::ReadAhead(std::vector<std::unique_ptr<RowReader>> streams, std::function<void()> interrupt)
    : streams_(std::move(streams)),
      interrupt_(std::move(interrupt)),
      // A stream whose batch has borrowed bytes thus waits until that batch is done with.
      most_bytes_(std::min((streams_.size() + 7) * RowBatch::capacity, RowBatch::borrowing_size)),
      running_(streams_.size()) {
  // No stream starts, and so none can be left waiting, unless all the threads do.
  const std::scoped_lock lock(mutex_);
  abandoned_ = true;
  for (const auto& stream : streams_) threads_.emplace_back([this, &stream] { run(*stream); });
  abandoned_ = false;
}

ReadAhead::~ReadAhead() {
  std::unique_lock lock(mutex_);
  abandoned_ = true;
  const bool may_be_waiting = running_ > 0;
  lock.unlock();
  drained_.notify_all();
  if (may_be_waiting) interrupt_();
}

RowBatch* ReadAhead::next() {
  if (taken_) taken_->reset(0);
  std::unique_lock lock(mutex_);
  if (taken_) spare_.push_back(std::move(taken_));
  bytes_ -= std::exchange(taken_bytes_, 0);
  // Waking the streams only when there is room for several batches spares most switches between threads.
  if (bytes_ <= most_bytes_ / 2) drained_.notify_all();
  filled_.wait(lock, [this] { return failure_ || !full_.empty() || running_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
  if (full_.empty()) return nullptr;
  taken_ = std::move(full_.front());
  full_.pop_front();
  taken_bytes_ = taken_->bytes();
  return taken_.get();
}

// Null if the stream should stop.
std::unique_ptr<RowBatch> ReadAhead::await_room() {
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [this] { return abandoned_ || bytes_ < most_bytes_; });
  if (abandoned_) return nullptr;
  if (spare_.empty()) return std::make_unique<RowBatch>();
  auto rows = std::move(spare_.back());
  spare_.pop_back();
  return rows;
}

void ReadAhead::run(RowReader& stream) {
  std::exception_ptr failure;
  try {
    for (auto rows = await_room(); rows && stream.next(*rows); rows = await_room()) {
      const std::scoped_lock lock(mutex_);
      bytes_ += rows->bytes();
      full_.push_back(std::move(rows));
      filled_.notify_one();
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  --running_;
  filled_.notify_one();
}

}  // namespace daysync
