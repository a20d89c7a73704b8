// Faults at the steps that matter most, so that no seed can pass them by.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "trial.hpp"

namespace daysync::testing {
namespace {

class AimedFault : public ::testing::Test {
 protected:
  void set_up(const std::string& recipe, Engine warehouse) {
    stage_.emplace(*std::ranges::find(recipes_under_test(), recipe, &Recipe::name), source_,
                   warehouse_.emplace(warehouse), 1);
    ASSERT_EQ(play(*stage_, acts_in_order()[0], {}).problems, Problems{});
  }

  // Whether the run had committed.
  bool strike(const std::string& fault, const std::string& label) {
    const Trial trial =
        play(*stage_, acts_in_order()[1],
             {.fault = &*std::ranges::find(faults_, fault, &Fault::name), .step = {.label = label}});
    EXPECT_TRUE(trial.hit);
    EXPECT_EQ(trial.problems, Problems{});
    return trial.committed;
  }

  // Of the second date, latest first.
  std::vector<std::string> runs() const {
    const auto history = nlohmann::json::parse(
        output_of(stage_->project().command({"history", "--json", "--date", stage_->act().date, "n"})));
    std::vector<std::string> lines;
    for (const auto& run : history.at("runs"))
      lines.push_back(run.at("state").get<std::string>() + ": " + run.at("reason").get<std::string>());
    return lines;
  }

  std::vector<Fault> faults_ = faults_under_test();
  Site source_{Engine::sqlite};
  std::optional<Site> warehouse_;
  std::optional<Stage> stage_;
};

TEST_F(AimedFault, AnAppendWhoseReplyIsLostHasSucceeded) {
  set_up("sql, append", Engine::postgresql);
  EXPECT_TRUE(strike("reply to COMMIT lost", "warehouse: reply to COMMIT"));
  EXPECT_EQ(runs(), std::vector<std::string>{"succeeded: 500 rows changed"});
}

TEST_F(AimedFault, AnAppendWhoseCommitArrivesAfterItsDeathHasSucceeded) {
  set_up("sql, append", Engine::postgresql);
  EXPECT_TRUE(strike("worker killed, its COMMIT arrives late", "warehouse: COMMIT"));
  EXPECT_EQ(runs(), std::vector<std::string>{"succeeded: 500 rows changed"});
}

TEST_F(AimedFault, AnAppendInDoubtSaysSoAndIsNotRepeated) {
  set_up("sql, append", Engine::postgresql);
  EXPECT_TRUE(strike("warehouse unreachable from then on", "warehouse: reply to COMMIT"));
  EXPECT_THAT(runs(),
              ::testing::ElementsAre(
                  "succeeded: run 4 had committed: 500 rows changed",
                  ::testing::MatchesRegex("succeeded: its receipt was found later; at the time: .*; the "
                                          "warehouse could not say whether it had committed")));
}

TEST_F(AimedFault, AnAppendThatTheDaemonDidNotLiveToRecordIsNotRepeated) {
  set_up("sql, append", Engine::sqlite);
  EXPECT_TRUE(strike("daemon killed", "state_dir: the daemon's write .db-wal"));
  EXPECT_EQ(runs(), std::vector<std::string>{"succeeded: 500 rows changed"});
}

TEST_F(AimedFault, AScratchFileThatStillHadItsNameIsSweptAway) {
  set_up("mirror", Engine::sqlite);
  EXPECT_FALSE(strike("worker killed", "scratch: unlink"));
}

}  // namespace
}  // namespace daysync::testing
