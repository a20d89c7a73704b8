#include "daemon/system/systemd.hpp"

#include <fmt/format.h>
#include <systemd/sd-daemon.h>

#include <algorithm>
#include <system_error>

#include "daemon/system/service_log.hpp"

namespace daysync {

void notify_systemd(const std::string& assignments) {
  const int result = ::sd_notify(0, assignments.c_str());
  if (result < 0) {
    service_log(Severity::warning, "cannot notify systemd: " + std::generic_category().message(-result));
  }
}

void notify_systemd_of_reload() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  notify_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now / std::chrono::microseconds(1)));
}

Watchdog::Watchdog(EventLoop& loop) : loop_(loop) {
  std::uint64_t limit_microseconds = 0;
  if (::sd_watchdog_enabled(0, &limit_microseconds) <= 0) return;
  interval_ = std::chrono::milliseconds(std::max<std::uint64_t>(limit_microseconds / 1000 / 3, 1));
  feed();
}

void Watchdog::feed() {
  notify_systemd("WATCHDOG=1");
  timer_ = loop_.after(interval_, [this] { feed(); });
}

}  // namespace daysync
