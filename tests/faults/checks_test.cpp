// The suite's checks must be able to fail. Each test does by hand the harm that one of them looks for.

#include "checks.hpp"

#include <gmock/gmock.h>

#include "notice.hpp"
#include "tests/support/eventually.hpp"
#include "trial.hpp"

namespace daysync::testing {
namespace {

using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::IsEmpty;

class FaultChecks : public ::testing::TestWithParam<Engine> {
 protected:
  void SetUp() override { ASSERT_THAT(play(stage_, acts_in_order()[0], {}).problems, IsEmpty()); }

  void rewrite_history(const std::string& sql) const {
    output_of({.argv = {"sqlite3", "-cmd", ".timeout 60000", stage_.state_folder() / "history.db", sql}});
  }

  Site source_{Engine::sqlite};
  Site warehouse_{GetParam()};
  Stage stage_{recipes_under_test().front(), source_, warehouse_, 1};
};
INSTANTIATE_TEST_SUITE_P(Warehouses, FaultChecks, ::testing::Values(Engine::postgresql, Engine::sqlite),
                         ::testing::PrintToStringParamName());

TEST_P(FaultChecks, FindARowLostDoubledOrAltered) {
  const auto after = [&](const std::string& harm) {
    stage_.query(harm);
    return check_rows(stage_, Moment::after_recovery);
  };
  EXPECT_EQ(after("insert into t select * from t where id = 7"),
            Problems{"t/ lacks 0 of the new rows, and has 1 others"});
  EXPECT_EQ(after("delete from t where id = 7"), Problems{"t/ lacks 1 of the new rows, and has 0 others"});
  EXPECT_EQ(after("update t set note = note || ' ' where id = 8"),
            Problems{"t/ lacks 2 of the new rows, and has 1 others"});
}

TEST_P(FaultChecks, FindRowsWithoutAReceipt) {
  stage_.query("delete from _daysync_receipts");
  EXPECT_EQ(check_rows(stage_, Moment::after_fault),
            Problems{"t/ lacks 0 of the old rows, and has 500 others"});
  EXPECT_THAT(check_rows(stage_, Moment::after_recovery), Contains("it was published 0 times"));
  EXPECT_EQ(check_history(stage_, Moment::after_fault),
            Problems{"run 1 is shown as succeeded, but has no receipt"});
}

TEST_P(FaultChecks, FindARunThatWasPublishedTwice) {
  output_of(stage_.project().command({"rerun", "--date", stage_.act().date, "n"}));
  EXPECT_EQ(check_rows(stage_, Moment::after_recovery), Problems{"it was published 2 times"});
}

TEST_P(FaultChecks, FindAnUntrueHistory) {
  const auto after = [&](const std::string& harm) {
    rewrite_history(harm);
    return check_history(stage_, Moment::after_fault);
  };
  EXPECT_EQ(after("update runs set row_count = 499"),
            Problems{"run 1 is shown as succeeded, but has the wrong row count"});
  EXPECT_EQ(after("update runs set state = 'failed'"),
            Problems{"run 1 is shown as failed, but has a receipt"});
  EXPECT_EQ(after("update runs set state = 'running'"), Problems{"run 1 is shown as running, but is over"});
  EXPECT_EQ(after("delete from runs"), Problems{"run 1 is not in the history"});
}

TEST_P(FaultChecks, FindDebris) {
  stage_.query("create table staging (id integer)");
  stage_.project().folder().write("state/spill", "");
  EXPECT_EQ(check_debris(stage_), (Problems{"a table is left: staging", "a file is left: spill"}));

  const Process stray({.argv = {"sleep", "600"}, .env = {{tripwire_variable, stage_.tripwire_socket()}}});
  EXPECT_TRUE(
      eventually([&] { return check_processes(stage_, {}) == Problems{"a process is left: sleep"}; }));
}

TEST_P(FaultChecks, ReadersSeeAPartOrNoneOfTheRows) {
  const auto seen_after = [&](const std::string& harm) {
    stage_.query(harm);
    stage_.readers().start(stage_.model(), stage_.act());
    return stage_.readers().stop();
  };
  stage_.begin(acts_in_order()[1]);
  EXPECT_THAT(stage_.readers().stop(), IsEmpty());
  const Problems of_a_part = seen_after("delete from t where id > 1; update t set qty = 5");
  EXPECT_THAT(of_a_part,
              ::testing::AllOf(::testing::SizeIs(4), Each(EndsWith("saw t/ with 1 rows that sum to 5"))));
  const Problems of_none = seen_after("delete from t");
  EXPECT_THAT(of_none, ::testing::AllOf(::testing::SizeIs(4), Each(EndsWith("saw t/ with no rows"))));
}

TEST_P(FaultChecks, AFaultThatComesTooLateDoesNotCount) {
  const Fault fault = faults_under_test().front();
  const Trial trial = play(stage_, acts_in_order()[1], {.fault = &fault, .step = {.label = "no such step"}});
  EXPECT_THAT(trial.problems, IsEmpty());
  EXPECT_FALSE(trial.hit);
}

}  // namespace
}  // namespace daysync::testing
