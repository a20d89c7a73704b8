#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/engine/source.hpp"

namespace daysync {

// The sessions that a source has opened for Source::share_snapshot.
class Companions {
 public:
  template <typename Session>
  std::vector<Source*> adopt(std::vector<std::unique_ptr<Session>> sessions) {
    const std::scoped_lock lock(mutex_);
    std::vector<Source*> adopted;
    adopted.reserve(sessions.size());
    for (auto& session : sessions) adopted.push_back(sessions_.emplace_back(std::move(session)).get());
    return adopted;
  }

  // Side by side, to keep within one session's time. They are done when the result is destroyed.
  [[nodiscard]] std::vector<std::jthread> interrupt() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::jthread> threads;
    threads.reserve(sessions_.size());
    for (const auto& session : sessions_) threads.emplace_back(&Source::interrupt, session.get());
    return threads;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Source>> sessions_;
};

}  // namespace daysync
