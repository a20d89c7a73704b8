#include <filesystem>

#include "tests/tables/site.hpp"

namespace daysync::testing {
namespace {

TEST(Init, WritesAFileThatRunsAndHasNoPassword) {
  const Site site(Engine::mysql, Engine::postgresql);
  site.source.execute(
      "create table users (id int primary key, seen datetime on update current_timestamp); insert into users "
      "values (1, null);"
      "create table log (line text); create table `it's \"${taken}\"` (id int)");
  site.warehouse.execute(R"(create table "ods_it's ""${taken}""" as select 7 as id)");
  const Project::Arguments init{"init", "--from", site.source.url(), "--to", site.warehouse.url()};
  const std::string said = site.says(init);
  EXPECT_THAT(said, HasSubstr("Tables: 1 mirror, 1 full."));
  EXPECT_THAT(said, HasSubstr("export DAYSYNC_TO_PASSWORD"));
  const std::string file = read_file(site.project.folder().path() / "daysync.yaml");
  for (const auto* database : {&site.source, &site.warehouse})
    EXPECT_THAT(file + said, Not(HasSubstr(database->endpoint().password.value())));

  const auto with_passwords = [&](const Project::Arguments& arguments) {
    Command command = site.project.command(arguments);
    command.env["DAYSYNC_FROM_PASSWORD"] = site.source.endpoint().password;
    command.env["DAYSYNC_TO_PASSWORD"] = site.warehouse.endpoint().password;
    return output_of(command);
  };
  with_passwords({"run"});
  EXPECT_THAT(with_passwords({"verify"}), HasSubstr("ods_users equals src.users in 1 row"));
  EXPECT_THAT(with_passwords({"plan"}),
              ::testing::AllOf(HasSubstr("ods.users (mirror"), HasSubstr("ods.log (full")));
  EXPECT_EQ(site.warehouse.value(R"(select id from "ods_it's ""${taken}""")"), "7");

  EXPECT_THAT(site.says(init, 2), HasSubstr("daysync.yaml exists, and init overwrites nothing"));
  const auto bare = [](const TestDatabase& database) {
    const std::string password = ":" + database.endpoint().password.value();
    return database.url().erase(database.url().find(password), password.size());
  };
  with_passwords(
      {"init", "-c", "again/daysync.yaml", "--from", bare(site.source), "--to", bare(site.warehouse)});
  EXPECT_EQ(read_file(site.project.folder().path() / "again/daysync.yaml"), file);
}

TEST(Init, TakesEverySchemaOfADatabase) {
  const Site site(Engine::postgresql, Engine::sqlite);
  site.source.execute("create table t (id int); create schema sales; create table sales.t (id int)");
  EXPECT_EQ(site.json({"init", "--from", site.source.url(), "--to", "sqlite:my dw.db"}).at("full"),
            Json({"public.t", "sales.t"}));
  EXPECT_THAT(site.says({"check"}), HasSubstr("is valid"));
  EXPECT_FALSE(std::filesystem::exists(site.project.folder().path() / "my dw.db"));
}

TEST(Init, WritesNothingThatWouldNotRun) {
  const Site site(Engine::mysql, Engine::sqlite);
  EXPECT_THAT(site.says({"init", "--from", site.source.url(), "--to", "sqlite:dw.db"}, 1),
              HasSubstr("has no table"));
  EXPECT_THAT(site.says({"init", "--from", "sqlite:dw.db", "--to", site.source.url()}, 2),
              HasSubstr("cannot be a warehouse"));
  EXPECT_THAT(site.says({"init", "--from", "sqlite:dw.db"}, 2), HasSubstr("go together"));
  EXPECT_TRUE(std::filesystem::is_empty(site.project.folder().path()));
}

TEST(Init, WritesTheExampleReadyToRun) {
  const Site site(Engine::sqlite, Engine::sqlite);
  site.says({"init"});
  EXPECT_EQ(read_file(site.project.folder().path() / "daysync.yaml"),
            read_file(checkout_path("etc/example/daysync.yaml")));
  site.says({"run", "--date", "20161113"});
  EXPECT_THAT(site.says({"verify", "--date", "20161113", "user_full"}), HasSubstr("in 5 rows"));
  EXPECT_THAT(site.says({"init", "-c", "other.yaml"}, 2), HasSubstr("exists, and init overwrites nothing"));
}

class CheckConnect : public ::testing::TestWithParam<Engine> {};

TEST_P(CheckConnect, WarnsOnceAGroupAndLeavesNothing) {
  const Site site(GetParam(), Engine::postgresql);
  for (const std::string name : {"a", "b", "c"})
    site.source.execute("create table " + name + " (id bigint primary key, seen timestamp null)");
  site.source.execute("create index by_time on a (seen)");
  site.warehouse.execute("create table ods_a (id smallint, seen timestamptz, ds text)");
  site.define(
      "  ods: {kind: incremental, cursor: seen, from: src.*, to: 'dw.ods_${table}', partition: "
      "'ds=${bizdate}', where: seen < current_timestamp}\n"
      "  one: {kind: full, from: slow.a, to: dw.other.t, where: id > 0, "
      "wait_for: {connection: slow, sql: select 1}}\n",
      "  slow: {url: '" + site.source.url() + "', max_rate: 1 rows/s}\n");
  const std::string said = site.says({"check", "--connect"});
  EXPECT_THAT(said, HasSubstr("ods.b: no index of src.b begins with the cursor \"seen\", so each run scans "
                              "the whole table; ods has 1 more like it"));
  EXPECT_THAT(said, HasSubstr("ods.a: column \"id\" is "));
  EXPECT_THAT(said, HasSubstr("node \"ods\" has current_timestamp in its where"));
  EXPECT_EQ(site.json({"check", "--connect"}).at("warnings").size(), 3);
  EXPECT_EQ(site.warehouse.lines("select tablename from pg_tables where schemaname in ('public', 'other')"),
            Lines{"ods_a"});
  EXPECT_FALSE(std::filesystem::exists(site.project.folder().path() / "state"));
}

INSTANTIATE_TEST_SUITE_P(Sources, CheckConnect, each_source());

TEST(CheckGrants, NamesEachLackingOneUntilARunWorks) {
  const Site site(Engine::postgresql, Engine::postgresql);
  const std::string user = site.warehouse.name();
  site.source.execute("create role " + user +
                      " login password 'secret'; create table a (id int); create table b (id int)");
  site.warehouse.execute("revoke create on schema public from public; create table ods_b (id int)");
  const auto url = [&](const TestDatabase& database) {
    return "postgresql://" + user + ":secret" + database.url().substr(database.url().rfind('@'));
  };
  site.define("  ods: {kind: full, from: reader.*, to: 'writer.ods_${table}'}\n",
              "  reader: " + url(site.source) + "\n  writer: " + url(site.warehouse) + "\n");
  EXPECT_THAT(site.says({"check", "--connect"}, 1),
              HasSubstr("ods.a and 1 more: writer: " + user + " lacks CREATE on SCHEMA public"));
  for (const char* grant : {"CREATE ON SCHEMA public", "SELECT ON TABLE public.ods_b",
                            "INSERT ON TABLE public.ods_b", "DELETE ON TABLE public.ods_b"}) {
    const std::string statement = std::string("GRANT ") + grant + " TO " + user;
    EXPECT_THAT(site.says({"check", "--connect"}, 1), HasSubstr(statement));
    site.warehouse.execute(statement);
  }
  EXPECT_THAT(site.says({"check", "--connect"}, 1), HasSubstr("permission denied for table a"));
  site.source.execute("grant select on a, b to " + user);
  site.says({"check", "--connect"});
  site.says({"run"});
  site.warehouse.execute("drop owned by " + user + " cascade");
  site.source.execute("drop owned by " + user + "; drop role " + user);
}

TEST(CheckGrants, ADeadConnectionIsOneMessage) {
  const Site site(Engine::sqlite, Engine::sqlite);
  site.source.execute("create table t (id int)");
  site.define(
      "  ods: {kind: full, from: dead.*, to: 'dw.ods_${table}'}\n  shards: {kind: full, from: [src.t, "
      "dead.t], to: dw.t}\n"
      "  keyless: {kind: mirror, from: src.t, to: dw.m}\n  checked: {kind: full, from: src.t, to: dw.c, "
      "checks: {unique: di}}\n",
      "  dead: sqlite:none.db\n");
  Lines failed;
  const Json reply = site.json({"check", "--connect"}, 1);
  for (const Json& probe : reply.at("probes")) {
    if (probe.at("ok") == false) failed.push_back(probe.value("node", probe.value("connection", "")));
  }
  EXPECT_EQ(failed, (Lines{"dead", "keyless", "checked"}));
  EXPECT_EQ(reply.at("warnings"), Json::array());
}

}  // namespace
}  // namespace daysync::testing
