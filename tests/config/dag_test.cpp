#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/error.hpp"
#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

using Dag = Loading;
using Warnings = Loading;

// Each node in order, with one of its lists.
std::string links(const Config& config, std::vector<NodeIndex> Node::* list = &Node::parents) {
  std::vector<std::string> parts;
  for (const auto& node : config.nodes) {
    auto& part = parts.emplace_back(node.name);
    for (const auto other : node.*list) part += "<" + config.nodes.at(other).name;
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

TEST_F(Dag, TheGuidesRecipesAreLinkedThroughTheirTables) {
  const auto yaml = read_file(checkout_path("etc/example/daysync.yaml"));
  const auto loaded = config(yaml);
  EXPECT_EQ(links(loaded),
            "oplog_history oplog_daily<oplog_history user_full user_init user_daily "
            "user_merge<user_init<user_daily");
  EXPECT_EQ(links(loaded, &Node::writers),
            "oplog_history oplog_daily user_full user_init user_daily user_merge<user_daily");
  EXPECT_EQ(links(loaded, &Node::readers),
            "oplog_history oplog_daily user_full user_init user_daily<user_merge user_merge");
  EXPECT_EQ(warnings(yaml), "");
}

TEST_F(Dag, AReaderWaitsForTheWriterHoweverTheTableIsSpelled) {
  EXPECT_EQ(links(config(R"(connections:
  dw: postgresql://a@localhost/dw
  same: postgres://b@127.0.0.1/dw
  other: postgresql://a@localhost/other
x-sql: &sql {kind: sql, connection: dw, sql: select 1}
nodes:
  bare: {<<: *sql, reads: T}
  schema: {<<: *sql, reads: ods.t}
  elsewhere: {<<: *sql, reads: [dwd.t, other.t]}
  dated: {<<: *sql, reads: "dw.d_${yyyymmdd}"}
  copy: {kind: full, from: same.t, to: other.u}
  shell: {kind: shell, command: x, reads: dw.ods.t}
  w: {kind: full, from: other.a, to: dw.ods.t}
  d: {<<: *sql, sql: "insert overwrite d_${bizdate} select 1"}
)")),
            "elsewhere w bare<w schema<w copy<w shell<w d dated<d");
}

TEST_F(Dag, TwoPathsToOneFileAreOnePlace) {
  folder.write("a.db", "");
  std::filesystem::create_symlink("a.db", folder.path() / "b.db");
  EXPECT_EQ(
      problems(
          "connections: {a: 'sqlite:a.db', b: 'sqlite:b.db'}\nnodes:\n  n: {kind: full, from: a.t, to: b.t}"),
      "daysync.yaml:3: node \"n\" would copy \"a.t\" onto itself\nhint: write to another table");
}

TEST_F(Dag, ThePreviousDateMakesNoCycle) {
  const auto loaded = config(
      "defaults: {kind: shell}\nnodes:\n  b: {command: x, after: [a, a]}\n  a: {command: x, after_previous: "
      "[a, b]}");
  EXPECT_EQ(links(loaded), "a b<a");
  EXPECT_EQ(links(loaded, &Node::after_previous), "a<a<b b");
  EXPECT_EQ(links(loaded, &Node::before_next), "a<a b<a");
  EXPECT_EQ(loaded.descendants({0}), std::vector<NodeIndex>{1});
  EXPECT_EQ(loaded.descendants({0, 1}), std::vector<NodeIndex>{1});
  EXPECT_EQ(loaded.index_of("b"), 1);
  EXPECT_EQ(loaded.find("c"), nullptr);
  EXPECT_THROW(loaded.index_of("c"), Error);
}

TEST_F(Dag, EachCycleIsPrintedWholeWithItsCauses) {
  EXPECT_EQ(problems(with_nodes(R"(  below: {kind: shell, command: x, after: daily}
  daily: {kind: full, from: rds.a, to: dw.a}
  init: {kind: full, from: rds.a, to: dw.a, schedule: once, after: report}
  report: {kind: full, from: dw.b, to: dw.c}
  b: {kind: full, from: rds.b, to: dw.b, after: daily}
  self: {kind: shell, command: x, after: [below, self]}
)")),
            R"(daysync.yaml:4: nodes wait for each other in a cycle: daily -> init -> report -> b -> daily
  daily waits for init: it runs once, and both write dw.a (daysync.yaml:4)
  init waits for report: it is named in after (daysync.yaml:5)
  report waits for b: it writes dw.b, which report reads (daysync.yaml:6)
  b waits for daily: it is named in after (daysync.yaml:7)
hint: remove one of these; to wait for a node's previous date, use after_previous
daysync.yaml:8: nodes wait for each other in a cycle: self -> self
  self waits for self: it is named in after (daysync.yaml:8)
hint: remove one of these; to wait for a node's previous date, use after_previous)");
}

TEST_F(Dag, WritersOfATableMustAgreeOnItsPartitionColumns) {
  EXPECT_EQ(problems(with_nodes(R"(  a: {kind: full, from: rds.a, to: dw.t, partition: ds=1}
  b: {kind: full, from: rds.a, to: dw.T, partition: DS=2}
  c: {kind: sql, connection: dw, sql: insert overwrite t select 1}
)")),
            "daysync.yaml:5: node \"c\" writes \"dw.t\" with no partition, but node \"a\" (daysync.yaml:3) "
            "writes it "
            "partitioned by (ds)\nhint: give both the same partition columns, or different tables");
}

TEST_F(Dag, TenThousandShuffledNodesComeOutParentsFirst) {
  std::vector<int> numbers(10'000);
  std::ranges::iota(numbers, 1);
  std::mt19937 random(7);  // NOLINT(*-msc*)
  std::ranges::shuffle(numbers, random);
  std::string nodes;
  for (const int i : numbers)
    nodes += fmt::format("  n{0}:\n    kind: full\n    from: dw.s{1}.t\n    to: dw.s{0}.t\n", i, i - 1);
  const auto loaded = config(with_nodes(nodes));
  ASSERT_EQ(loaded.nodes.size(), numbers.size());
  for (NodeIndex i = 1; i < loaded.nodes.size(); ++i) {
    ASSERT_EQ(loaded.nodes[i].name, fmt::format("n{}", i + 1));
    ASSERT_EQ(loaded.nodes[i].parents, std::vector{i - 1});
  }
  EXPECT_EQ(loaded.descendants({0}).size(), numbers.size() - 1);
}

TEST_F(Dag, TooManyDependenciesAreRefused) {
  std::string nodes;
  for (int i = 0; i < 1500; ++i) {
    nodes += fmt::format(
        "  w{0}: {{kind: full, from: rds.a, to: dw.t}}\n  r{0}: {{kind: shell, command: x, reads: dw.t}}\n",
        i);
  }
  EXPECT_EQ(problems(with_nodes(nodes)),
            "daysync.yaml:2670: the nodes have more than 2000000 dependencies\n"
            "hint: where many nodes read what many write, put one node between them");
}

TEST_F(Warnings, AParkedDailyNodeWithDescendants) {
  const auto with = [&](std::string_view keys) {
    return warnings(
        fmt::format("nodes:\n  a: {{kind: shell, command: x, {}}}\n  b: {{kind: shell, command: x, after: a, "
                    "recurrence: paused}}",
                    keys));
  };
  EXPECT_EQ(with("recurrence: skip-execution"),
            "daysync.yaml:2: node \"a\" is parked (skip-execution), so \"b\" and its other descendants are "
            "skipped too; "
            "a node that is to run only once takes \"schedule: once\"");
  EXPECT_EQ(with("recurrence: skip-execution, schedule: once"), "");
  EXPECT_EQ(with("recurrence: dry-run"), "");
}

TEST_F(Warnings, WhatWouldQuietlyLoseRows) {
  const std::string copy = "kind: incremental\nfrom: rds.a\nto: dw.b\n";
  const std::string daily = copy + "partition: ds=${bizdate}\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {copy + "cursor: t",
       "replaces its whole table with each date's rows, and no node reads it; add \"partition: "
       "ds=${bizdate}\" to keep them"},
      {copy + "cursor: t\npartition: m=${yyyymm}",
       "has a partition that does not change with every date, so one date's rows replace another's; use "
       "${bizdate} in it"},
      {copy + "cursor: t\npartition: m=${yyyymm}\nschedule: 1 00:30", ""},
      {daily + "where: t >= CURDATE() - 1",
       "has CURDATE() in its where, so a late run or a rerun picks other rows; use a parameter such as "
       "${yyyy-mm-dd}"},
      {daily + "cursor: t\nwhere: u < current_date",
       "has current_date in its where, so a late run or a rerun picks other rows; use a parameter such as "
       "${yyyy-mm-dd}"},
      {daily + "cursor: t\nwhere: now = 'now()' -- now()", ""},
      {daily + "where: a = 1",
       "has a where that is the same for every date; add \"cursor: column\", or use ${bizdate} in it"},
      {daily + "cursor: t\nwhere: d = '$bizdate'",
       "has $bizdate in its where, which is sent as it is; write ${bizdate}"},
      {daily + "where: d = ${bizdate}\nschedule: mon 00:30",
       "does not run every day, and its own filter must cover the days between, since only a cursor reaches "
       "back over them"},
      {daily + "where: a and date_format(t,'%Y%m%d')=${bizdate}\nschedule: mon 00:30\nfirst_run: history",
       ""},
      {daily + "cursor: t\nchecks: {assert: select count(*) > 0 from b}",
       "has an assert without ${rows}, which does not see the rows that are about to be published"},
      {daily + "cursor: t\nreads: dw.c",
       "reads dw.c, which no node writes, so it waits for nothing on that account"},
      {"kind: merge\nfrom: dw.a\nto: dw.b\nkey: id", "merges dw.a, which no node writes"}};
  for (const auto& [keys, expected] : cases) {
    EXPECT_EQ(warnings(with_node(keys)), expected.empty() ? "" : "daysync.yaml:3: node \"n\" " + expected)
        << keys;
  }
}

TEST_F(Warnings, TwoCopiesIntoOneSlice) {
  EXPECT_EQ(warnings(with_nodes(
                "  a: {kind: full, from: rds.a, to: dw.t}\n  b: {kind: full, from: rds.b, to: dw.t}")),
            "daysync.yaml:4: node \"b\" and \"a\" write the same rows of dw.t, so only one's are kept; give "
            "each its own table or partition");
}

TEST_F(Warnings, AScriptThatUsesATableWithoutWaitingForItsWriter) {
  const auto with = [&](std::string_view keys) {
    return warnings(with_nodes(
        fmt::format("  a: {{kind: full, from: rds.a, to: dw.t}}\n  b: {{kind: shell, command: x, after: a}}\n"
                    "  c: {{kind: sql, connection: dw, sql: insert overwrite u select * from t, {}}}",
                    keys)));
  };
  EXPECT_EQ(
      with("retries: 1"),
      "daysync.yaml:5: node \"c\" uses t, but does not wait for \"a\", which writes it; add \"reads: dw.t\"");
  EXPECT_EQ(with("reads: t"), "");
  EXPECT_EQ(with("after: b"), "");
}

}  // namespace
}  // namespace daysync::testing
