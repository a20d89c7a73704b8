#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <optional>
#include <string>

#include "core/time/bizdate.hpp"

namespace daysync {

using Instant = std::chrono::sys_time<std::chrono::microseconds>;

class Zone {
 public:
  Zone() = default;  // UTC
  static std::optional<Zone> named(const std::string& name);
  static Zone of_this_machine();

  // The IANA name, where it has one.
  std::string name() const { return zone_.name(); }
  BizDate date_of(Instant instant) const;
  // The first instant at which the zone's clocks show this time or later, so a time that daylight saving
  // skips or repeats still has exactly one.
  Instant instant_of(BizDate date, std::chrono::seconds time_of_day = {}) const;
  std::chrono::seconds offset_at(Instant instant) const;
  std::string wall_clock(Instant instant) const;  // 2016-11-14 10:00:00
  // In whole seconds, these two reach years that an Instant cannot.
  std::chrono::local_seconds local_time(std::chrono::sys_seconds instant) const;
  // Nothing if the zone's clocks skip or repeat this time.
  std::optional<std::chrono::sys_seconds> only_instant(std::chrono::local_seconds time) const;

 private:
  explicit Zone(cctz::time_zone zone) : zone_(zone) {}
  cctz::time_zone zone_;
};

}  // namespace daysync
