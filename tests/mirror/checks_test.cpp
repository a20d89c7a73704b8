#include <fmt/format.h>
#include <gmock/gmock.h>

#include "nightly.hpp"

namespace daysync::testing {
namespace {

// Loads four good rows on the 13th and the 14th, and then judges the 15th.
class Checking : public ::testing::TestWithParam<std::tuple<Engine, std::string>> {
 protected:
  std::string verdict(const std::string& checks, const std::string& change) {
    const auto& [engine, kind] = GetParam();
    Nightly night(Engine::sqlite, engine);
    night.source.execute(
        "create table t (id integer primary key, mail text, n integer);"
        "insert into t values (1, 'a', 1), (2, 'b', 2), (3, null, 3), (4, null, 4)");
    night.configure(fmt::format(
        "i: {{kind: full, from: src.t, to: dw.i, partition: 'ds=${{bizdate}}'}}\n  m: {{{}, checks: {{{}}}}}",
        settings(kind), checks));
    for (const int day : {13, 14}) {
      night.run("i", day);
      const Outcome good = night.run("m", day);
      EXPECT_EQ(good.kind, Outcome::Kind::succeeded) << good.reason;
    }
    const Lines before = night.warehouse.lines("select * from t order by 1, 2, 3");
    night.source.execute(change);
    night.run("i", 15);
    const Outcome outcome = night.run("m", 15);
    if (outcome.kind == Outcome::Kind::succeeded) return "passed";
    EXPECT_FALSE(outcome.retryable);
    EXPECT_EQ(night.warehouse.lines("select * from t order by 1, 2, 3"), before);
    return outcome.reason;
  }

  static std::string slice() {
    const auto& [engine, kind] = GetParam();
    return std::string(engine == Engine::postgresql ? "public.t" : "t") +
           (kind == "full" || kind == "sql" ? " ds=20161115" : "");
  }

 private:
  static std::string settings(const std::string& kind) {
    if (kind == "full") return "kind: full, from: src.t, to: dw.t, partition: 'ds=${bizdate}'";
    if (kind == "mirror") return "kind: mirror, from: src.t, to: dw.t";
    if (kind == "merge") return "kind: merge, from: dw.i, to: dw.t, key: id";
    return "kind: sql, connection: dw, after: i, sql: \"insert overwrite table t partition (ds=${bizdate}) "
           "select id, mail, n from i where ds = '${bizdate}'\"";
  }
};

INSTANTIATE_TEST_SUITE_P(, Checking,
                         ::testing::Combine(::testing::Values(Engine::postgresql, Engine::sqlite),
                                            ::testing::Values("full", "mirror", "merge", "sql")),
                         [](const auto& one) {
                           return std::get<1>(one.param) + "_into_" + to_string(std::get<0>(one.param));
                         });

TEST_P(Checking, MinRowsCountsTheWholeSlice) {
  EXPECT_EQ(verdict("min_rows: 4", "delete from t where id > 1"),
            std::get<1>(GetParam()) == "merge"
                ? "passed"
                : "check min_rows failed: " + slice() + " would have 1 row, fewer than 4");
}

TEST_P(Checking, MaxChangeIsAgainstThePreviousDate) {
  EXPECT_EQ(verdict("max_change: 25%", "insert into t (id) values (5)"), "passed");
  EXPECT_EQ(verdict("max_change: 25%", "insert into t (id) values (5), (6)"),
            "check max_change failed: " + slice() +
                " would have 6 rows, against 4 on 20161114: a change of 50.0%, over the limit of 25%");
}

TEST_P(Checking, NotNullNamesTheKey) {
  EXPECT_EQ(verdict("not_null: [id, N]", "update t set n = null where id = 2"),
            "check not_null failed: column \"n\" of " + slice() + " is NULL in 1 row, such as id=2");
}

TEST_P(Checking, UniqueNamesTheValueAndPassesOverNulls) {
  EXPECT_EQ(verdict("unique: [[mail, n], mail]", "update t set mail = 'a' where id = 2"),
            "check unique failed: " + slice() + " has 2 rows with mail='a'");
}

TEST_P(Checking, AnAssertionSeesTheRowsBeforeReadersDo) {
  EXPECT_EQ(verdict("assert: 'select r.n > 0, r.id from ${rows} r'", "update t set n = -1 where id = 3"),
            fmt::format("check assert failed: 'select r.n > 0, r.id from ${{rows}} r' gave {} for id=3",
                        std::get<0>(GetParam()) == Engine::sqlite ? "0" : "false"));
}

}  // namespace
}  // namespace daysync::testing
