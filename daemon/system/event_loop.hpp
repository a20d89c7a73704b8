#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>

#include "daemon/system/posix.hpp"

namespace boost::asio {
class io_context;
}  // namespace boost::asio

namespace daysync {

// The one thread's Asio loop, behind a header that is cheap to include.
class EventLoop {
 public:
  using Callback = std::function<void()>;
  // The callback is not called once this is destroyed, which the callback itself may do.
  using Subscription = std::shared_ptr<void>;

  EventLoop();
  ~EventLoop();

  // Once, on the steady clock.
  [[nodiscard]] Subscription after(std::chrono::milliseconds delay, Callback callback);
  // Again and again. The descriptor must outlive the subscription.
  [[nodiscard]] Subscription when_readable(const Descriptor& descriptor, Callback callback);
  // The signals stay blocked for the rest of the process's life.
  [[nodiscard]] Subscription on_signals(std::initializer_list<int> signals,
                                        std::function<void(int)> callback);

  void run_until(const std::function<bool()>& done);
  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

// Rings at a time of the wall clock, and whenever that clock is stepped.
class Alarm {
 public:
  Alarm(EventLoop& loop, EventLoop::Callback ring);
  void set(std::optional<Instant> time);

 private:
  Descriptor timer_;
  EventLoop::Subscription subscription_;
};

}  // namespace daysync
