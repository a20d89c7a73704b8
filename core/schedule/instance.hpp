#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time/zone.hpp"

namespace daysync {

enum class State : std::uint8_t {
  waiting,
  held,
  running,
  succeeded,
  kept,
  passed,
  skipped,
  failed,
  cancelled
};

std::string_view to_string(State state);
std::optional<State> parse_state(std::string_view text);

constexpr bool is_open(State state) {
  return state == State::waiting || state == State::held || state == State::running;
}
// `run` does not repeat it.
constexpr bool is_done(State state) {
  return state == State::succeeded || state == State::kept;
}
// Nobody needs to look at it.
constexpr bool ended_well(State state) {
  return is_done(state) || state == State::passed || state == State::skipped;
}

struct InstanceKey {
  std::string node;
  BizDate date;

  std::string text() const { return node + " " + date.compact(); }
  auto operator<=>(const InstanceKey&) const = default;
};

// One node on one business date.
struct Instance {
  InstanceKey key;
  State state = State::waiting;
  std::string reason;
  std::string hint;  // what a person can do about it
  std::optional<std::int64_t> rows;
  Instant changed_at;

  bool provisional = false;  // it ran before its day had ended
  bool late = false;         // a snapshot, read more than a day after its date
  bool marked_done = false;
  bool ever_done = false;  // it has succeeded or been kept, though a rerun may be under way or have failed

  // How it was last asked for.
  bool scheduled = false;  // by the schedule, not by a person
  bool named = false;      // so it runs whatever its recurrence
  bool forced = false;
  bool repair = false;  // see Job::repair
  bool again = false;   // it was asked for while it ran, so it runs once more
  int retries = 0;
  int failures = 0;
  std::optional<Instant> retry_at;
  std::string token;                   // see Receipt::token
  std::optional<Instant> unmet_since;  // the first answer of its `wait_for` that was not true

  // Of its last try, if that failed or was blocked.
  std::string cause;  // equal for the instances that one fault struck
  bool seen = false;  // by the person who asked for it

  bool operator==(const Instance&) const = default;
};

}  // namespace daysync
