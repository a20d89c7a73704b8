#include <fmt/format.h>
#include <gtest/gtest.h>

#include "rig.hpp"

namespace daysync::testing {
namespace {

const Outcome is_true{.kind = Outcome::Kind::succeeded};
const Outcome not_yet{.kind = Outcome::Kind::blocked, .reason = "select 20161114"};

std::string gated(std::string_view name, std::string_view keys = "") {
  return fmt::format(
      "{0}: {{kind: full, from: src.{0}, to: dw.{0}, partition: 'ds=${{bizdate}}', {1}"
      "wait_for: {{sql: 'select ${{bizdate}}', every: 5m, timeout: 1h}}}}\n",
      name, keys);
}

// The questions that should be under way, as "src: select 20161114".
std::string asked(Rig& rig) {
  std::string text;
  for (const Question& question : rig.scheduler->questions(rig.now))
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", question.connection, question.sql);
  return text;
}

// Answers the only question, and returns what that starts.
std::string answer(Rig& rig, const Outcome& outcome) {
  const std::vector<Question> questions = rig.scheduler->questions(rig.now);
  EXPECT_EQ(questions.size(), 1);
  rig.scheduler->answer(questions.at(0), outcome, rig.now);
  return rig.start();
}

// Ends a run that the scheduler started only to record why its condition was given up.
std::string refused(Rig& rig, std::string_view instance) {
  rig.finish(key(instance), Outcome(rig.running.at(key(instance)).refusal.value()));
  return rig.status(instance);
}

TEST(WaitFor, HoldsANodeWithNoWorkerOrRetryAndIsAskedAtItsInterval) {
  Rig rig({.nodes = gated("a") + "b: {kind: shell, command: x}\nc: {kind: shell, command: x, after: a}",
           .workers = 1});
  EXPECT_EQ(asked(rig), "");
  EXPECT_EQ(rig.run_until("2016-11-15 00:30:00"), "b 20161114");
  EXPECT_EQ(asked(rig), "src: select 20161114");
  EXPECT_EQ(answer(rig, not_yet), "");
  EXPECT_EQ(rig.status("a 20161114"),
            "waiting: waits until 2016-11-15 01:30:00 for its condition on src, which is not true: "
            "select 20161114");
  EXPECT_EQ(rig.chain("c 20161114"), "c 20161114 < a 20161114");
  EXPECT_TRUE(rig.scheduler->can_go_on(key("c 20161114")));
  EXPECT_EQ(rig.scheduler->next_wakeup(), rig.instant("2016-11-15 00:35:00"));

  rig.run_until("2016-11-15 00:34:59");
  EXPECT_EQ(asked(rig), "");
  rig.run_until("2016-11-15 00:35:00");
  EXPECT_EQ(answer(rig, is_true), "a 20161114");
  EXPECT_EQ(rig.inspect("a 20161114").failures, 0);
  EXPECT_EQ(rig.drain(), "c 20161114");
  EXPECT_EQ(rig.scheduler->next_wakeup(), rig.instant("2016-11-16 00:30:00"));
}

TEST(WaitFor, OneAnswerServesThreeHundredNodesHoweverLongTheyQueue) {
  std::string nodes;
  for (int i = 0; i < 300; ++i) nodes += gated(fmt::format("t{}", i));
  Rig rig({.nodes = nodes, .workers = 1});
  rig.run_until("2016-11-15 00:30:00");
  EXPECT_EQ(answer(rig, is_true), "t0 20161114");
  for (int i = 1; i < 300; ++i) {
    rig.now += std::chrono::minutes(1);
    ASSERT_EQ(rig.finish(rig.running.begin()->first), fmt::format("t{} 20161114", i));
    ASSERT_EQ(asked(rig), "");
  }
}

TEST(WaitFor, IsAskedOnlyOnceAllElseIsReady) {
  Rig rig({.nodes = "p: {kind: shell, command: x}\n" + gated("a", "after: p, ") +
                    gated("held", "recurrence: paused, ") + gated("dry", "recurrence: dry-run, "),
           .now = "2016-11-15 00:30:00"});
  EXPECT_EQ(rig.start(), "p 20161114");
  EXPECT_EQ(asked(rig), "");
  EXPECT_EQ(rig.state("dry 20161114"), "passed");
  rig.drain();
  EXPECT_EQ(answer(rig, is_true), "a 20161114");
}

TEST(WaitFor, FailsAtTheFirstNoPastItsLimitCountedAcrossARestart) {
  Rig rig({.nodes = gated("a")});
  rig.run_until("2016-11-15 00:30:00");
  answer(rig, not_yet);
  rig.set_clock("2016-11-15 01:29:00");
  rig.restart();
  rig.start();
  EXPECT_EQ(answer(rig, not_yet), "");
  rig.run_until("2016-11-15 01:34:00");
  EXPECT_EQ(answer(rig, not_yet), "a 20161114");
  EXPECT_EQ(refused(rig, "a 20161114"),
            "failed: after 1h, wait_for on src still is not true: select 20161114 | "
            "daysync run --date 20161114 a");

  rig.run("20161114");
  EXPECT_EQ(answer(rig, not_yet), "") << "a new request has the whole limit";
}

TEST(WaitFor, IsStillAskedAfterDowntimeLongerThanItsLimit) {
  Rig rig({.nodes = gated("a")});
  rig.run_until("2016-11-15 00:30:00");
  answer(rig, not_yet);
  rig.set_clock("2016-11-15 20:00:00");
  rig.restart();
  EXPECT_EQ(rig.start(), "");
  EXPECT_EQ(answer(rig, is_true), "a 20161114");
  EXPECT_FALSE(rig.running.begin()->second.refusal);
}

TEST(WaitFor, AServerThatIsDownIsAskedAgainButAWrongQueryIsNot) {
  Rig rig({.nodes = gated("a")});
  rig.run_until("2016-11-15 00:30:00");
  EXPECT_EQ(answer(rig, passing_fault()), "");
  EXPECT_EQ(rig.status("a 20161114"),
            "waiting: waits until 2016-11-15 01:30:00 for its condition on src, which cannot be asked: "
            "connection lost");
  rig.run_until("2016-11-15 00:35:00");
  EXPECT_EQ(answer(rig, failure()), "a 20161114");
  EXPECT_EQ(refused(rig, "a 20161114"),
            "failed: wait_for on src failed: no such column | daysync run --date 20161114 a");
  EXPECT_EQ(asked(rig), "");
}

TEST(WaitFor, CancelAndPauseWithdrawTheQuestion) {
  Rig rig({.nodes = gated("a") + gated("b")});
  rig.run_until("2016-11-15 00:30:00");
  const Question question = rig.scheduler->questions(rig.now).at(0);
  EXPECT_FALSE(rig.scheduler->cancel(key("a 20161114"), rig.now));
  rig.start();
  EXPECT_EQ(asked(rig), "src: select 20161114");
  rig.scheduler->set_recurrence("b", Recurrence::paused);
  rig.start();
  EXPECT_EQ(asked(rig), "");
  rig.scheduler->answer(question, is_true, rig.now);
  EXPECT_EQ(rig.start(), "");
  EXPECT_EQ(rig.state("a 20161114"), "cancelled");
}

TEST(WaitFor, ARerunAndALaterRetryAskAgain) {
  Rig rig({.nodes = gated("a", "retry_delay: 10m, ")});
  rig.run_until("2016-11-15 00:30:00");
  answer(rig, is_true);
  rig.finish(key("a 20161114"), passing_fault());
  EXPECT_EQ(rig.run_until("2016-11-15 00:40:00"), "");
  EXPECT_EQ(answer(rig, is_true), "a 20161114");
  rig.drain();
  EXPECT_EQ(rig.rerun("20161114"), "");
  EXPECT_EQ(answer(rig, is_true), "a 20161114");
}

TEST(WaitFor, ABackfillAsksAConnectionOneQuestionAtATime) {
  Rig rig({.nodes = gated("a"), .mode = Scheduler::Mode::on_request});
  rig.run("20161112-20161113");
  EXPECT_EQ(asked(rig), "src: select 20161112");
  rig.run("20161111");
  EXPECT_EQ(asked(rig), "src: select 20161112") << "the one under way keeps its turn";
  EXPECT_EQ(answer(rig, not_yet), "");
  rig.run_until("2016-11-15 00:10:00");
  EXPECT_EQ(answer(rig, is_true), "a 20161111");
  EXPECT_EQ(answer(rig, is_true), "a 20161113");
  EXPECT_EQ(answer(rig, is_true), "a 20161112");
}

TEST(WaitFor, FollowsAReloadAndAClockSetBack) {
  Rig rig({.nodes = gated("a"), .now = "2016-11-15 12:00:00"});
  rig.start();
  answer(rig, not_yet);
  rig.set_clock("2016-11-15 02:00:00");
  rig.start();
  answer(rig, not_yet);
  EXPECT_EQ(rig.inspect("a 20161114").unmet_since, rig.now);
  rig.reload("a: {kind: full, from: src.a, to: dw.a}");
  EXPECT_EQ(rig.start(), "a 20161114");
}

}  // namespace
}  // namespace daysync::testing
