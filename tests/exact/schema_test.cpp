#include <fmt/format.h>
#include <fmt/ranges.h>

#include "pipeline.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;

TEST_P(AnyRoute, AwkwardColumnNamesAreKept) {
  const Lines names{"select", "Mixed Case", "a\"b",  "a`b", "a'b", "a\\b",       "a.b",
                    "a,b",    "a;--b",      "%s{}",  "?",   "$1",  "${bizdate}", "1",
                    " lead",  "名字",       "rowid", "oid", "a\nb"};
  Lines definitions;
  Lines selected;
  Lines values;
  for (const std::string& name : names) {
    definitions.push_back(quoted_name(source.engine(), name) + " int");
    selected.push_back("copy." + quoted_name(warehouse.engine(), name));
    values.push_back(std::to_string(100 + values.size()));
  }
  source.execute(fmt::format("create table t ({}, primary key ({})); insert into t values ({})",
                             fmt::join(definitions, ", "), quoted_name(source.engine(), "a\"b"),
                             fmt::join(values, ", ")));
  configure({"copy: {kind: mirror, from: src.t, to: dw.copy, partition: 'ds=${bizdate}'}"});
  ASSERT_TRUE(succeeded(run()));
  values.front() = "1";
  source.execute(fmt::format("update t set {} = 1", quoted_name(source.engine(), "select")));
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines(
                  fmt::format("select {} from copy where ds = '{}'", fmt::join(selected, ", "), second_day)),
              ElementsAre(fmt::format("{}", fmt::join(values, "|"))));
}

TEST_P(AnyRoute, AwkwardTableNamesAreKept) {
  const Lines names{"order", "Order Lines", "it's", "a\"b`c", "a.b", "100%_", "订单", "a-b"};
  std::string script;
  for (const std::string& name : names) {
    script += fmt::format("create table {0} (name text); insert into {0} values ({1});",
                          quoted_name(source.engine(), name), quoted_text(hex_of(name)));
  }
  source.execute(script);
  Lines nodes;
  for (const std::string& name : names) {
    const std::string table = quoted_name(Engine::postgresql, name);
    nodes.push_back(fmt::format("n{}: {{kind: full, from: {}, to: {}, partition: 'ds=${{bizdate}}'}}",
                                nodes.size(), quoted_text("src." + table), quoted_text("dw." + table)));
  }
  configure(nodes);
  ASSERT_TRUE(succeeded(run()));
  for (const std::string& name : names) {
    EXPECT_EQ(warehouse.value("select name from " + quoted_name(warehouse.engine(), name)), hex_of(name));
  }
}

TEST_P(AnyRoute, LongTableNamesThatDifferAtTheEndStayApart) {
  const std::string stem(62, 'n');
  source.execute(
      "create table a (id int); create table b (id int); insert into a values (1); insert into b values (2)");
  configure({fmt::format("a: {{kind: full, from: src.a, to: dw.{}a, partition: 'ds=${{bizdate}}'}}", stem),
             fmt::format("b: {{kind: full, from: src.b, to: dw.{}b, partition: 'ds=${{bizdate}}'}}", stem)});
  ASSERT_TRUE(succeeded(run()));
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines("select id, ds from " + stem + "a order by ds"),
              ElementsAre("1|20240102", "1|20240103"));
  EXPECT_THAT(warehouse.lines("select id, ds from " + stem + "b order by ds"),
              ElementsAre("2|20240102", "2|20240103"));
}

TEST_P(IntoPostgres, TableNamesLongerThanTheWarehousesStayApart) {
  const std::string stem(63, 'n');
  fill_source(1, "int", "0");
  configure({fmt::format("a: {{kind: full, from: src.t, to: dw.{}a}}", stem),
             fmt::format("b: {{kind: full, from: src.t, to: dw.{}b}}", stem)});
  ASSERT_TRUE(succeeded(run()));
  ASSERT_TRUE(succeeded(run(second_day)));
  const Lines tables = warehouse.lines("select tablename from pg_tables where tablename like 'nnn%'");
  ASSERT_EQ(tables.size(), 2);
  for (const std::string& table : tables) EXPECT_EQ(warehouse.value("select count(*) from " + table), "1");
}

TEST_P(FromMysql, ColumnNamesLongerThanTheWarehousesStayApart) {
  std::string stem;
  while (stem.size() < 63) stem += "名";
  source.execute(fmt::format("create table t ({0}一 int, {0}二 int); insert into t values (1, 2)", stem));
  configure_copy();
  ASSERT_TRUE(succeeded(run()));
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines("select * from copy"), ElementsAre("1|2"));
}

TEST_P(FromPostgres, NamesThatDifferOnlyInCaseAreKeptOrRefused) {
  source.execute(R"(create table t (total int, "Total" int); insert into t values (1, 2))");
  configure_copy();
  if (into(Engine::sqlite)) {
    EXPECT_TRUE(failed_naming(run(), {"total", "Total"}));
  } else {
    ASSERT_TRUE(succeeded(run()));
    EXPECT_THAT(warehouse.lines(R"(select total, "Total" from copy)"), ElementsAre("1|2"));
  }
}

TEST_P(AnyRoute, ASourceColumnIsNeverOverwrittenByThePartitions) {
  source.execute("create table t (id int, ds text); insert into t values (1, 'dress size')");
  configure_daily_copy();
  EXPECT_TRUE(failed_naming(run(), {"\"ds\"", "partition"}));
}

TEST_P(AnyRoute, DriftIsFollowedByNameAndLeavesEarlierDaysWhole) {
  source.execute(
      "create table t (id int, n smallint, code varchar(2), price decimal(4,2), gone text); "
      "insert into t values (1, 10, 'ab', 1.25, 'was here')");
  configure_daily_copy();
  ASSERT_TRUE(succeeded(run()));
  source.execute(
      "drop table t; create table t (added text, price decimal(12,2), code varchar(20), n bigint, id int); "
      "insert into t values ('new', 1234567.75, 'much longer', 5000000000, 2)");
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines("select ds, id, n, code, price, gone, added from copy order by ds"),
              ElementsAre("20240102|1|10|ab|1.25|was here|NULL",
                          "20240103|2|5000000000|much longer|1234567.75|NULL|new"));
}

TEST_P(AnyRoute, AMirrorFillsANewColumnInRowsThatDidNotChange) {
  source.execute("create table t (id int primary key, seen date); insert into t values (1, '2020-01-01')");
  configure({"copy: {kind: mirror, from: src.t, cursor: seen, to: dw.copy}"});
  ASSERT_TRUE(succeeded(run()));
  source.execute("alter table t add added int default 5");
  ASSERT_TRUE(succeeded(run(second_day)));
  EXPECT_THAT(warehouse.lines("select id, added from copy"), ElementsAre("1|5"));
}

TEST_P(IntoPostgres, DriftThatWouldLoseDataStopsTheRun) {
  source.execute("create table t (id int, amount int); insert into t values (1, 10)");
  configure_daily_copy();
  ASSERT_TRUE(succeeded(run()));
  source.execute("drop table t; create table t (id int, amount text); insert into t values (1, 'plenty')");
  EXPECT_TRUE(failed_naming(run(second_day), {"amount"}));
  EXPECT_THAT(warehouse.lines("select ds, amount from copy"), ElementsAre("20240102|10"));
}

}  // namespace
}  // namespace daysync::testing
