#include "trial.hpp"

#include <fmt/format.h>

#include <csignal>

#include "checks.hpp"

namespace daysync::testing {
namespace {

using TrialClock = std::chrono::steady_clock;

// It only ends a trial that has already failed.
constexpr std::chrono::minutes longest_trial(3);

void add_problems(Trial& trial, std::string_view when, const Problems& problems) {
  for (const std::string& problem : problems) trial.problems.push_back(fmt::format("{}: {}", when, problem));
}

ProcessResult follow_run(Blow& blow, const Aim& aim, Trial& trial) {
  Stage& stage = blow.stage;
  Steps steps(stage);
  const auto began = TrialClock::now();
  Process order(stage.order());
  while (order.running() && TrialClock::now() < began + longest_trial) {
    std::optional<HeldStep> step = steps.next();
    if (!step) {
      if (blow.on_pause) blow.on_pause();
      continue;
    }
    trial.steps.push_back(static_cast<const Step&>(*step));
    if (aim.fault == nullptr) {
      if (trial.commit + 1 == trial.steps.size() && (step->bulk || stage.publishes() == 0)) ++trial.commit;
    } else if (step->is(aim.step)) {
      aim.fault->strike(blow, *step);
    } else if (blow.on_step) {
      blow.on_step(*step);
    }
  }
  trial.time = std::chrono::ceil<std::chrono::milliseconds>(TrialClock::now() - began);
  if (order.running()) {
    trial.problems.emplace_back("the run never ended");
    order.signal(SIGKILL);
  }
  return order.wait();
}

void check_what_is_left(Stage& stage, const ProcessResult& result, Trial& trial) {
  constexpr std::string_view when = "after the fault";
  add_problems(trial, when, check_processes(stage));
  add_problems(trial, when, check_rows(stage, Moment::after_fault));
  add_problems(trial, when, check_history(stage, Moment::after_fault));
  const bool has_receipts = stage.recipe().effect != Recipe::Effect::command;
  trial.committed = has_receipts ? stage.publishes() > 0 : result.exit_code == 0;
  if (result.exit_code == 0 && !trial.committed)
    trial.problems.emplace_back("it exited with 0, and did nothing");
}

void check_recovery(Stage& stage, Trial& trial) {
  constexpr std::string_view when = "after the recovery";
  add_problems(trial, when, check_processes(stage));
  add_problems(trial, when, check_rows(stage, Moment::after_recovery));
  add_problems(trial, when, check_history(stage, Moment::after_recovery));
  add_problems(trial, when, check_debris(stage));
  add_problems(trial, "meanwhile", stage.readers().stop());
}

}  // namespace

Trial play(Stage& stage, const Act& act, const Aim& aim) {
  Trial trial;
  stage.begin(act);
  if (aim.fault != nullptr && aim.fault->ends_by_timeout) stage.set_timeout(aim.timeout);

  Blow blow{.stage = stage, .dice = aim.dice};
  ProcessResult result = follow_run(blow, aim, trial);
  if (blow.mend) blow.mend();
  blow.held.reset();
  blow.lock_holder.reset();
  trial.hit = blow.hit || (blow.hit_if_run_fails && result.exit_code != 0);
  if (!blow.ends_daemon && !stage.daemon().running()) trial.problems.emplace_back("the daemon died");

  if (aim.fault != nullptr) {
    check_what_is_left(stage, result, trial);
    result = stage.recover();
  }
  if (result.exit_code != 0) trial.problems.push_back("an unharmed run failed: " + result.out + result.err);
  check_recovery(stage, trial);
  if (aim.fault == nullptr && stage.recipe().expires && stage.model().after().size() != 1)
    trial.problems.emplace_back("an unharmed run dropped no partition");
  return trial;
}

}  // namespace daysync::testing
