#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <set>

#include "core/data/pair_hash.hpp"
#include "nightly.hpp"

namespace daysync::testing {
namespace {

// The source has 2,500 rows, numbered from 0 in `n`.
class SummedRanges : public OnRoute {
 protected:
  bool from_mysql() const { return source.engine() == Engine::mysql; }
  // `key` and `cursor` are SQL in terms of n.
  void start(const std::string& key_type, const std::string& key, const std::string& cursor_type,
             const std::string& cursor, const std::string& settings = "") {
    source.execute(fmt::format(
        "drop table if exists t; create table t (id {} primary key, n int, name text, at {}); insert into t "
        "with recursive s (i) as (select 0 union all select i + 1 from s where i < 49) "
        "select {}, n, 'old', {} from (select a.i * 50 + b.i as n from s a, s b) as numbers",
        key_type, cursor_type, key, cursor));
    warehouse.execute("drop table if exists t");
    configure("m: {kind: mirror, from: src.t, to: dw.t, cursor: at" + settings + "}", "Asia/Shanghai");
    ASSERT_EQ(mirror(14), "+2500 ~0 -0");
  }
  void start_plain(const std::string& settings = "") {
    start("int", "n", datetime(), after("2016-11-01", "n"), settings);
  }
  std::string after(const std::string& day, const std::string& count,
                    const std::string& unit = "second") const {
    return from_mysql() ? fmt::format("timestamp '{} 00:00:00' + interval ({}) {}", day, count, unit)
                        : fmt::format("timestamp '{}' + ({}) * interval '1 {}'", day, count, unit);
  }
  void expect_mirrored(int day, const std::string& counts) {
    EXPECT_EQ(mirror(day), counts);
    EXPECT_TRUE(logged("ranges of keys differ"));
    EXPECT_FALSE(logged("reading every key"));
    EXPECT_TRUE(verify("m", day).equal());
  }
};

INSTANTIATE_TEST_SUITE_P(, SummedRanges,
                         ::testing::ValuesIn(routes_from({Engine::mysql, Engine::postgresql})),
                         ::testing::PrintToStringParamName());

TEST_P(SummedRanges, AgreeWithTheSourceForEachTypeOfKeyAndCursor) {
  const std::string instant = from_mysql() ? "timestamp(6) null" : "timestamptz";
  const std::string fine = after("2016-11-01", "n * 1001", "microsecond");
  for (const auto& [key_type, key, cursor_type, cursor] : std::vector<std::array<std::string, 4>>{
           {"smallint", "n * 26 - 32768", "date", after("1995-01-01", "n", "day")},
           {"bigint", "9223372036854775807 - n", instant, fine},
           {"bigint", "n * 3000000000000000 - 4000000000000000000", datetime() + "(6)", fine},
           {from_mysql() ? "bigint unsigned" : "int", "n", datetime(), after("1969-12-31", "n", "hour")},
           {"int", "-n", "bigint", "(n - 2000) * 4000000000000000"},
           {"int", "n", from_mysql() ? "bigint unsigned" : "smallint", "n"}}) {
    SCOPED_TRACE(key_type + ", " + cursor_type);
    start(key_type, key, cursor_type, cursor);
    expect_mirrored(15, "+0 ~0 -0");
    EXPECT_TRUE(logged("; 0 of "));
    source.execute(
        "delete from t where n = 700; update t set name = 'new', at = (select at from (select at from t "
        "where n = 3) as x) where n = 2000");
    expect_mirrored(16, "+0 ~1 -1");
    EXPECT_TRUE(logged("; 2 of "));
  }
}

TEST_P(SummedRanges, ScatteredRecentChangesLeaveEveryRangeSettled) {
  start_plain(", partition: 'ds=${bizdate}', where: n <> 5000");
  source.execute("update t set name = 'new', at = " + after("2016-11-15", "n") + " where n % 50 = 1");
  expect_mirrored(15, "+0 ~50 -0");
  EXPECT_TRUE(logged("51 recent rows; 0 of 10 ranges"));
}

TEST_P(SummedRanges, ChangesThatCancelOutInPlainSumsAreFound) {
  start_plain();
  const auto shifted = [&](const std::string& seconds, const std::string& rows) {
    return fmt::format("update t set at = {} where n in ({})", after("2016-11-01", seconds), rows);
  };
  int day = 15;
  for (const auto& [change, counts] : std::vector<std::pair<std::string, std::string>>{
           {shifted("21 - n", "10, 11"), "+0 ~2 -0"},
           {shifted("n + case n when 21 then -2 else 1 end", "20, 21, 22"), "+0 ~3 -0"},
           {"delete from t where n in (31, 32)", "+0 ~0 -2"},
           {"update t set id = 31 where id = 30; update t set id = 32 where id = 33", "+2 ~0 -2"},
           {"delete from t where n in (0, 1, 2498)", "+0 ~0 -3"}}) {
    source.execute(change);
    expect_mirrored(day++, counts);
  }
}

TEST_P(SummedRanges, RowsInDoubtAndAMeddledTargetEndEqual) {
  start_plain();
  source.execute(
      fmt::format("{}update t set at = null where n = 1; update t set at = '{}' where n = 2;"
                  "update t set at = '2099-01-01' where n = 3",
                  from_mysql() ? "set sql_mode = '';" : "", from_mysql() ? "0000-00-00" : "infinity"));
  expect_mirrored(15, "+0 ~3 -0");
  source.execute("update t set name = 'same cursor' where n in (1, 2, 3, 2499)");
  expect_mirrored(16, "+0 ~4 -0");
  warehouse.execute(
      "insert into t select id, n, name, null from t where n = 900; insert into t select * from t where n = "
      "1500;"
      "insert into t (id) values (null), (-1), (2500); delete from t where n = 2000");
  expect_mirrored(17, "+1 ~2 -5");
}

TEST_P(SummedRanges, GiveWayToEveryPairWhenMostDifferOrKeysSpanTooMuch) {
  start("bigint", "n", datetime(), after("2016-11-01", "n"));
  int day = 15;
  for (const auto& [change, counts] : std::vector<std::pair<std::string, std::string>>{
           {"delete from t where n % 100 = 0", "+0 ~0 -25"},
           {"insert into t (id) values (-9223372036854775807), (9223372036854775807)", "+2 ~0 -0"},
           {"delete from t", "+0 ~0 -2477"}}) {
    source.execute(change);
    EXPECT_EQ(mirror(day), counts);
    EXPECT_TRUE(logged("reading every key"));
    EXPECT_TRUE(verify("m", day++).equal());
  }
}

TEST(PairHash, NoTwoWaysToGiveSixKeysTheirCursorsHaveOneSum) {
  for (const char* seed : {"a", "b", "c"}) {
    const PairHash hash(seed);
    std::set<std::uint64_t> sums;
    constexpr int ways = 6 * 6 * 6 * 6 * 6 * 6;
    for (int way = 0; way < ways; ++way) {
      std::uint64_t sum = 0;
      for (int key = 0, rest = way; key < 6; ++key, rest /= 6)
        sum += hash.of(key, rest % 6 * micros_per_second);
      sums.insert(sum);
    }
    EXPECT_EQ(sums.size(), ways) << seed;
  }
}

}  // namespace
}  // namespace daysync::testing
