#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

using WaitForKey = Loading;

TEST_F(WaitForKey, AsksTheNodesOwnSourceUnlessItNamesAConnection) {
  const Config loaded = config(with_nodes(R"(
  copy: {kind: full, from: rds.a, to: dw.a}
  script: {kind: sql, connection: dw, sql: select 1}
  command: {kind: shell, command: x}
  free: {kind: full, from: rds.b, to: dw.b, wait_for: []}
  own: {kind: shell, command: x, wait_for: {connection: rds, sql: select 2, every: 5s, timeout: 1h}}
defaults: {wait_for: select 1}
)"));
  EXPECT_EQ(loaded.find("copy")->wait_for->connection, "rds");
  EXPECT_EQ(loaded.find("script")->wait_for->connection, "dw");
  EXPECT_FALSE(loaded.find("command")->wait_for);
  EXPECT_FALSE(loaded.find("free")->wait_for);
  const WaitFor& own = *loaded.find("own")->wait_for;
  EXPECT_EQ(own.sql, "select 2");
  EXPECT_EQ(own.every, std::chrono::seconds(5));
  EXPECT_EQ(own.timeout, std::chrono::hours(1));
}

TEST_F(WaitForKey, DoesNotPickOneOfSeveralSources) {
  EXPECT_THAT(problems(with_nodes("  n: {kind: full, from: [rds.a, dw.a], to: dw.b, wait_for: select 1}\n")),
              ::testing::HasSubstr("daysync.yaml:3: wait_for: the shards are on several connections"));
}

TEST_F(WaitForKey, MistakesAreFoundAtLoad) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"select 1", "wait_for: a shell node has no connection to ask"},
      {"{connection: rds}", "wait_for needs sql"},
      {"{connection: rsd, sql: select 1}", "connection: unknown connection \"rsd\""},
      {"{connection: rds, sql: select 1, evry: 1m}", "unknown key \"evry\" in wait_for"},
      {"{connection: rds, sql: select 1, every: 0}", "every: the server would get no rest"},
      {"{connection: rds, sql: 'select ${nonsense}'}", "wait_for: unknown parameter"},
      {"{connection: rds, sql: 'select 1; drop table t'}", "wait_for: "},
      {"[select 1, select 2]", "wait_for: a node has one condition"}};
  for (const auto& [value, message] : cases) {
    EXPECT_THAT(problems(with_nodes("  n: {kind: shell, command: x, wait_for: " + value + "}\n")),
                ::testing::StartsWith("daysync.yaml:3: " + message));
  }
}

}  // namespace
}  // namespace daysync::testing
