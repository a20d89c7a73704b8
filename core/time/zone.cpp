#include "core/time/zone.hpp"

namespace daysync {

std::optional<Zone> Zone::named(const std::string& name) {
  cctz::time_zone zone;
  if (name.empty() || !cctz::load_time_zone(name, &zone)) return std::nullopt;
  return Zone(zone);
}

Zone Zone::of_this_machine() {
  return Zone(cctz::local_time_zone());
}

BizDate Zone::date_of(Instant instant) const {
  return BizDate(std::chrono::floor<std::chrono::days>(instant + offset_at(instant)));
}

Instant Zone::instant_of(BizDate date, std::chrono::seconds time_of_day) const {
  return cctz::convert(cctz::civil_second() + (date.day() + time_of_day).time_since_epoch().count(), zone_);
}

std::chrono::seconds Zone::offset_at(Instant instant) const {
  return std::chrono::seconds(zone_.lookup(std::chrono::floor<std::chrono::seconds>(instant)).offset);
}

std::string Zone::wall_clock(Instant instant) const {
  return cctz::format("%E4Y-%m-%d %H:%M:%S", std::chrono::floor<std::chrono::seconds>(instant), zone_);
}

}  // namespace daysync
