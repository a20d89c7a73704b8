#include <gmock/gmock.h>

#include "tests/import/importing.hpp"

namespace daysync::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Json job_on(const std::string& url) {
  return datax_job(Json{{"connection", {{{"table", {"orders"}}, {"jdbcUrl", {url}}}}}}.dump());
}

Json job_for(const std::string& plugin, std::string_view writer, std::string_view reader = "{}") {
  Json job = datax_job(reader);
  job["job"]["content"][0]["writer"] = {{"name", plugin}, {"parameter", Json::parse(writer)}};
  return job;
}

Json to_sqlite() {
  return {{"to", "sqlite:/warehouse.db"}};
}

TEST(Import, WritesAShortFileInWhichJobsShareConnections) {
  const Imported imported(
      {datax_job(R"({"splitPk": "id"})", "{}",
                 R"({"speed": {"channel": "4"}, "errorLimit": {"record": 0, "percentage": 0.02}})")
           .dump(),
       datax_job(R"({"where": "day = '$bizdate'"})",
                 R"({"connection": [{"table": "b", "jdbcUrl": "jdbc:postgresql://127.0.0.1:5432/dw"}]})")
           .dump()});
  const std::string jobs = imported.folder.path() / "jobs";
  EXPECT_EQ(imported.text.substr(imported.text.find("connections:")), R"(connections:
  dw:
    url: postgresql://etl@127.0.0.1:5432/dw
    password_env: DW_PASSWORD
  shop:
    url: mysql://sync@127.0.0.1:3306/shop
    password_env: SHOP_PASSWORD

nodes:
  a:
    # from )" + jobs + R"(/a.json
    kind: full
    from: shop.orders
    columns: [id, name]
    streams: 4
    to: dw.ods_orders
  b:
    # from )" + jobs + R"(/b.json
    kind: full
    from: shop.orders
    where: day = '${bizdate}'
    columns: [id, name]
    to: dw.b
)");
  EXPECT_EQ(imported.reply["ok"], true);
  EXPECT_THAT(imported.remarks("notes"), IsEmpty());
}

TEST(Import, AJobThatKeptRowsNeverBecomesANodeThatRunsAndReplacesThem) {
  const std::vector<std::pair<Json, std::string>> cases{
      {datax_job("{}", R"({"preSql": null})"), "the job added to the table"},
      {datax_job("{}", R"({"preSql": null, "truncate": true})"), "the job added to the table"},
      {job_for("hdfswriter", R"({"path": "/dw/t", "fileName": "t_${bizdate}", "writeMode": "truncate"})"),
       "the job added to the table"},
      {datax_job("{}", R"({"preSql": "truncate other"})"), "the job added to the table"},
      {datax_job("{}", R"({"preSql": "truncate stage.ods_orders"})"), "the job added to the table"},
      {datax_job("{}", R"({"preSql": "truncate \"ODS_ORDERS\""})"), "the job added to the table"},
      {datax_job("{}", R"({"preSql": "-- truncate @table"})"), "the job added to the table"},
      {datax_job("{}", R"({"preSql": "delete from @table where id > 5"})"),
       "preSql may remove or change rows"},
      {datax_job("{}", R"({"preSql": "delete from @table where 1 = 1 and id = 2"})"),
       "the job added to the table"},
      {datax_job("{}", R"({"preSql": "delete from @table where name = 'x'"})"),
       "preSql deleted some of the rows"},
      {datax_job(R"({"where": "name = 'x' or id = 1"})",
                 R"({"preSql": "delete from @table where name = 'x'"})"),
       "preSql deleted some"},
      {datax_job(R"({"column": ["id", "'x'"]})", R"({"preSql": null})"), "the job added to the table"},
      {datax_job(R"({"column": ["id", "'${bizmonth}'"]})", R"({"preSql": null})"),
       "the job added to the table"},
      {datax_job("{}", R"({"postSql": "delete from final"})"), "postSql may remove or change rows"},
      {datax_job("{}", R"({"column": ["id"]})"), "the reader has 2 columns and the writer 1"},
      {datax_job(R"j({"where": "at > now() - interval 1 hour"})j"), "See that one run a day"},
      {datax_job(R"j({"where": "date(at) = curdate()"})j"), "See that one run a day"},
      {job_for("mysqlwriter", R"({"table": "t", "writeMode": "replace"})"), "write the target's primary key"},
      {job_for("mysqlwriter", R"({"table": "t", "writeMode": "insert ignore"})"),
       "the job added to the table"},
      {job_for("mysqlwriter", R"({"table": "t", "preSql": "truncate t", "postSql": "analyze table t"})"),
       "for another warehouse"},
      {job_for("mysqlwriter", R"({"table": "t_[0-3]"})"), "does not name one table"},
      {job_for("odpswriter", R"({"table": "t", "truncate": "false"})"), "the job added to the table"},
      {job_for("odpswriter", R"({"table": "t", "partition": "m=${bizmonth}"})"),
       "the job added to its partition"},
      {job_for("odpswriter", R"({"table": "t", "partition": "d=${dd}"})"), "the job added to its partition"},
      {job_for("odpswriter", R"({"table": "t", "partition": "ds", "truncate": true})"), "not name=value"},
      {job_for("odpswriter", R"({"table": "t", "partition": "ds=${bizdate},h=$[hh24]", "truncate": true})"),
       "every hour"},
      {job_for("streamwriter", R"({"print": true})"), "the writer names no table"}};
  for (const auto& [job, reason] : cases) {
    const bool foreign = job["job"]["content"][0]["writer"]["name"] != "postgresqlwriter";
    const auto imported = import_job(job, foreign ? to_sqlite() : Json::object());
    EXPECT_THAT(imported.remarks("todo"), Contains(HasSubstr(reason))) << job;
    EXPECT_FALSE(imported.config) << imported.text;
  }
}

TEST(Import, TwoJobsOnOneTableAndTransformersWaitForAPerson) {
  Json masking = datax_job();
  masking["job"]["content"][0]["transformer"] = {{{"name", "dx_replace"}}};
  const Imported imported({masking.dump(), datax_job().dump()});
  EXPECT_THAT(imported.remarks("todo"),
              ElementsAre(HasSubstr("a.json:1: this transformer"), HasSubstr("a.json:1: b writes there too"),
                          HasSubstr("b.json:1: a writes there too")));
  std::istringstream lines(imported.text);
  std::string line;
  for (int left = imported.reply["todo"][0]["config_line"]; left > 0; --left) std::getline(lines, line);
  EXPECT_EQ(line, "    kind:  # then write: full");
}

TEST(Import, FindsThePartitionThatAJobReplacedOrAloneAddedTo) {
  const std::vector<Json> jobs{
      job_for(
          "odpswriter",
          R"({"table": "p.T", "partition": "ds='${bizdate}'", "truncate": true, "accessKey": "hunter2", "column": ["ID"]})",
          R"({"column": ["id"]})"),
      job_for("odpswriter",
              R"({"table": "t", "partition": "ds=$bizdate", "truncate": false, "column": ["id"]})",
              R"({"column": ["id"]})"),
      job_for(
          "hdfswriter",
          R"({"path": "/hive/ods.db/t/ds=${system.biz.date}/", "writeMode": "append", "column": [{"name": "id", "type": "int"}]})",
          R"({"column": ["id"]})"),
      job_for("mysqlwriter", R"({"table": "t", "column": ["id", "ds"]})",
              R"({"column": ["id", "'${bizdate}' as ds"]})"),
      job_for("mysqlwriter",
              R"({"table": "t", "column": ["id", "ds"], "preSql": "DELETE FROM `t` WHERE ds=${bizdate}"})",
              R"({"column": ["id", "ds"], "where": "ds = '${bizdate}'"})")};
  for (const Json& job : jobs) {
    const auto imported = import_job(job, to_sqlite());
    EXPECT_EQ(imported.node().to.slice.text(), "t ds=${bizdate}") << job;
    EXPECT_THAT(imported.text, HasSubstr("columns: id\n"));
    EXPECT_THAT(imported.text, Not(HasSubstr("hunter2")));
  }
}

TEST(Import, PlaceholdersGetNoMadeUpValue) {
  const Json job = datax_job(
      R"j({"where": "a = '$dt' and b = ${dd} and c = '{{ ds }}' and d = '$[yyyymmdd-1]' and j->'$.a' = '{{1,2}}'"})j");
  const auto open = import_job(job);
  EXPECT_FALSE(open.config);
  EXPECT_THAT(open.remarks("todo"),
              ElementsAre(HasSubstr("for ${dd}"), HasSubstr("for ${ds}"), HasSubstr("for ${dt}")));

  EXPECT_THAT(import_job(datax_job(R"({"where": "a between ${d-1} and ${d+1}"})")).remarks("todo"),
              ElementsAre(HasSubstr("${d_minus_1}"), HasSubstr("${d_plus_1}")));

  EXPECT_THAT(
      import_job(datax_job(R"j({"where": "a between '$[this_day(yyyy)]' and '$[yyyyHHmm]' and j->'$[0]'"})j"))
          .remarks("todo"),
      ElementsAre(HasSubstr("${this_day_yyyy}"), HasSubstr("${yyyyHHmm}")));

  const auto given =
      import_job(job, {{"params", {"dt=${yyyy-mm-dd}", "dd=7", "ds=$bizdate", "unused=hunter2"}}});
  EXPECT_EQ(given.node().expand(given.node().where, BizDate(std::chrono::year(2016) / 11 / 14)),
            "a = '2016-11-14' and b = 7 and c = '20161114' and d = '20161114' and j->'$.a' = '{{1,2}}'");
  EXPECT_THAT(given.text, Not(HasSubstr("hunter2")));
}

TEST(Import, TurnsJdbcUrlsIntoOurs) {
  const std::vector<std::array<std::string, 3>> cases{
      {"jdbc:mysql://h/shop?useUnicode=true&amp;characterEncoding=utf8&useSSL=false",
       "mysql://sync@h/shop?tls=off", ""},
      {"jdbc:mysql://h/shop?useSSL=true&verifyServerCertificate=true", "mysql://sync@h/shop?tls=verify-ca",
       ""},
      {"jdbc:mariadb://[::1]:3307/shop?sslMode=VERIFY_IDENTITY", "mysql://sync@[::1]:3307/shop?tls=verify",
       ""},
      {"jdbc:mysql://h/shop?requireSSL=true&password=hunter2&hunter2", "mysql://sync@h/shop?tls=require",
       "after its password"},
      {"jdbc:mysql://me:hunter2@h/shop?sessionVariables=a=1", "mysql://sync@h/shop",
       "option \"sessionVariables\""},
      {"jdbc:mysql:loadbalance://h:1,i:2/shop", "mysql://sync@h:1/shop", "first host"},
      {"jdbc:mysql://h/shop?serverTimezone=GMT%2B8", "mysql://sync@h/shop", "time zone is not carried over"}};
  for (const auto& [jdbc, url, note] : cases) {
    const auto imported = import_job(job_on(jdbc));
    EXPECT_THAT(imported.text, HasSubstr("    url: " + url + "\n"));
    EXPECT_TRUE(imported.config) << imported.text;
    EXPECT_EQ(imported.remarks("notes").size(), note.empty() ? 0 : 1) << jdbc;
    EXPECT_THAT(imported.reply.dump(), HasSubstr(Json(note).dump().substr(1, note.size())));
    EXPECT_THAT(imported.reply.dump() + imported.text, Not(HasSubstr("hunter2")));
  }
  for (const char* jdbc : {"${url}", "jdbc:mysql://${host}/shop", "jdbc:mysql://h/shop;password=hunter2",
                           "jdbc:mysql://me:1?hunter2@h/shop"}) {
    const auto imported = import_job(job_on(jdbc));
    EXPECT_THAT(imported.remarks("todo"), ElementsAre(HasSubstr("write the URL of this database"))) << jdbc;
    EXPECT_THAT(imported.reply.dump() + imported.text, Not(HasSubstr("hunter2")));
  }
  EXPECT_THAT(import_job(job_on("jdbc:mysql://${host}/shop"), {{"params", {"host=h:1"}}}).text,
              HasSubstr("mysql://sync@h:1/shop"));
}

TEST(Import, ReadsBothVersionsOfScriptMode) {
  const Imported imported({R"({"type": "job", "version": "2.0", "steps": [
      {"stepType": "mysql", "name": "Reader", "category": "reader", "parameter": {"envType": 1, "column": ["id"],
       "splitPk": "id", "connection": [{"datasource": "rds", "table": ["a"]}], "where": "", "encoding": "UTF-8"}},
      {"stepType": "odps", "name": "Writer", "category": "writer", "parameter": {"datasource": "odps_first", "table": "a",
       "partition": "ds=${bdp.system.bizdate}", "truncate": true, "column": ["id"], "emptyAsNull": false}},
      {"name": "Processor", "category": "processor", "stepType": null, "parameter": {"nodes": [], "edges": []}}],
      "setting": {"errorLimit": {"record": "5"}, "speed": {"throttle": true, "mbps": "2", "concurrent": 3}},
      "order": {"hops": [{"from": "Reader", "to": "Writer"}]}})",
                           R"({"type": "job", "version": "1.0", "configuration": {
      "reader": {"plugin": "mysql", "parameter": {"datasource": "rds", "table": "b", "querySql": "select id from c"}},
      "writer": {"plugin": "odps", "parameter": {"datasource": "odps_first", "table": "b", "truncate": true, "column": ["id"]}},
      "setting": {"speed": {"throttle": false, "mbps": "9"}}}})"},
                          {{"to", "postgresql://etl:hunter2@127.0.0.1/dw"}});
  EXPECT_THAT(
      imported.remarks("todo"),
      ElementsAre("a.json:3: write the URL of the datasource \"rds\", like mysql://user@host/database"));
  EXPECT_THAT(imported.remarks("notes"),
              ElementsAre(HasSubstr("a.json:7: the speed limit"), HasSubstr("a.json:7: errorLimit"),
                          HasSubstr("b.json:2: \"table\" is left out")));
  EXPECT_THAT(imported.text,
              HasSubstr("    url: postgresql://etl@127.0.0.1/dw\n    password_env: DW_PASSWORD\n"));
  EXPECT_THAT(imported.text,
              HasSubstr("    url:\n    password_env: RDS_PASSWORD\n    max_rate: 2048 KiB/s\n"));
  EXPECT_THAT(
      imported.text,
      HasSubstr(
          "    from: rds.a\n    columns: id\n    streams: 3\n    to: dw.a\n    partition: ds=${bizdate}\n"));
  EXPECT_THAT(imported.text, HasSubstr("    from: rds\n    query: select id from c\n    to: dw.b\n"));
}

}  // namespace
}  // namespace daysync::testing
