#include <fmt/format.h>

#include "core/config/scalars.hpp"
#include "core/config/table_path.hpp"
#include "core/error.hpp"
#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

class Nodes : public Loading {
 protected:
  Node node(std::string_view keys) const { return config(with_node(keys)).nodes.at(0); }
  Node script(const std::string& sql, const std::string& more = "params: {}") const {
    return node("kind: sql\nconnection: dw\n" + more + "\nsql: |\n  " + sql);
  }
  static std::string written_by(const Node& node) {
    std::string text;
    for (const auto& target : node.writes) text += node.expand(target.slice, guide_date).text() + ";";
    return text;
  }

  const std::string full = "kind: full\nfrom: rds.a\nto: dw.b\n";
  const std::string incremental = "kind: incremental\nfrom: rds.a\nto: dw.b\n";
};

TEST(Scalars, DurationsAddTheirUnits) {
  for (const auto& [text, expected] :
       std::vector<std::pair<const char*, std::chrono::milliseconds>>{{"500ms", 500ms},
                                                                      {"30s", 30s},
                                                                      {"2m", 2min},
                                                                      {"1h30m", 90min},
                                                                      {"1h 30 m", 90min},
                                                                      {"1d", 24h},
                                                                      {"090", 90s},
                                                                      {"0.1s", 100ms},
                                                                      {"0", 0s}}) {
    EXPECT_EQ(parse_duration(text), expected) << text;
  }
  for (const char* text :
       {"", "m", "-1s", "1h30", "1:30", "2M", "1m1h", "1e3", "366d", "99999999999999999999999d"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(TablePath, DotsInQuotesAndParametersDoNotSplit) {
  EXPECT_THAT(parse_table_path(R"(dw."a.b".`c``*`)"), ElementsAre("dw", "a.b", "c`*"));
  EXPECT_THAT(parse_table_path("dw.t_${bdp.system.bizdate}_$<a.b>"),
              ElementsAre("dw", "t_${bdp.system.bizdate}_$<a.b>"));
  EXPECT_THAT(parse_table_path("dw.order items_${yyyymmdd-7*1}"),
              ElementsAre("dw", "order items_${yyyymmdd-7*1}"));
  for (const char* text : {"dw.", ".t", "a.b.c.d", "dw.\"t", "dw.\"t\"x"})
    EXPECT_THROW(parse_table_path(text), Error) << text;
}

TEST_F(Nodes, PartitionsAreReadAsDataWorksUsersWriteThem) {
  for (const char* text : {"ds=${bizdate},r=eu", "ds=${bizdate}/r=eu", "ds = '${bizdate}', `r`=\"eu\"",
                           "['ds=${bizdate}', r=eu]", "{ds: '${bizdate}', r: eu}"}) {
    EXPECT_EQ(written_by(node(full + "partition: " + text)), "b ds=20161114/r=eu;") << text;
  }
  EXPECT_EQ(written_by(node(full + "partition: h=$[hh24-1/24],m=$[add_months(yyyymm,-1)],r='a/b,c'")),
            "b h=23/m=201610/r=a/b,c;");
}

TEST_F(Nodes, EveryKeyOfACopyIsKeptUnexpanded) {
  const auto n = node(R"(kind: incremental
from: rds.shop."a.b"
to: dw.ods.t_${p}
partition: ds=${bizdate}
where: r = '${p}';
columns:
  - id
  - total: round(a, 2)
cursor: optime
first_run: history
key: id
lifecycle: 30
on_bad_value: set-null
params: {p: eu}
schedule: mon,thu 02:00
start: 20161101
end: 2016-12-01
catch_up: 3
recurrence: Dry Run
retries: 0
retry_delay: 10
timeout: 1h30m
checks:
  min_rows: 1
  max_change: 50%
  not_null: id
  unique: [id, [id, total]]
  assert: select count(*) > 0 from ${rows})");
  EXPECT_EQ(n.from.connection, "rds");
  EXPECT_EQ(n.from.slice.table, (TableName{"shop", "a.b"}));
  EXPECT_EQ(n.to.slice.text(), "ods.t_${p} ds=${bizdate}");
  EXPECT_EQ(n.where, "r = '${p}';");
  EXPECT_THAT(n.columns,
              ElementsAre(::testing::FieldsAre("id", ""), ::testing::FieldsAre("total", "round(a, 2)")));
  EXPECT_EQ(n.cursor, "optime");
  EXPECT_TRUE(n.first_run_history);
  EXPECT_THAT(n.key, ElementsAre("id"));
  EXPECT_EQ(n.lifecycle, 30);
  EXPECT_EQ(n.on_bad_value, OnBadValue::set_null);
  EXPECT_EQ(n.schedule.text(), "mon,thu 02:00");
  EXPECT_EQ(n.start, guide_date - 13);
  EXPECT_EQ(n.end, guide_date + 17);
  EXPECT_EQ(n.catch_up, 3);
  EXPECT_EQ(n.recurrence, Recurrence::dry_run);
  EXPECT_EQ(n.retries, 0);
  EXPECT_EQ(n.retry_delay, 10s);
  EXPECT_EQ(n.timeout, 90min);
  EXPECT_EQ(n.checks.min_rows, 1);
  EXPECT_EQ(n.checks.max_change, 0.5);
  EXPECT_THAT(n.checks.not_null, ElementsAre("id"));
  EXPECT_THAT(n.checks.unique, ElementsAre(ElementsAre("id"), ElementsAre("id", "total")));
  EXPECT_THAT(n.checks.assertions, ElementsAre("select count(*) > 0 from ${rows}"));
}

TEST_F(Nodes, ADefaultReachesOnlyTheNodesThatCanUseIt) {
  const auto loaded = config(with_nodes(R"(
  copy: {from: rds.a, to: dw.a, schedule: once}
  whole: {from: rds.b, to: dw.b, partition: []}
  kept: {from: rds.c, to: dw.c, lifecycle: forever}
  script: {kind: sql, sql: select 1}
  shell: {kind: shell, command: "echo ${HOME}", schedule: manual}
defaults: {kind: full, connection: dw, partition: "ds=${bizdate}", lifecycle: 7, schedule: "03:00", checks: {min_rows: 1}}
)"));
  std::vector<std::string> found;
  found.reserve(loaded.nodes.size());
  for (const auto& n : loaded.nodes) {
    EXPECT_EQ(n.schedule.time_of_day, 3h);
    found.push_back(fmt::format("{}.{} {} {}", n.to.connection, n.to.slice.text(), n.lifecycle.value_or(0),
                                n.checks.min_rows.value_or(0)));
  }
  EXPECT_THAT(
      found, ElementsAre("dw.a ds=${bizdate} 7 1", "dw.b 0 1", "dw.c ds=${bizdate} 0 1", "dw. 0 0", ". 0 0"));
}

TEST_F(Nodes, EachMistakeIsOneProblemAtItsLine) {
  const std::string sql = "kind: sql\nconnection: dw\n";
  const std::string merge = "kind: merge\nfrom: dw.a\nto: dw.b\n";
  folder.write("gbk.sql", "select 1\n-- \xD6\xD0");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"from: rds.a", "3: node \"n\" has no kind"},
      {"kind: full\nto: dw.b", "3: node \"n\" needs from"},
      {"kind: shell", "3: node \"n\" needs command"},
      {"kind: sql\nsql: select 1", "3: node \"n\" needs connection"},
      {sql, "3: node \"n\" needs sql"},
      {merge, "3: node \"n\" needs key"},
      {merge + "key: a, b", "7: key: \"a, b\" would be one name with a comma in it"},
      {full + "cursor: t", "7: cursor does not apply to kind full"},
      {"kind: shell\ncommand: x\nchecks: {min_rows: 1}", "6: checks does not apply to kind shell"},
      {"kind: full\nfrom: rds.*\nto: dw.ods",
       "5: from: a pattern stands for one node a table, so to needs ${table}"},
      {"kind: full\nfrom: rds\nto: dw.b", "5: from: \"rds\" is not connection.table"},
      {"kind: full\nfrom: rdz.a\nto: dw.b", "5: from: unknown connection \"rdz\""},
      {full + "query: select 1", "5: from: with query, this names only a connection"},
      {"kind: full\nfrom: dw.a\nto: rds.b",
       "6: to: connection \"rds\" is mysql, which cannot be a warehouse"},
      {"kind: sql\nconnection: rds\nsql: select 1",
       "5: connection: connection \"rds\" is mysql, which cannot be a warehouse"},
      {"kind: full\nfrom: dw.public.a\nto: dw.A", R"(6: node "n" would copy "dw.public.a" onto itself)"},
      {"kind: merge\nfrom: rds.a\nto: dw.b\nkey: id",
       "5: a merge works inside one warehouse, but from and to name different connections"},
      {incremental, "3: node \"n\" is incremental, but nothing picks each date's rows"},
      {"kind: incremental\nfrom: rds\nto: dw.b\nquery: select 1",
       "3: node \"n\" is incremental, but nothing picks each date's rows"},
      {incremental + "first_run: history\nwhere: day = ${bizdate}",
       "7: first_run: history cannot tell which rows are earlier"},
      {incremental + "first_run: history\ncursor: t\nwhere: day = ${bizdate}",
       "7: first_run: history cannot tell which rows are earlier"},
      {incremental + "first_run: history\nwhere: date_format(t,'%Y%m%d')=20161114",
       "7: first_run: history cannot tell which rows are earlier"},
      {incremental + "first_run: history\nwhere: date_format(t,'%Y%m%d')=${bizdate} or a",
       "7: first_run: history cannot tell which rows are earlier"},
      {full + "lifecycle: 3", "7: lifecycle drops partitions, and this node writes none"},
      {sql + "sql: insert overwrite table t select 1\nlifecycle: 3",
       "7: lifecycle drops partitions, and this node writes none"},
      {full + "partition: ds=1\nlifecycle: 0", "8: lifecycle: \"0\" is not a whole number from 1 to 100000"},
      {full + "partition: ds\nlifecycle: 3", "7: partition: \"ds\" is not name=value"},
      {full + "partition: ds=1,DS=2", "7: partition: \"DS\" is given twice"},
      {full + "partition: ds=$bizdate", "7: partition: \"$bizdate\" has a $ that is not a parameter"},
      {full + "partition: ds=${bizdat}", "7: partition: unknown parameter ${bizdat}"},
      {full + "where: a = ${b}", "7: where: unknown parameter ${b}"},
      {full + "columns:\n  - a\n  - a", "9: columns: \"a\" is listed twice"},
      {full + "columns: [uid]\nkey: uuid", "8: key \"uuid\" is not among the node's columns"},
      {full + "checks: {max_change: 0.5}", "7: max_change: \"0.5\" is not a percentage"},
      {full + "checks:\n  assert: select 1 from ${row}", "7: checks: unknown parameter ${row}"},
      {sql + "sql: select 1\nchecks: {min_rows: 1}",
       "7: checks judge what `insert overwrite` writes, and this script has none"},
      {sql + "sql: select 1\nfile: a.sql", "7: the node has both sql and file"},
      {sql + "sql: -- nothing", "6: sql: the script has no statement"},
      {sql + "file: a.sql", "6: file: \"a.sql\": cannot read the file: No such file or directory"},
      {sql + "file: gbk.sql", "6: file: \"gbk.sql\": line 2 is not UTF-8 text"},
      {full + "reads: c", "7: reads: \"c\" is not connection.table"},
      {full + "start: 2016-02-30", "7: start: \"2016-02-30\" is not a date"},
      {full + "start: 20161114\nend: 20161113", "8: end is before start, so no date would run"},
      {full + "timeout: 0", "7: timeout: no run could finish in no time"},
      {full + "after_previous: yes", "7: after_previous: unknown node \"yes\""}};
  for (const auto& [keys, expected] : cases) {
    const auto found = load(with_node(keys)).problems;
    ASSERT_EQ(found.size(), 1) << keys << "\n" << problems(with_node(keys));
    EXPECT_EQ(fmt::format("{}: {}", found[0].line, found[0].message), expected) << keys;
    EXPECT_NE(found[0].hint, "") << keys;
  }
}

TEST_F(Nodes, SqlThatCannotBeSentIsRefusedAtLoad) {
  for (const char* keys : {"where: a; drop table b", "where: (a", "columns:\n  - a: b'"}) {
    EXPECT_EQ(load(with_node(full + keys)).problems.size(), 1) << keys;
  }
}

TEST_F(Nodes, AWarehouseOnlyEngineCanMergeButNotBeCopiedFrom) {
  const std::string head =
      "connections: {lake: 'lake:dir'}\nnodes:\n  n: {from: lake.a, to: lake.b, key: id, kind: ";
  EXPECT_EQ(problems(head + "merge}"), "");
  EXPECT_EQ(problems(head + "mirror}"),
            "daysync.yaml:3: from: connection \"lake\" is lake, which cannot be a source\nhint: use another "
            "connection");
}

TEST_F(Nodes, ANameMustBeSafeInACommandAndAPath) {
  const auto accepts = [&](const std::string& name) {
    return problems("nodes: {\"" + name + "\": {kind: shell, command: x}}").empty();
  };
  for (const auto& name : std::vector<std::string>{"用户.日表", "a-b:c'$", "007", std::string(200, 'a')})
    EXPECT_TRUE(accepts(name)) << name;
  for (const auto& name : std::vector<std::string>{"", "a b", "a\\tb", "a\u3000b", "a/b", "..", "-a", "a*",
                                                   "a[1]", std::string(201, 'a')}) {
    EXPECT_FALSE(accepts(name)) << name;
  }
}

TEST_F(Nodes, AScriptsTargetsKeepTheirParameters) {
  EXPECT_EQ(written_by(script("insert overwrite table Ods.T_${yyyymm} partition (ds=$<bdp.system.bizdate>, "
                              "d='${yyyy-mm-dd}', h=$[hh24]) select 1")),
            "ods.t_201611 ds=20161114/d=2016-11-14/h=00;");
  EXPECT_EQ(written_by(script(
                "insert overwrite table ${t} partition (${part}, b=${day}) select '$[0]', '${dollar}{x}'",
                "params:\n  t: S.T_${yyyy}\n  part: a='${bizdate}'\n  day: $bizdate")),
            "s.t_2016 a=20161114/b=20161114;");
  EXPECT_EQ(written_by(script("insert overwrite a select 1; delete from c; insert overwrite b select 1; "
                              "insert overwrite a select 2")),
            "a;b;");
  EXPECT_EQ(problems(with_node(
                "kind: sql\nconnection: dw\nparams: {t: s.t_$bizdate}\nsql: insert overwrite ${t} select 1")),
            "daysync.yaml:7: sql: cannot tell which table and partition each date overwrites\n"
            "hint: in `insert overwrite table T partition (name=value)`, let a parameter stand only for a "
            "value or part of a name");
}

TEST_F(Nodes, DatesAreIndependentOnlyIfNoTwoWriteOneSlice) {
  for (const char* value : {"${bizdate}", "$[yymmdd]", "${yyyy},m=${mm},d=${dd}"}) {
    EXPECT_TRUE(node(full + "partition: p=" + value).writes_one_slice_a_date) << value;
  }
  for (const char* value : {"x", "${yyyymm}", "${mmdd}", "${yyyydd}"}) {
    EXPECT_FALSE(node(full + "partition: p=" + value).writes_one_slice_a_date) << value;
  }
  const std::string first = "insert overwrite t partition (ds=${bizdate}) select 1;";
  EXPECT_TRUE(script(first).writes_one_slice_a_date);
  EXPECT_FALSE(
      script(first + "insert overwrite t partition (ds=${yyyymmdd-7}) select 1").writes_one_slice_a_date);
  EXPECT_FALSE(script("select 1").writes_one_slice_a_date);
}

TEST_F(Nodes, AScriptThatReadsItsTargetBuildsOnThePreviousDate) {
  EXPECT_FALSE(script("insert overwrite t select * from u").builds_on_previous);
  EXPECT_TRUE(script("insert overwrite t select * from t").builds_on_previous);
  EXPECT_TRUE(script("insert overwrite t select * from view_of_t", "reads: t").builds_on_previous);
}

TEST_F(Nodes, TheJobHashFollowsWhatDecidesTheRows) {
  const auto hash = [&](const std::string& keys) { return node(full + keys).job_hash; };
  const auto base = hash("where: r = ${r}\nparams: {r: 1}");
  EXPECT_EQ(hash("where: r = ${r};\nparams: {r: 1, unused: 2}\nretries: 9"), base);
  EXPECT_NE(hash("where: r = ${r}\nparams: {r: 2}"), base);
  EXPECT_NE(hash("where: r = 1\ncolumns: [a]"), base);
  auto with_password = with_node(full + "where: r = 1");
  EXPECT_EQ(config(with_password.replace(with_password.find("u@h"), 1, "u:pw")).nodes[0].job_hash, base);
}

}  // namespace
}  // namespace daysync::testing
