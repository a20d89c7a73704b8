// `streams` and `max_rate`: however a table is read, each row arrives once, as of one moment.

#include <fmt/format.h>

#include "shop.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

class Streams : public ::testing::TestWithParam<Engine> {
 protected:
  // Makes t(k, n, v) with n from 1 to 9,000, and `key` as its leading key column.
  void fill(const std::string& type, const std::string& key) {
    source_.execute(fmt::format(
        "create table digit (d int); insert into digit values (0), (1), (2), (3), (4), (5), (6), (7), (8), "
        "(9);"
        "create table t (k {}, n int, v int, primary key (k, n));"
        "insert into t select {}, n, 100 from (select 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d as n "
        "from digit a, digit b, digit c, digit e where e.d < 9) numbers",
        type, key));
  }

  // Returns the run's log.
  std::string copy(const std::string& node_keys = "", const std::string& connection_keys = "") {
    project_.configure(
        fmt::format("state_dir: state\nconnections:\n  rds: {{url: \"{}\"{}}}\n  dw: \"{}\"\nnodes:\n"
                    "  copy: {{kind: full, from: rds.t, to: dw.t, streams: 3{}}}",
                    url_, connection_keys, warehouse_.url(), node_keys));
    output_of(project_.command({"rerun", "--date", "20240301"}));
    return output_of(project_.command({"logs", "copy"}));
  }
  Lines totals() const { return warehouse_.lines("select count(*), count(distinct n), sum(v) from t"); }

  TestDatabase source_{GetParam()};
  std::string url_ = source_.url();
  TestDatabase warehouse_{Engine::sqlite};
  Project project_{DAYSYNC_BINARY};
};
INSTANTIATE_TEST_SUITE_P(From, Streams, ::testing::Values(Engine::mysql, Engine::postgresql),
                         ::testing::PrintToStringParamName());

TEST_P(Streams, SplitAnyKeyWithNoRowLostOrDoubled) {
  const bool mysql = GetParam() == Engine::mysql;
  const std::vector<std::pair<std::string, std::string>> keys{
      {"bigint", "case when n = 9000 then 9223372036854775807 else n - 4000 end"},
      {"int", "n % 3"},
      {mysql ? "bigint unsigned" : "numeric(20)", "18446744073709551615 - n"},
      {"varchar(40)", "concat(case when n % 2 = 0 then 'B' else 'a' end, n * 7919 % 10007)"},
      {mysql ? "enum('z', 'm', 'a')" : "uuid", mysql ? "1 + n % 3" : "md5(n::text)::uuid"},
      {"float", "n / 7.0"}};
  for (const auto& [type, key] : keys) {
    SCOPED_TRACE(type);
    source_.execute("drop table if exists t; drop table if exists digit");
    warehouse_.execute("drop table if exists t");
    fill(type, key);
    const std::string log = copy();
    EXPECT_THAT(log, HasSubstr("reading over 3 streams"));
    EXPECT_EQ(log.contains(" >= "), type != "float") << log;
    EXPECT_EQ(totals(), Lines{"9000|9000|900000"});
  }
}

TEST_P(Streams, KeepAFilterWithOrApartFromTheirRanges) {
  fill("int", "n");
  copy(", where: n <= 3000 or n > 6000");
  EXPECT_EQ(totals(), Lines{"6000|6000|600000"});
}

TEST_P(Streams, SeeOneMomentUnderConcurrentTransfers) {
  fill("int", "n");
  std::string transfers;
  for (int turn = 0; turn < 200'000; ++turn)
    transfers += "update t set v = v + case k when 1 then -1 else 1 end where k in (1, 9000);\n";
  Process writer(source_.client(transfers));
  ASSERT_TRUE(eventually([&] { return source_.value("select v from t where k = 1") != "100"; }));
  for (int round = 0; round < 5; ++round) {
    copy();
    EXPECT_EQ(totals(), Lines{"9000|9000|900000"});
  }
  EXPECT_TRUE(writer.running());
}

TEST_P(Streams, AreOneWhereNoSnapshotOrKeyAllowsMoreAndSayWhy) {
  fill("int", "n");
  EXPECT_THAT(copy(", where: k in (select d from digit)"), HasSubstr("one stream, not 3: a subquery"));
  EXPECT_EQ(totals(), Lines{"9|9|900"});
  if (GetParam() == Engine::mysql) {
    source_.execute(
        fmt::format("create user {0} identified by 'secret'; grant select on {0}.* to {0}", source_.name()));
    url_ = fmt::format("mysql://{0}:secret@127.0.0.1:{1}/{0}", source_.name(), source_.server().port);
    EXPECT_THAT(copy(), HasSubstr("one stream, not 3: one snapshot needs a moment's LOCK TABLES"));
    EXPECT_EQ(totals(), Lines{"9000|9000|900000"});
  }
  source_.execute("alter table t rename to keyed; create table t as select * from keyed");
  EXPECT_THAT(copy(), HasSubstr("one stream, not 3: rds.t has no primary key"));
  EXPECT_EQ(totals(), Lines{"9000|9000|900000"});
}

// A slow machine only makes it slower, so the bound cannot fail by chance.
TEST_P(Streams, TogetherKeepToTheConnectionsRate) {
  fill("int", "n");
  const auto began = std::chrono::steady_clock::now();
  copy("", ", max_rate: 6000 rows/s");
  EXPECT_GE(std::chrono::steady_clock::now() - began, std::chrono::milliseconds(1500));
  EXPECT_EQ(totals(), Lines{"9000|9000|900000"});
}

}  // namespace
}  // namespace daysync::testing
