#pragma once

#include "faults.hpp"

namespace daysync::testing {

struct Aim {
  const Fault* fault = nullptr;  // none for a rehearsal
  Step step;
  std::uint64_t dice = 0;
  std::chrono::milliseconds timeout{};  // for a fault that ends by it
};

struct Trial {
  std::vector<Step> steps;
  std::size_t commit = 0;  // in a rehearsal, the first step at which the receipt was in the ledger
  std::chrono::milliseconds time{};
  bool hit = false;
  bool committed = false;  // before any recovery
  Problems problems;
};

// Plays the act, breaks its run as aimed, checks what is left, recovers, and checks again.
Trial play(Stage& stage, const Act& act, const Aim& aim);

}  // namespace daysync::testing
