#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/schedule/instance.hpp"

namespace daysync {

// One thing that is wrong, with all that it has struck and all that it holds back.
struct RootCause {
  enum class Kind : std::uint8_t {
    failed,   // or it is being retried
    blocked,  // on a date that another run must fill
    missing,  // others wait for an instance that nobody has asked for
    cancelled,
    paused,
    unattended,  // open, but no daemon is running
  };

  Kind kind = Kind::failed;
  std::string key;    // the same on any date
  std::string title;  // "rds cannot be reached", "users failed"
  std::string reason;
  std::string hint;              // what to put right first; may be empty
  std::string mend;              // the command to run then
  std::vector<Instance> struck;  // in order of date
  std::vector<InstanceKey> retrying;
  std::vector<InstanceKey> held;
  BizDate last_scheduled_held;  // the latest date in `held` that the schedule asked for, if any
  bool lookalike = false;  // its nodes' messages are alike, but no server's, so there may be several faults

  // All three lists together.
  std::vector<InstanceKey> reach() const;
};

}  // namespace daysync
