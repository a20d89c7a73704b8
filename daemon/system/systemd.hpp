#pragma once

#include <chrono>
#include <string>

#include "daemon/system/event_loop.hpp"

namespace daysync {

// Sends sd_notify(3) assignments. It does nothing unless systemd is listening.
void notify_systemd(const std::string& assignments);
void notify_systemd_of_reload();

// Feeds systemd's watchdog from the loop, so that a loop that hangs is noticed.
class Watchdog {
 public:
  explicit Watchdog(EventLoop& loop);

 private:
  void feed();

  EventLoop& loop_;
  std::chrono::milliseconds interval_{};
  EventLoop::Subscription timer_;
};

}  // namespace daysync
