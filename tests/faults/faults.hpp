#pragma once

#include <functional>

#include "steps.hpp"

namespace daysync::testing {

// What a fault has done to a run, and goes on doing until the run is over.
struct Blow {
  Stage& stage;
  std::uint64_t dice = 0;
  bool hit = false;
  // For a fault that gives no sign of its own: it has hit only if the run fails.
  bool hit_if_run_fails = false;
  bool ends_daemon = false;
  std::function<void(HeldStep&)> on_step;
  std::function<void()> on_pause;  // while no step comes
  std::function<void()> mend;
  std::optional<HeldStep> held;
  std::unique_ptr<Client> lock_holder;
};

struct Fault {
  std::string name;
  int weight = 0;  // less for those that take long
  std::function<bool(const Stage&, const Step&)> can_strike;
  std::function<void(Blow&, HeldStep&)> strike;
  bool ends_by_timeout = false;
};

// Those that need a tmpfs are among them only if SmallDisk is allowed.
std::vector<Fault> faults_under_test();

}  // namespace daysync::testing
