#include <fmt/chrono.h>

#include <chrono>
#include <filesystem>

#include "tests/support/eventually.hpp"
#include "tests/tables/site.hpp"

namespace daysync::testing {
namespace {

const std::string full_group = "  ods:\n    kind: full\n    from: src.*\n    to: dw.ods_${table}\n";
const std::string report_after_group = "  report: {kind: shell, command: 'true', after: ods}\n";

// Each node's kind.
States planned(const Site& site) {
  States kinds;
  const Json plan = site.json({"plan"});
  for (const Json& step : plan.at("steps")) kinds[step.at("node")] = step.at("kind");
  return kinds;
}

class Groups : public ::testing::TestWithParam<Engine> {
 protected:
  void execute(std::string sql) const {
    if (GetParam() == Engine::mysql) std::ranges::replace(sql, '"', '`');
    site.source.execute(sql);
  }

  Site site{GetParam(), Engine::postgresql};
};

TEST_P(Groups, CopyEveryTableWhateverItsName) {
  const std::string long_name(60, 'n');
  for (const std::string& name : Lines{"订单 50%", "a.b", "${bizdate}", "it's [1-2]*", long_name + "_1",
                                       long_name + "_2", "Tmp_x", "_daysync_x"})
    execute("create table \"" + name + "\" (id int); insert into \"" + name + "\" values (" +
            std::to_string(name.size()) + ")");
  execute("create view seen as select 1 as one");
  site.define(full_group + "    exclude: tmp_?\n" + report_after_group);
  site.says({"run", "--date", day, "report"});
  EXPECT_EQ(site.project.states(day), (States{{"ods.订单%2050%25", "succeeded"},
                                              {"ods.a.b", "succeeded"},
                                              {"ods.${bizdate}", "succeeded"},
                                              {"ods.it's%20%5B1-2%5D%2A", "succeeded"},
                                              {"ods." + long_name + "_1", "succeeded"},
                                              {"ods." + long_name + "_2", "succeeded"},
                                              {"report", "succeeded"}}));
  EXPECT_EQ(
      site.warehouse.lines(R"(select * from "ods_订单 50%", "ods_a.b", "ods_${bizdate}", "ods_it's [1-2]*")"),
      Lines{"10|3|10|11"});
  EXPECT_EQ(site.warehouse.value("select count(distinct target_table) from _daysync_receipts"), "6");
  site.says({"rerun", "--date", day, "--only", "ods.${bizdate}"});
  EXPECT_EQ(site.json({"verify", "--date", day, "ods"}).at("nodes").size(), 6);
}

TEST_P(Groups, MirrorOnlyWhereTheServerStampsEveryUpdate) {
  for (const char* name : {"stamped", "sometimes", "undone", "plain"})
    execute(
        fmt::format("create table {} (id int primary key, n int, seen timestamp null default null)", name));
  execute("create table keyless (id int, n int, seen timestamp null)");
  execute("create table fixed (id int primary key, seen timestamp not null default '2000-01-01 00:00:00')");
  States expected{{"ods.stamped", "mirror"}, {"ods.undone", "full"}, {"ods.fixed", "full"},
                  {"ods.sometimes", "full"}, {"ods.plain", "full"},  {"ods.keyless", "full"}};
  if (GetParam() == Engine::mysql) {
    execute(R"(create trigger a before update on stamped for each row set new.seen = now();
        create trigger b before update on sometimes for each row set new.seen = if(new.n > 0, now(), old.seen);
        create trigger c before update on keyless for each row set new.seen = now();
        create trigger d before update on undone for each row set new.seen = now(), new.seen = old.seen;
        alter table fixed modify seen datetime not null default '2000-01-01' on update current_timestamp;
        create table own (id int primary key, seen datetime(3) default now(3) on update current_timestamp(3));
        create table child (id int primary key, parent int, seen datetime on update current_timestamp,
                            foreign key (parent) references plain (id) on delete set null))");
    expected.insert({{"ods.own", "mirror"}, {"ods.child", "full"}});
  } else if (GetParam() == Engine::postgresql) {
    execute(
        R"(create function touch() returns trigger language plpgsql as 'begin NEW.seen := now(); return NEW; end';
        create trigger a before update on stamped for each row execute function touch();
        create trigger b before update of n on sometimes for each row execute function touch();
        create trigger c before update on keyless for each row execute function touch();
        create function undo() returns trigger language plpgsql as
          'begin NEW.seen := now(); if NEW.n = 0 then NEW.seen := OLD.seen; end if; return NEW; end';
        create trigger d before update on undone for each row execute function undo();
        create trigger e before update on fixed for each row execute function touch();
        alter table stamped alter seen set default now();
        create table parted (id int primary key) partition by range (id);
        create table part_1 partition of parted default)");
    expected.emplace("ods.parted", "full");
  } else {
    execute(
        R"(create trigger a after update on stamped begin update stamped set seen = datetime('now') where id = new.id; end;
        create trigger b after update on sometimes begin
          update sometimes set seen = current_timestamp where id = new.id and n > 0; end;
        create trigger d after update on undone begin update undone set seen = current_timestamp where id = new.id;
          update undone set seen = old.seen where id = new.id and n = 0; end;
        create trigger e after update on fixed begin update fixed set seen = current_timestamp where id = new.id; end;
        create trigger c after insert on plain begin update plain set seen = current_timestamp where id = new.id; end)");
  }
  const std::string group = "  ods: {kind: mirror, from: 'src.*', to: 'dw.${table}', cursor: ";
  site.define(group + "auto}\n");
  EXPECT_EQ(planned(site), expected);
  site.define(group + "N, key: id, exclude: [own, child, parted, undone, fixed]}\n");
  EXPECT_EQ(planned(site), (States{{"ods.stamped", "mirror"},
                                   {"ods.sometimes", "mirror"},
                                   {"ods.plain", "mirror"},
                                   {"ods.keyless", "mirror"}}));
}

INSTANTIATE_TEST_SUITE_P(Sources, Groups, each_source());

TEST(GroupOfMirrors, FollowsATableThatLosesAndRegainsItsKeyOrStamp) {
  const Site site(Engine::mysql, Engine::postgresql);
  site.source.execute(
      "create table t (id int primary key, n int, seen datetime(3) on update now(3));"
      "insert into t values (1, 0, '2016-01-01'), (2, 0, '2016-01-02')");
  site.define("  ods: {kind: mirror, cursor: auto, from: 'src.*', to: 'dw.${table}'}\n");
  int date = 20161110;
  for (const auto& [change, kind] : std::vector<std::pair<std::string, std::string>>{
           {"update t set n = 1, seen = seen", "mirror"},
           {"alter table t drop primary key; insert into t select * from t", "full"},
           {"delete from t; alter table t add primary key (id); insert into t values (1, 2, '2016-01-01'), "
            "(2, 2, '2016-01-02')",
            "mirror"},
           {"alter table t modify seen datetime(3); update t set n = 3", "full"},
           {"update t set n = 4; alter table t modify seen datetime(3) on update now(3)", "mirror"}}) {
    site.source.execute(change);
    site.says({"run", "--date", std::to_string(++date)});
    EXPECT_EQ(planned(site).at("ods.t"), kind) << change;
    const std::string rows = "select id, n from t order by id";
    EXPECT_EQ(site.warehouse.lines(rows), site.source.lines(rows)) << change;
  }
}

class Group : public ::testing::Test {
 protected:
  void SetUp() override {
    site.source.execute(
        "create table a (id int); create table b (id int); insert into a values (1); insert into b values "
        "(2)");
    site.define(full_group + report_after_group);
  }

  void take_source_away() const { std::filesystem::rename(site.source.endpoint().path, away); }
  void bring_source_back() const { std::filesystem::rename(away, site.source.endpoint().path); }
  void lose_state() const { std::filesystem::remove_all(site.project.folder().path() / "state"); }

  Site site{Engine::sqlite, Engine::sqlite};
  std::filesystem::path away = site.project.folder().path() / "away.db";
};

TEST_F(Group, LeavesAloneATableThatSomeoneElseHasFilled) {
  site.warehouse.execute("create table ods_b (id int); insert into ods_b values (99)");
  EXPECT_THAT(site.says({"run", "--date", day}, 1), HasSubstr("ods_b has rows but no receipt"));
  EXPECT_EQ(site.warehouse.value("select id from ods_b"), "99");
  site.says({"rerun", "--date", day, "--force", "ods.b"});
  EXPECT_EQ(site.warehouse.value("select id from ods_b"), "2");
}

TEST_F(Group, PicksUpNewTablesAndKeepsTheCopyOfAVanishedOne) {
  site.says({"run", "--date", day});
  site.source.execute("drop table b; create table c (id int)");
  const std::string gone =
      "src.b is no longer in the source, or may no longer be read; its copy dw.ods_b is kept";
  EXPECT_THAT(site.says({"run", "--date", next_day}), HasSubstr(gone));
  EXPECT_EQ(
      site.project.states(next_day),
      (States{{"ods.a", "succeeded"}, {"ods.b", "kept"}, {"ods.c", "succeeded"}, {"report", "succeeded"}}));
  EXPECT_EQ(site.warehouse.value("select id from ods_b"), "2");
  EXPECT_EQ(site.json({"status"}).at("notices").at(0).at("message"), gone);
  site.says({"verify", "--date", next_day});

  for (const std::string need : {"reads: dw.ods_b", "after: ods.b"}) {
    site.define(full_group + "  report: {kind: shell, command: 'true', " + need + "}\n");
    site.says({"run", "--date", "20161116"}, 1);
    EXPECT_EQ(site.project.states("20161116").at("report"), "waiting") << need;
  }
  site.define(full_group + "    exclude: src.B\n");
  EXPECT_EQ(site.json({"status"}).at("notices"), Json::array());
}

TEST_F(Group, AnIncrementLeavesNoGapWhileItsTableIsAway) {
  site.source.execute(
      "create table log_1 (at datetime); create table log_2 (at datetime);"
      "insert into log_1 values ('2016-11-14 10:00:00'), ('2016-11-15 10:00:00')");
  const std::string group =
      "  ods:\n    kind: incremental\n    cursor: at\n    from: src.log_*\n"
      "    to: dw.${table}\n    partition: ds=${bizdate}\n";
  site.define(group + report_after_group);
  site.says({"run", "--date", day});
  site.source.execute("alter table log_1 rename to away");
  site.says({"run", "--date", next_day}, 1);
  site.source.execute("alter table away rename to log_1; drop table log_2");
  site.says({"rerun", "--failed"});
  EXPECT_EQ(site.warehouse.lines("select ds from log_1 order by ds"), (Lines{day, next_day}));

  site.says({"run", "--date", "20161116"}, 1);
  site.define(group + "    exclude: log_2\n" + report_after_group);
  site.says({"run", "--date", "20161116"});
  EXPECT_EQ(site.project.states("20161116"), (States{{"ods.log_1", "succeeded"}, {"report", "succeeded"}}));
}

TEST_F(Group, KnownTablesFailWhileTheSourceIsDown) {
  site.says({"run", "--date", day});
  take_source_away();
  EXPECT_THAT(site.says({"run", "--date", next_day}, 1), HasSubstr("ods: its tables cannot be listed"));
  EXPECT_EQ(site.project.states(next_day),
            (States{{"ods.a", "failed"}, {"ods.b", "failed"}, {"report", "waiting"}}));
  EXPECT_THAT(site.says({"why", "--date", next_day, "report"}), HasSubstr("there is no file"));
  bring_source_back();
  site.says({"run", "--date", next_day});
  EXPECT_EQ(site.json({"status"}).at("notices"), Json::array());
}

TEST_F(Group, WithNoTableIsNeverASuccess) {
  site.define(full_group +
              "  named: {kind: shell, command: 'true', after: ods.a}\n  reader: {kind: shell, command: "
              "'true', reads: dw.ods_b}\n");
  take_source_away();
  for (const char* command : {"run", "plan", "verify"})
    EXPECT_THAT(site.says({command, "--date", day}, 1),
                HasSubstr("its tables cannot be listed: src: there is no file"))
        << command;
  EXPECT_EQ(site.project.states(day),
            (States{{"ods", "failed"}, {"named", "waiting"}, {"reader", "waiting"}}));
  bring_source_back();
  site.says({"run", "--date", day});
  site.source.execute("drop table a; drop table b");
  EXPECT_THAT(site.says({"run", "--date", next_day, "ods"}, 1), HasSubstr("no table matches src.*"));
}

TEST_F(Group, OutlivesItsState) {
  site.says({"run", "--date", day});
  lose_state();
  EXPECT_EQ(site.project.states(day),
            (States{{"ods.a", "succeeded"}, {"ods.b", "succeeded"}, {"report", "waiting"}}));
  site.project.folder().write("state/tables.json", "{\"groups\": [");
  site.says({"run", "--date", day});
  EXPECT_EQ(site.json({"history", "ods"}).at("runs").size(), 2);
}

TEST_F(Group, LeavesATableToItsOwnNodeUnlessThatTakesOnlyPart) {
  site.source.execute("create table c (id int); create table d (id int)");
  site.define(full_group +
              "  whole: {kind: full, from: src.a, to: dw.other}\n"
              "  part: {kind: full, from: src.b, to: dw.some, where: id = 1}\n"
              "  ods.c: {kind: mirror, key: id, from: src.c, to: dw.ods_c}\n"
              "  rival: {kind: sql, connection: dw, sql: insert overwrite table ods_d partition (p=1) select "
              "1 as one}\n");
  site.says({"run", "--date", day, "ods"}, 1);
  EXPECT_EQ(site.project.states(day), (States{{"ods.b", "succeeded"},
                                              {"ods.c", "succeeded"},
                                              {"ods.d", "failed"},
                                              {"whole", "waiting"},
                                              {"part", "waiting"},
                                              {"rival", "waiting"}}));
  EXPECT_EQ(site.reason("ods.d"), "src.d would go into dw.ods_d, which rival writes too");
}

TEST_F(Group, TakesAListOfNamesAndViews) {
  site.source.execute("create view v as select * from a");
  site.define("  ods: {kind: full, from: [src.A, src.v, src.typo], to: 'dw.${table}'}\n");
  site.says({"run", "--date", day}, 1);
  EXPECT_EQ(site.project.states(day),
            (States{{"ods.a", "succeeded"}, {"ods.v", "succeeded"}, {"ods.typo", "failed"}}));
}

TEST_F(Group, NeverCopiesItsOwnCopies) {
  site.define("  ods: {kind: full, from: 'src.*', to: 'src.ods_${table}'}\n");
  site.says({"run", "--date", day});
  EXPECT_EQ(planned(site), (States{{"ods.a", "full"}, {"ods.b", "full"}}));
}

TEST_F(Group, TheDaemonListsAtReloadButNeverRereadsTheFileByItself) {
  site.project.start_daemon();
  site.says({"run", "--date", day});
  site.says({"pause", "ods"});
  site.source.execute("create table c (id int)");
  EXPECT_EQ(site.json({"reload"}).at("nodes"), 4);
  EXPECT_EQ(site.json({"status"}).at("recurrences").at("ods.c"), "paused");
  site.source.execute("create table d (id int)");
  site.define(full_group + "    exclude: d\n");
  site.says({"run", "--date", day, "ods.d"});
}

TEST_F(Group, TheDaemonTriesAFailedListAgain) {
  take_source_away();
  site.project.start_daemon();
  site.says({"run", "--date", day}, 1);
  bring_source_back();
  EXPECT_TRUE(eventually([&] { return site.project.states(day).contains("ods.a"); }));
}

// The daemon may be slow to start, so it is tried until a table was made between its first list and that
// time.
TEST_F(Group, TheDaemonListsBeforeADateFallsDue) {
  using Clock = std::chrono::system_clock;
  for (std::chrono::seconds lead(2);; lead *= 2) {
    const auto due = Clock::now() + lead;
    const auto utc = [](Clock::time_point time) { return fmt::gmtime(Clock::to_time_t(time)); };
    const std::string date = fmt::format("{:%Y%m%d}", utc(due - std::chrono::hours(24)));
    const std::string timing = fmt::format("schedule: '{:%H:%M:%S}', start: {}}}\n", utc(due), date);
    site.define("  report: {kind: sql, connection: dw, sql: select * from ods_c, after: ods, " + timing +
                "  ods: {kind: full, from: 'src.*', to: 'dw.ods_${table}', " + timing);
    site.project.start_daemon({});
    ASSERT_TRUE(eventually([&] { return site.project.states(day).contains("ods.a"); }));
    site.source.execute("create table c (id int)");
    if (Clock::now() < std::chrono::floor<std::chrono::seconds>(due)) {
      EXPECT_TRUE(eventually([&] { return site.project.states(date).at("report") == "succeeded"; }));
      EXPECT_EQ(site.json({"history", "report"}).at("runs").size(), 1);
      return;
    }
    site.project.stop_daemon();
    site.source.execute("drop table c");
    lose_state();
  }
}

TEST_F(Group, MistakesAreRefusedAtLoad) {
  for (const auto& [keys, message] : std::map<std::string, std::string>{
           {"from: src.*, to: dw.t", "so to needs ${table}"},
           {"from: src.*.*, to: 'dw.${table}'", "so this needs ${schema}"},
           {"from: src.*, to: 'dw.${schema}_${table}'", "from names no schema"},
           {"from: [src.*, dw.*], to: 'dw.x_${table}'", "from one connection"},
           {"from: src.*, to: 'src.${table}'", "onto itself"},
           {"from: 'src.*_${bizdate}', to: 'dw.${table}'", "cannot depend on the date"},
           {"from: src.*, to: 'dw.${table}', exclude: public.a",
            "names a schema or connection that from does not"},
           {"from: src.*, to: 'dw.${table}', where: \"x = '${table}'\"", "unknown parameter ${table}"},
           {"from: src.*, to: 'dw.${table}', after: ods", "in a cycle"},
           {"from: src.a, to: dw.a, exclude: b", "exclude needs a pattern"}}) {
    site.define("  ods: {kind: full, " + keys + "}\n");
    EXPECT_THAT(site.says({"check"}, 2), HasSubstr(message)) << keys;
  }
}

TEST(GroupOfSchemas, NamesEachAndLetsNoTwoTablesShareATarget) {
  const Site site(Engine::postgresql, Engine::sqlite);
  site.source.execute(
      R"(create schema "s.1"; create table "s.1".t (id int); create table t (id int); create table "T" (id int))");
  const std::string group = "  ods:\n    kind: full\n    from: src.*.*\n    to: dw.${schema}_${table}\n";
  site.define(group);
  site.says({"run", "--date", day}, 1);
  EXPECT_EQ(site.project.states(day),
            (States{{"ods.s%2E1.t", "succeeded"}, {"ods.public.t", "failed"}, {"ods.public.T", "failed"}}));
  site.define(group + "    exclude: public.\"T\"\n");
  site.says({"run", "--date", day});
  EXPECT_EQ(site.project.states(day), (States{{"ods.s%2E1.t", "succeeded"}, {"ods.public.t", "succeeded"}}));
}

}  // namespace
}  // namespace daysync::testing
