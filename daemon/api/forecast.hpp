#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "daemon/engine/engine.hpp"

namespace daysync {

// Tells from a node's earlier runs how long one will take. It gives nothing rather than a guess.
class Forecast {
 public:
  explicit Forecast(const Engine& engine) : engine_(engine) {}

  std::optional<double> usual_seconds(const std::string& node);
  // Nothing also once the run has outlasted, and outgrown, the earlier ones.
  std::optional<double> seconds_left(const Run& run, double elapsed);

 private:
  struct Usual {
    double seconds = 0;
    std::int64_t rows = 0;
  };

  const std::optional<Usual>& usual(const std::string& node);

  const Engine& engine_;
  std::map<std::string, std::optional<Usual>> usual_;
};

}  // namespace daysync
