#include "core/time/zone.hpp"

#include <filesystem>
#include <string_view>

namespace daysync {

std::optional<Zone> Zone::named(const std::string& name) {
  cctz::time_zone zone;
  // The library would read any file that a path leads to.
  const bool is_path = name.starts_with('/') || name.starts_with("file:") || name.contains('.');
  if (name.empty() || is_path || !cctz::load_time_zone(name, &zone)) return std::nullopt;
  return Zone(zone);
}

Zone Zone::of_this_machine() {
  // Its name is $TZ, or else /etc/localtime, which is a link into the folder of zones.
  const Zone local(cctz::local_time_zone());
  constexpr std::string_view folder = "/zoneinfo/";
  std::error_code not_a_path;
  const std::string file = std::filesystem::canonical(local.name(), not_a_path).string();
  const std::size_t at = file.rfind(folder);
  return at == std::string::npos ? local : named(file.substr(at + folder.size())).value_or(local);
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

std::chrono::local_seconds Zone::local_time(std::chrono::sys_seconds instant) const {
  return std::chrono::local_seconds(instant.time_since_epoch()) +
         std::chrono::seconds(zone_.lookup(instant).offset);
}

std::optional<std::chrono::sys_seconds> Zone::only_instant(std::chrono::local_seconds time) const {
  const auto found = zone_.lookup(cctz::civil_second() + time.time_since_epoch().count());
  if (found.kind != cctz::time_zone::civil_lookup::UNIQUE) return std::nullopt;
  return found.pre;
}

}  // namespace daysync
