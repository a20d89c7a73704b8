#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/engine/row_reader.hpp"

namespace daysync {

// Runs each stream on a thread of its own, a bounded number of bytes ahead of the one that takes their
// batches.
class ReadAhead {
 public:
  // `interrupt` must make a stream that is waiting return or throw. It is called if they are abandoned.
  ReadAhead(std::vector<std::unique_ptr<RowReader>> streams, std::function<void()> interrupt);
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  // A batch that lasts until the next call, or null once every stream has ended. Throws what a stream threw.
  RowBatch* next();

 private:
  void run(RowReader& stream);
  std::unique_ptr<RowBatch> await_room();

  std::vector<std::unique_ptr<RowReader>> streams_;
  std::function<void()> interrupt_;
  std::size_t most_bytes_;
  std::unique_ptr<RowBatch> taken_;
  std::size_t taken_bytes_ = 0;

  std::mutex mutex_;  // over all that follows
  std::condition_variable filled_;
  std::condition_variable drained_;
  std::deque<std::unique_ptr<RowBatch>> full_;
  std::vector<std::unique_ptr<RowBatch>> spare_;
  std::size_t bytes_ = 0;  // in `full_` and `taken_`
  std::size_t running_;
  bool abandoned_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace daysync
