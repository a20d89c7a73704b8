#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/import/importing.hpp"
#include "tests/support/project.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class ImportedJob : public ::testing::Test {
 protected:
  void SetUp() override {
    source.execute(
        "create table orders (id int primary key, `Order Name` text, at datetime);"
        "insert into orders values (1, 'a', '2016-11-13 10:00'), (2, 'b', '2016-11-14 00:00'), (3, null, "
        "'2016-11-15 00:00')");
  }

  static void lead_to(Json& parameter, const TestDatabase& database, const std::string& options = {}) {
    parameter["username"] = database.server().user;
    parameter["password"] = database.server().password;
    for (Json& connection : parameter["connection"]) {
      connection["jdbcUrl"] = fmt::format("jdbc:{}://127.0.0.1:{}/{}{}", to_string(database.engine()),
                                          database.server().port, database.name(), options);
    }
  }

  Json local(Json job) const {
    lead_to(job["job"]["content"][0]["reader"]["parameter"], source);
    lead_to(job["job"]["content"][0]["writer"]["parameter"], warehouse);
    return job;
  }

  void import(const Json& job) {
    std::filesystem::remove(project.folder().path() / "daysync.yaml");
    project.folder().write("orders.json", job.dump(2));
    const ProcessResult result = project.daysync({"import", "orders.json", "--json"});
    ASSERT_EQ(result.exit_code, 0) << result;
    const Json reply = Json::parse(result.out);
    for (std::size_t i = 0; i < reply["connections"].size(); ++i) {
      passwords_[reply["password_env"][i]] =
          (reply["connections"][i].get<std::string>().starts_with(warehouse.name()) ? warehouse : source)
              .server()
              .password;
    }
  }

  void run(const char* command, const char* date) const {
    Command line = project.command({command, "--date", date});
    line.env.insert(passwords_.begin(), passwords_.end());
    const ProcessResult result = run_process(line);
    ASSERT_EQ(result.exit_code, 0) << result << read_file(project.folder().path() / "daysync.yaml");
  }

  TestDatabase source{Engine::mysql};
  TestDatabase warehouse{Engine::postgresql};
  Project project{DAYSYNC_BINARY};

 private:
  decltype(Command::env) passwords_;
};

TEST_F(ImportedJob, PairsColumnsByPositionAndRunsItsScripts) {
  warehouse.execute(
      "create table ods_orders (day date, \"Name\" text, n int, origin text, nothing int); insert into "
      "ods_orders (n) values (99)");
  import(local(datax_job(
      R"j({"column": ["id * 10 as n", "`Order Name`", "'shop'", "null", "date(at) d"], "splitPk": "id"})j",
      R"j({"column": ["N", "\"Name\"", "origin", "nothing", "day"],
                             "preSql": ["create table if not exists audit (n int)", "delete from public.ods_orders where 1=1"],
                             "postSql": ["insert into audit select count(*) from @table"]})j",
      R"({"speed": {"channel": 2, "record": 100000}})")));
  run("run", "20161114");
  EXPECT_THAT(
      warehouse.lines("select * from ods_orders order by n"),
      ElementsAre("2016-11-13|a|10|shop|NULL", "2016-11-14|b|20|shop|NULL", "2016-11-15|NULL|30|shop|NULL"));
  EXPECT_THAT(warehouse.lines("select * from audit"), ElementsAre("3"));
}

TEST_F(ImportedJob, ReplacesOnlyTheDayThatItsPreSqlDeletedAndNoLongerReadsTheClock) {
  warehouse.execute(
      "create table ods_orders (id int, ds text); insert into ods_orders values (99, '20150101')");
  import(local(datax_job(
      R"j({"column": ["id", "'$bizdate'"], "where": "at >= date_sub(CURDATE(), interval 1 day) and at < date(now())"})j",
      R"({"column": ["id", "ds"], "preSql": ["delete from @table where ds = '$bizdate'"]})")));
  run("run", "20161113");
  run("run", "20161114");
  run("rerun", "20161114");
  EXPECT_THAT(warehouse.lines("select * from ods_orders order by ds"),
              ElementsAre("99|20150101", "1|20161113", "2|20161114"));
}

TEST_F(ImportedJob, ThatUpsertedKeepsTheRowsAndColumnsThatItDidNotWrite) {
  warehouse.execute(
      "create table ods_orders (id int primary key, name text, mine text);"
      "insert into ods_orders values (2, 'old', 'x'), (99, 'gone', 'y')");
  for (const std::string where : {"date(at) = '${bizdate}'", ""}) {
    import(local(datax_job(Json{{"column", {"id", "`Order Name`"}}, {"where", where}}.dump(),
                           R"j({"preSql": null, "writeMode": "update (id)"})j")));
    run("run", where.empty() ? "20161115" : "20161114");
    EXPECT_EQ(warehouse.lines("select * from ods_orders order by id"),
              (where.empty() ? std::vector<std::string>{"1|a|NULL", "2|b|x", "3|NULL|NULL", "99|gone|y"}
                             : std::vector<std::string>{"2|b|x", "99|gone|y"}));
  }
}

