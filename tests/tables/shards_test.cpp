#include <fmt/format.h>

#include "tests/tables/site.hpp"

namespace daysync::testing {
namespace {

class Shards : public ::testing::TestWithParam<Engine> {
 protected:
  void SetUp() override {
    const std::string columns = " (id int primary key, name varchar(5), seen timestamp null);";
    site.source.execute(
        "create table t_08" + columns + "create table t_09" + columns +
        "insert into t_08 values (1, 'a', '2016-11-13 10:00:00'), (2, 'b', '2016-11-14 10:00:00')");
    other.execute(
        "create table t_10 (seen timestamp null, id bigint primary key, name varchar(20));"
        "insert into t_10 values ('2016-11-14 11:00:00', 5000000000, 'longer than five')");
  }

  void define(const std::string& keys, const std::string& from = "['src.t_[08-09]', two.t_10]") const {
    site.define("  n: {to: dw.t, from: " + from + ", " + keys + "}\n", "  two: " + other.url() + "\n");
  }

  Lines copy() const { return site.warehouse.lines("select id, name from t order by id"); }

  TestDatabase other{GetParam()};
  Site site{GetParam(), Engine::postgresql};
  const Lines all_rows{"1|a", "2|b", "5000000000|longer than five"};
};

TEST_P(Shards, LoadOneTargetOfTheWidestTypesOrLeaveItWhole) {
  define("kind: full, streams: 2");
  site.says({"check", "--connect"});
  site.says({"run", "--date", day});
  EXPECT_EQ(copy(), all_rows);
  EXPECT_THAT(site.says({"verify", "--date", day}), HasSubstr("equals src.t_[08-09], two.t_10 in 3 rows"));

  site.source.execute("delete from t_08; alter table t_09 add extra int");
  site.says({"run", "--date", next_day}, 1);
  EXPECT_EQ(site.reason("n", next_day),
            "shard src.t_08 differs: it has no column \"extra\", which src.t_09 has");
  site.source.execute("drop table t_09");
  site.says({"run", "--date", next_day}, 1);
  EXPECT_THAT(site.reason("n", next_day), ::testing::StartsWith("shard src.t_09: "));
  site.source.execute("create table t_09 (id int primary key, name int, seen timestamp null)");
  site.says({"run", "--date", next_day}, 1);
  EXPECT_THAT(site.reason("n", next_day),
              ::testing::StartsWith("shard src.t_09 differs: its column \"name\" is "));
  EXPECT_EQ(copy(), all_rows);
}

TEST_P(Shards, GiveADayOfEach) {
  define("kind: incremental, cursor: seen, partition: 'ds=${bizdate}'");
  site.says({"run", "--date", day});
  EXPECT_EQ(copy(), (Lines{"2|b", "5000000000|longer than five"}));
  site.says({"verify", "--date", day});
}

TEST_P(Shards, AreMirroredAsOneTable) {
  define("kind: mirror, cursor: seen", "'src.t_[08-09]'");
  site.says({"run", "--date", day});
  site.source.execute(
      "delete from t_08 where id = 2; insert into t_09 values (2, 'moved', '2016-11-15'), (3, 'c', "
      "'2016-11-15')");
  site.says({"run", "--date", next_day});
  EXPECT_EQ(copy(), (Lines{"1|a", "2|moved", "3|c"}));

  define("kind: mirror, cursor: seen");
  site.says({"rerun", "--date", next_day});
  other.execute("update t_10 set name = 'new', seen = '2016-11-16'");
  site.says({"rerun", "--date", next_day});
  EXPECT_EQ(copy(), (Lines{"1|a", "2|moved", "3|c", "5000000000|new"}));
  site.says({"verify", "--date", next_day});

  other.execute("insert into t_10 values ('2016-11-16', 1, 'twin')");
  EXPECT_THAT(site.says({"rerun", "--date", next_day}, 1), HasSubstr("has a repeated key: id=1"));
}

// With enough rows for a single table to be compared by sums of ranges.
TEST_P(Shards, AreMirroredThoughTheirKeysInterleave) {
  const auto fill = [](const TestDatabase& database, int shard) {
    std::string sql = fmt::format(
        "create table m_{0} (id int primary key, n int, version int); insert into m_{0} values ", shard);
    for (int id = shard; id < 4500; id += 3)
      sql += fmt::format("{0}({1}, 0, {1})", id == shard ? "" : ", ", id);
    database.execute(sql);
  };
  fill(site.source, 0);
  fill(site.source, 1);
  fill(other, 2);
  define("kind: mirror, cursor: version", "['src.m_[0-1]', two.m_2]");
  site.says({"run", "--date", day});
  site.source.execute(
      "delete from m_0 where id in (3, 300); update m_1 set n = 1, version = 0 where id = 1000; "
      "insert into m_1 values (-1, 2, 5)");
  other.execute("insert into m_2 values (300, 3, 301); delete from m_2 where id = 2000");
  site.says({"run", "--date", next_day});
  EXPECT_EQ(site.warehouse.lines("select id, n from t where n > 0 or id in (3, 2000) order by id"),
            (Lines{"-1|2", "300|3", "1000|1"}));
  EXPECT_THAT(site.says({"verify", "--date", next_day}), HasSubstr("in 4499 rows"));

  other.execute("insert into m_2 values (600, 0, 600)");
  EXPECT_THAT(site.says({"rerun", "--date", next_day}, 1), HasSubstr("has a repeated key: id=600"));
}

TEST_P(Shards, RunOneQueryOnEachConnection) {
  site.source.execute("alter table t_09 rename to t_10");
  define("kind: full, query: 'select id + 1 as id, name from t_10'", "[src, two]");
  site.says({"run", "--date", day});
  site.source.execute("insert into t_10 values (7, 'x', null)");
  site.says({"run", "--date", next_day});
  EXPECT_EQ(copy(), (Lines{"8|x", "5000000001|longer than five"}));
  EXPECT_THAT(site.says({"verify", "--date", next_day}), HasSubstr("equals the query on src, two"));
}

INSTANTIATE_TEST_SUITE_P(Sources, Shards, each_source());

TEST(ShardLimits, MaxRunsCountsOnEveryConnection) {
  const TestDatabase other(Engine::sqlite);
  Site site(Engine::sqlite, Engine::postgresql);
  site.source.execute("create table t (id int)");
  other.execute(
      "create table t (id int);"
      "with n (i) as (select 1 union all select i + 1 from n limit 900) insert into t select i from n");
  // At this rate its rows outlast the test.
  site.define("  a: {kind: full, from: [src.t, two.t], to: dw.a}\n  b: {kind: full, from: two.t, to: dw.b}\n",
              "  two: {url: '" + other.url() + "', max_runs: 1, max_rate: 1 rows/s}\n");
  site.project.start_daemon();
  site.says({"run", "--date", day, "--no-wait"});
  EXPECT_EQ(site.reason("b"), "waits for connection two, which has max_runs: 1");
}

TEST(ShardLimits, MistakesAreRefusedAtLoad) {
  const Site site(Engine::sqlite, Engine::sqlite);
  for (const auto& [from, message] : std::map<std::string, std::string>{
           {"src.t_[9-1]", "\"[9-1]\" is not a range of numbers"},
           {"src.t_[a-z]", "\"[a-z]\" is not a range of numbers"},
           {"src.t_[0-99]_[0-100]", "stands for more than 10000 tables"},
           {"src.t_[0-18446744073709551615]", "stands for more than 10000 tables"},
           {"['src.t_[0-3]', src.t_3]", "\"src.t_3\" is there twice"},
           {"[src.t, twin.t]", "\"twin.t\" is there twice"},
           {"[src.t, east.u]", "differ in engine or timezone"},
           {"[src.t, dw.t]", "would copy \"dw.t\" onto itself"},
           {"src.a, src.b", "would be one name with a comma in it"},
           {"[]", "the list is empty"}}) {
    site.define("  n:\n    kind: full\n    to: dw.t\n    from: " + from + "\n",
                "  twin: " + site.source.url() + "\n  east: {url: 'sqlite:e.db', timezone: Asia/Tokyo}\n");
    EXPECT_THAT(site.says({"check"}, 2), HasSubstr(message)) << from;
  }
}

}  // namespace
}  // namespace daysync::testing
