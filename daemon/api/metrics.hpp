#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "daemon/engine/engine.hpp"

namespace daysync {

// Prometheus's text format. It counts the runs that it sees end, and reads the rest from the history.
class Metrics final : public EngineObserver {
 public:
  explicit Metrics(const Engine& engine) : engine_(engine) {}

  void on_run(const Run& run) override;
  bool on_event() override { return true; }
  // Throws Error.
  std::string text() const;

 private:
  static constexpr std::array bucket_seconds{1, 5, 15, 60, 300, 900, 3600, 14400};

  const Engine& engine_;
  std::map<std::string, std::int64_t, std::less<>> runs_;  // by outcome
  std::array<std::int64_t, bucket_seconds.size()> within_{};
  double seconds_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace daysync
