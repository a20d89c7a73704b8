#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/schedule/scheduler.hpp"

namespace daysync {

// A message for every channel.
struct Alert {
  enum class Event : std::uint8_t { failure, deadline, recovery, test };

  Event event = Event::failure;
  std::string title;
  std::vector<RootCause> causes;
  std::vector<std::string> details;     // lines about what no cause explains
  std::vector<std::int64_t> incidents;  // that it opens, or for a recovery, closes
};

// Trouble that people have been told of, and that has not ended.
struct Incident {
  std::int64_t id = 0;
  std::string key;  // its root cause's, which a later incident has too if it came back; empty for a deadline
  std::string title;
  std::set<InstanceKey> struck;  // those that have not ended well since
  std::set<InstanceKey> held;
  Instant last_struck_at;
  bool mended = false;  // some of it, by more than taking nodes out of the file

  bool operator==(const Incident&) const = default;
};

// What must outlive the process, so that nothing is told twice or never.
struct AlertMemory {
  std::vector<Incident> incidents;
  std::int64_t last_id = 0;
  std::optional<Instant> deadlines_checked_at;

  bool operator==(const AlertMemory&) const = default;
};

// Decides when people are told what. It compares the scheduler's state with what they have been told, so it
// needs no event to have been seen, and is right after any crash. It reads no clock.
class AlertPolicy {
 public:
  // While runs go on, the longest that an alert waits for the others that its cause will strike.
  static constexpr std::chrono::minutes gathering_time{1};
  // Nodes whose messages are merely alike count as one fault, unless they fail further apart than this.
  static constexpr std::chrono::minutes longest_lull{10};
  // Once a source serves its nodes again, this is ample for the next try at listing its tables.
  static constexpr std::chrono::minutes listing_time{10};
  // Past this many at once, the remaining causes share one alert.
  static constexpr std::size_t most_alerts_at_once = 10;

  struct Situation {
    const Config& config;
    const Scheduler& scheduler;
    InstanceStore& store;
    Scheduler::Mode mode;
    std::vector<Notice> notices;
    bool busy = false;  // some run is under way
    Instant now;
  };

  explicit AlertPolicy(AlertMemory memory) : memory_(std::move(memory)) {}

  // Call it after each event, and at next_wakeup(). It is cheap; if true, call review().
  bool review_is_due(bool busy, Instant now);
  // Store memory() and the alerts in one transaction.
  std::vector<Alert> review(const Situation& situation);
  void reconfigure() { reconfigured_ = true; }
  std::optional<Instant> next_wakeup() const { return wakeup_; }
  const AlertMemory& memory() const { return memory_; }

 private:
  class Review;

  AlertMemory memory_;
  std::map<std::string, Instant> noticed_at_;
  std::optional<Instant> wakeup_;
  Instant reviewed_at_;
  bool reconfigured_ = true;
};

}  // namespace daysync