TEST_F(ImportedJob, GivesAQuerysColumnsTheWritersNames) {
  const std::vector<std::string> connections{
      R"({"querySql": ["select o.id, `Order Name` label from orders o where id < 3 order by label;"]})",
      R"j({"querySql": ["select id + 0, lower(`Order Name`) from orders where id < 3"]})j",
      R"({"querySql": ["select id, 'a' as name from orders order by id limit 1", "select 2, 'b'"]})",
      R"({"table": ["(select * from orders where id < 3) o"]})"};
  for (const auto& connection : connections) {
    import(local(datax_job(R"({"column": ["o.id", "`Order Name`"], "connection": [)" + connection + "]}")));
    run("rerun", "20161114");
    EXPECT_THAT(warehouse.lines("select * from ods_orders order by id"), ElementsAre("1|a", "2|b"))
        << connection;
  }
}

TEST_F(ImportedJob, LoadsItsShardsIntoOneTable) {
  const TestDatabase second(Engine::mysql);
  source.execute("create table t_09 as select 1 as id; create table t_10 as select 2 as id");
  second.execute("create table t_09 as select 3 as id; create table x as select 4 as id");
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {R"([{"table": ["t_[09-10]"]}, {"table": ["t_09, `x`"]}])", {"1", "2", "3", "4"}},
      {R"([{"querySql": ["select id from t_09"]}, {"querySql": ["select id from t_09"]}])", {"1", "3"}}};
  for (const auto& [connections, rows] : cases) {
    Json job = local(datax_job(R"({"column": ["id"], "splitPk": "id", "connection": )" + connections + "}",
                               R"({"column": ["id"]})", R"({"speed": {"channel": 2}})"));
    job["job"]["content"][0]["reader"]["parameter"]["connection"][1]["jdbcUrl"] =
        fmt::format("jdbc:mysql://127.0.0.1:{}/{}", second.server().port, second.name());
    import(job);
    run("rerun", "20161114");
    EXPECT_EQ(warehouse.lines("select id from ods_orders order by id"), rows);
  }
}

TEST_F(ImportedJob, KeepsToPostgresqlsCaseAndCurrentSchema) {
  warehouse.execute(
      "create schema app; create schema ods; create table public.ods_orders as select 99 as id;"
      "create table app.orders as select 1 as id, 'a' as \"Name\", date '2016-11-14' as day");
  Json job = datax_job(
      R"j({"column": ["ID", "\"Name\""], "where": "day = now()::date - 1 and day = current_date - 1", "connection": [{"table": ["ORDERS"]}]})j");
  Json& content = job["job"]["content"][0];
  content["reader"]["name"] = "rdbmsreader";
  lead_to(content["reader"]["parameter"], warehouse, "?currentSchema=app");
  lead_to(content["writer"]["parameter"], warehouse, "?currentSchema=ods");
  import(job);
  run("run", "20161114");
  EXPECT_THAT(warehouse.lines("select * from ods.ods_orders"), ElementsAre("1|a"));
  EXPECT_THAT(warehouse.lines("select * from public.ods_orders"), ElementsAre("99"));
}

TEST(ImportCommand, OverwritesNothingAndSaysWhatIsLeftToDo) {
  const Project project(DAYSYNC_BINARY);
  project.folder().write("jobs/ods/订单 1.json", datax_job(R"({"where": "day = '$dt'"})").dump());
  project.folder().write("jobs/run.sh", "");
  const ProcessResult open = project.daysync({"import", "jobs", "-c", "open.yaml"});
  EXPECT_EQ(open.exit_code, 1);
  EXPECT_EQ(open.out, R"(Wrote open.yaml: 1 node and 2 connections from 1 job.

What differs, or was not carried over:
  jobs/run.sh
    passed over: in a folder, only .json files are read

Nothing runs until you fill in these keys, each marked TODO:
  open.yaml:8 (from jobs/ods/订单 1.json:1)
    write what the job was given for ${dt}, such as ${yyyy-mm-dd} for the business date

The jobs did not say when they ran: each node runs daily at 00:30 until you set `schedule`.
No password was written: set DW_PASSWORD, SHOP_PASSWORD.
Next: daysync check -c open.yaml --connect
)");
  EXPECT_THAT(project.daysync({"check", "-c", "open.yaml"}).err, HasSubstr("open.yaml:8: "));

  const std::string first = read_file(project.folder().path() / "open.yaml");
  EXPECT_THAT(project.daysync({"import", "jobs", "--to", "sqlite:a.db", "-c", "open.yaml"}).err,
              HasSubstr("import overwrites no file"));
  EXPECT_EQ(read_file(project.folder().path() / "open.yaml"), first);

  EXPECT_EQ(project.daysync({"import", "--param", "dt=${yyyy-mm-dd}", "jobs"}).exit_code, 0);
  EXPECT_EQ(project.daysync({"check"}).exit_code, 0);
  EXPECT_THAT(read_file(project.folder().path() / "daysync.yaml"), HasSubstr("\n  ods_订单_1:\n"));
  for (const Project::Arguments& bad : {Project::Arguments{"import"},
                                        {"import", "nowhere"},
                                        {"import", "jobs", "--param", "dt"},
                                        {"import", "jobs", "--to", "mysql://me:hunter2@127.0.0.1/dw"}}) {
    const ProcessResult result = project.daysync(bad);
    EXPECT_EQ(result.exit_code, 2) << result;
    EXPECT_THAT(result.err, Not(HasSubstr("hunter2")));
    EXPECT_THAT(result.err, Not(HasSubstr("overwrites")));
  }
}

}  // namespace
}  // namespace daysync::testing
