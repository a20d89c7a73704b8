#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <vector>

#include "daemon/api/forecast.hpp"
#include "daemon/json.hpp"

namespace daysync {

// How a submission stands as a whole: all that a display needs, so that one that misses some loses nothing.
class Pulse {
 public:
  // Both must outlive this.
  Pulse(const Engine& engine, const std::vector<InstanceKey>& instances)
      : engine_(engine), instances_(instances), forecast_(engine) {}

  // Of one of the instances.
  void note(const Run& run);
  std::size_t ended() const { return ended_.size(); }
  // `unfinished` is an instance that can go on.
  Json document(const InstanceKey& unfinished);

 private:
  std::optional<double> seconds_left_for_all(const Json& runs);

  const Engine& engine_;
  const std::vector<InstanceKey>& instances_;
  Forecast forecast_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::set<InstanceKey> running_;
  std::set<InstanceKey> ended_;
  std::set<InstanceKey> failed_;
};

}  // namespace daysync
