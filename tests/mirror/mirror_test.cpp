#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "nightly.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;

class Mirroring : public OnRoute {
 protected:
  void start(const std::string& settings = "cursor: at") {
    source.execute("create table t (id integer primary key, name varchar(20), at " + datetime() +
                   ");"
                   "insert into t values (1, 'a', '2016-11-01 10:00:00'), (2, 'b', '2016-11-02 10:00:00'),"
                   "(3, 'c', '2016-11-03 10:00:00'), (4, 'd', '2016-11-14 23:00:00')");
    configure("m: {kind: mirror, from: src.t, to: dw.t, " + settings + "}");
    ASSERT_EQ(mirror(14), "+4 ~0 -0");
  }
  void expect_equal(const std::string& columns = "id, name, at") const {
    const std::string select = "select " + columns + " from t order by id";
    EXPECT_EQ(warehouse.lines(select), source.lines(select));
  }
};

INSTANTIATE_TEST_SUITE_P(, Mirroring, ::testing::ValuesIn(all_routes()), ::testing::PrintToStringParamName());

TEST_P(Mirroring, FindsDeletesLateCommitsAndRowsWithNoCursor) {
  start();
  source.execute(
      "delete from t where id = 1; update t set name = null, at = '2016-10-01 00:00:00' where id = 2;"
      "insert into t values (5, 'late', '2016-01-01 00:00:00'), (6, 'none', null)");
  EXPECT_EQ(mirror(15), "+2 ~1 -1");
  EXPECT_TRUE(logged("fetched 4 of 5 rows by key"));
  expect_equal();
  EXPECT_EQ(mirror(15), "+0 ~0 -0");
  source.execute("update t set name = 'still none' where id = 6");
  EXPECT_EQ(mirror(16), "+0 ~1 -0");
  expect_equal();
  source.execute("delete from t");
  EXPECT_EQ(mirror(17), "+0 ~0 -5");
  expect_equal();
}

TEST_P(Mirroring, SeesASecondChangeInTheLastTickAndOnlyForceSeesAnOlderOne) {
  start();
  source.execute("update t set name = 'again' where id in (1, 4)");
  EXPECT_EQ(mirror(15), "+0 ~1 -0");
  EXPECT_THAT(warehouse.lines("select name from t order by id"), ElementsAre("a", "b", "c", "again"));
  EXPECT_EQ(mirror(15, true), "+0 ~1 -0");
  expect_equal();
}

TEST_P(Mirroring, ADateCursorInTheFutureHidesNoChangeOfTheDayItWasRead) {
  source.execute(
      "create table t (id integer primary key, name text, at date);"
      "insert into t values (1, 'a', '2016-11-15'), (2, 'b', '2099-01-01'), (3, 'c', '2016-11-14')");
  configure("m: {kind: mirror, from: src.t, to: dw.t, cursor: at}");
  EXPECT_EQ(mirror(14), "+3 ~0 -0");
  source.execute("update t set name = 'new'");
  EXPECT_EQ(mirror(15), "+0 ~3 -0");
}

TEST_P(Mirroring, EndsEqualAfterEachKindOfDrift) {
  start();
  source.execute("alter table t add score integer; update t set score = 7 where id = 1");
  EXPECT_EQ(mirror(15), "+0 ~1 -0");
  expect_equal("id, name, score");
  source.execute("alter table t drop column name");
  EXPECT_EQ(mirror(16), "+0 ~4 -0");
  EXPECT_EQ(warehouse.value("select count(name) from t"), "0");
  source.execute("alter table t add name varchar(20); update t set name = 'back' where id = 2");
  EXPECT_EQ(mirror(17), "+0 ~4 -0");
  expect_equal("id, name, score");
  configure(
      "m: {kind: mirror, from: src.t, to: dw.t, cursor: at, columns: [id, at, score, name: upper(name)]}");
  EXPECT_EQ(mirror(18), "+0 ~1 -0");
  EXPECT_EQ(warehouse.value("select name from t where id = 2"), "BACK");
}

TEST_P(Mirroring, BuildsEachSnapshotFromThePreviousAndKeepsOlderOnes) {
  start("cursor: at, partition: 'ds=${bizdate}'");
  source.execute(
      "delete from t where id < 3; update t set name = 'x', at = '2016-11-15 01:00:00' where id = 3");
  EXPECT_EQ(mirror(16), "+0 ~1 -2");
  EXPECT_TRUE(logged("by key"));
  EXPECT_EQ(run("m", 14).kind, Outcome::Kind::kept);
  source.execute("insert into t values (9, 'z', null)");
  EXPECT_EQ(mirror(16), "+1 ~0 -0");
  EXPECT_THAT(warehouse.lines("select ds, name from t order by ds, id"),
              ElementsAre("20161114|a", "20161114|b", "20161114|c", "20161114|d", "20161116|x", "20161116|d",
                          "20161116|z"));
}

TEST_P(Mirroring, ARepairComparesWholeRowsUnlessALaterDateCameFirst) {
  for (const std::string partition : {"", ", partition: 'ds=${bizdate}'"}) {
    start("cursor: at" + partition);
    warehouse.execute("update t set name = 'spoilt' where id = 1");
    EXPECT_EQ(repair(14).receipts.at(0).counts.at("updated"), 1);
    expect_equal();
    EXPECT_EQ(mirror(15), "+0 ~0 -0");
    warehouse.execute("delete from t where id = 1");
    const Outcome late = repair(14);
    EXPECT_EQ(late.kind, Outcome::Kind::kept);
    EXPECT_EQ(late.reason, "20161114 is no longer the newest date of " +
                               std::string(warehouse.engine() == Engine::sqlite ? "t" : "public.t"));
    EXPECT_EQ(warehouse.value("select count(*) from t where id = 1"), "0");
    source.execute("drop table t");
    warehouse.execute("drop table t");
  }
}

TEST_P(Mirroring, ReadsOneSnapshot) {
  start();
  source.execute("update t set name = 'seen', at = '2016-11-15 01:00:00' where id = 1");
  on_log = [&](std::string_view line) {
    if (line.contains(" IN (") && line.starts_with("SELECT *")) source.execute("delete from t");
  };
  EXPECT_EQ(mirror(15), "+0 ~1 -0");
  EXPECT_EQ(source.value("select count(*) from t"), "0");
  EXPECT_THAT(warehouse.lines("select name from t order by id"), ElementsAre("seen", "b", "c", "d"));
}

TEST_P(Mirroring, MendsRowsThatSomeoneTookOutOfOrPutIntoTheTarget) {
  start();
  warehouse.execute(
      "delete from t where id = 1; insert into t select * from t where id = 2;"
      "insert into t (id, name) values (null, 'stray')");
  EXPECT_EQ(mirror(15), "+1 ~1 -2");
  expect_equal();
}

TEST_P(Mirroring, RefusesAMissingNullOrRepeatedKeyAndChangesNothing) {
  source.execute(
      "create table t (id integer, name text, at date); insert into t values (1, 'a', '2016-11-01')");
  configure("m: {kind: mirror, from: src.t, to: dw.t}");
  EXPECT_EQ(mirror(14), "a mirror needs a key, and src.t has no primary key");
  for (const char* settings : {"to: dw.t", "to: dw.u, cursor: at"}) {
    configure(fmt::format("m: {{kind: mirror, from: src.t, key: id, {}}}", settings));
    for (const char* counts : {"+1 ~0 -0", "+0 ~0 -0"}) {
      source.execute("insert into t values (1, 'b', '2016-11-01')");
      EXPECT_EQ(mirror(14), "src.t has a repeated key: id=1");
      source.execute("update t set id = null where name = 'b'");
      EXPECT_EQ(mirror(14), "src.t has a NULL key: id=NULL");
      source.execute("delete from t where name = 'b'");
      EXPECT_EQ(mirror(14), counts);
    }
  }
}

TEST_P(Mirroring, FollowsRandomDaysByKeyByScanAndByWholeRows) {
  source.execute("create table t (id integer, part varchar(5), name varchar(20), at " + datetime() +
                 ", primary key (id, part))");
  std::mt19937 random(14);
  std::map<int, std::string> model;
  int day = 10;
  for (const auto& [changes, settings, method] :
       std::vector<std::tuple<int, std::string, std::string>>{{9000, ", cursor: at", ""},
                                                              {800, ", cursor: at", "by key"},
                                                              {3000, ", cursor: at", "scanning"},
                                                              {50, "", "whole rows"}}) {
    configure("m: {kind: mirror, from: src.t, to: dw.t" + settings + "}");
    const auto before = model;
    std::string ids = "-1";
    std::map<int, std::string> written;
    for (int i = 0; i < changes; ++i) {
      const int id = static_cast<int>(random() % 12'000);
      ids += fmt::format(",{}", id);
      model.erase(id);
      written.erase(id);
      if (random() % 8 == 0) continue;
      model[id] = written[id] = fmt::format("({}, 'p{}', 'n{}', '2016-11-{} 10:{:02}:{:02}')", id, id % 7,
                                            random(), day, random() % 60, random() % 60);
    }
    std::string values;
    for (const auto& [id, row] : written) values += (values.empty() ? "" : ",") + row;
    source.execute(fmt::format("delete from t where id in ({}); insert into t values {}", ids, values));
    const auto inserted =
        std::ranges::count_if(model, [&](const auto& row) { return !before.contains(row.first); });
    const auto deleted = std::ssize(before) + inserted - std::ssize(model);
    EXPECT_EQ(mirror(day++), fmt::format("+{} ~{} -{}", inserted, std::ssize(written) - inserted, deleted));
    EXPECT_TRUE(logged(method)) << method;
    expect_equal("id, part, name, at");
  }
}

struct KeyCase {
  Engine engine;
  const char* type;
  const char* first;
  const char* second;
  bool by_key = true;
};

class MirrorKeys : public ::testing::TestWithParam<Engine> {};
INSTANTIATE_TEST_SUITE_P(, MirrorKeys, ::testing::Values(Engine::postgresql, Engine::sqlite),
                         ::testing::PrintToStringParamName());

// The two keys of a case may be equal to the source, as under a collation.
TEST_P(MirrorKeys, OfAnyTypeFetchExactlyTheRowThatChanged) {
  const std::vector<KeyCase> cases{
      {Engine::mysql, "varchar(20) collate utf8mb4_general_ci", "'É''s\\\\ ?'", "'e''S\\\\ ? '"},
      {Engine::mysql, "varchar(20) charset gbk", "'韩'", "'梅'"},
      {Engine::mysql, "varbinary(4)", "x'00ff27'", "x''"},
      {Engine::mysql, "bigint unsigned", "18446744073709551615", "18446744073709551614"},
      {Engine::mysql, "decimal(40,10)", "123456789012345678901234.5", "123456789012345678901234.6"},
      {Engine::mysql, "timestamp(6) null", "'2016-11-14 10:00:00.5'", "'2016-11-14 18:00:00.5'"},
      {Engine::mysql, "time", "'-838:59:59'", "'01:00:00'"},
      {Engine::mysql, "float", "0.1", "0.2"},
      {Engine::postgresql, "uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
       "'b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
      {Engine::postgresql, "bytea", "'\\x00ff5c'", "''"},
      {Engine::postgresql, "timestamptz", "'0044-03-15 10:00+00 BC'", "'infinity'"},
      {Engine::postgresql, "numeric", "1.50", "'NaN'"},
      {Engine::postgresql, "char(5)", "'a\\'", "'A'"},
      {Engine::postgresql, "json", "'[1]'", "'[ 1]'", false},
      {Engine::sqlite, "text collate nocase", "'a'", "'A'"},
      {Engine::sqlite, "blob", "x'00'", "x'0000'"},
      {Engine::sqlite, "decimal(10,2)", "1.5", "2"},
      {Engine::sqlite, "datetime", "'2016-11-14T10:00'", "'2016-11-14 11:00:00'", false}};
  for (const auto& [engine, type, first, second, by_key] : cases) {
    SCOPED_TRACE(type);
    Nightly night(engine, GetParam());
    night.source.execute(fmt::format(
        "create table t (k {}, n integer, v integer); insert into t values ({}, 1, 1), ({}, 2, 0)", type,
        first, second));
    night.configure("m: {kind: mirror, from: src.t, to: dw.t, key: k, cursor: v}", "Asia/Shanghai");
    EXPECT_EQ(night.mirror(14), "+2 ~0 -0");
    night.source.execute("update t set n = 10, v = 2 where n = 1");
    EXPECT_EQ(night.mirror(15), "+0 ~1 -0");
    EXPECT_EQ(night.logged("fetched 1 of 2 rows by key"), by_key);
    EXPECT_THAT(night.warehouse.lines("select n from t order by n"), ElementsAre("2", "10"));
    night.source.execute("delete from t where n = 10");
    EXPECT_EQ(night.mirror(16), "+0 ~0 -1");
    EXPECT_THAT(night.warehouse.lines("select n from t"), ElementsAre("2"));
  }
}

TEST_P(MirrorKeys, ThatTheWarehouseFindsEqualAreDeletedOneByOne) {
  for (const auto& [engine, type, first, second, by_key] :
       std::vector<KeyCase>{{Engine::postgresql, "float8", "'0'", "'-0'"},
                            {Engine::postgresql, "bpchar", "'a'", "'a '"},
                            {Engine::sqlite, "", "1", GetParam() == Engine::sqlite ? "1.0" : "1.5"}}) {
    SCOPED_TRACE(type);
    Nightly night(engine, GetParam());
    night.source.execute(fmt::format(
        "create table t (k {}, n integer); insert into t values ({}, 1), ({}, 2)", type, first, second));
    night.configure("m: {kind: mirror, from: src.t, to: dw.t, key: k}");
    EXPECT_EQ(night.mirror(14), "+2 ~0 -0");
    night.source.execute("delete from t where n = 1");
    EXPECT_EQ(night.mirror(15), "+0 ~0 -1");
    EXPECT_THAT(night.warehouse.lines("select n from t"), ElementsAre("2"));
  }
}

TEST_P(MirrorKeys, ThatATriggerKeepsFailTheRunAndTheRepair) {
  Nightly night(Engine::sqlite, GetParam());
  night.source.execute(
      "create table t (id integer primary key, n integer); insert into t values (1, 1), (2, 2)");
  night.configure("m: {kind: mirror, from: src.t, to: dw.t}");
  EXPECT_EQ(night.mirror(14), "+2 ~0 -0");
  night.warehouse.execute(
      GetParam() == Engine::sqlite
          ? "create trigger keep before delete on t begin select raise(ignore); end"
          : "create function keep() returns trigger language plpgsql as 'begin return null; end';"
            "create trigger keep before delete on t for each row execute function keep()");
  night.source.execute("update t set n = 10 where id = 1");
  EXPECT_THAT(night.mirror(15), ::testing::EndsWith("t would be 3, but that of src.t is 2"));
  EXPECT_EQ(night.repair(14).kind, Outcome::Kind::failed);
  EXPECT_THAT(night.warehouse.lines("select id, n from t order by id"), ElementsAre("1|1", "2|2"));
}

TEST(Mirror, UpdatesRowsThatAForeignKeyPointsAt) {
  Nightly night(Engine::sqlite, Engine::postgresql);
  night.source.execute(
      "create table t (id integer primary key, name text, boss integer);"
      "insert into t values (1, 'a', null), (2, 'b', 1), (3, 'c', 2)");
  night.warehouse.execute(
      "create table t (id int primary key, name text unique, boss int references t);"
      "create table desk (owner int references t)");
  night.configure("m: {kind: mirror, from: src.t, to: dw.t}");
  EXPECT_EQ(night.mirror(14), "+3 ~0 -0");
  night.warehouse.execute("insert into desk values (1)");
  night.source.execute("update t set name = iif(id = 1, 'b', 'a'); delete from t where id = 3");
  EXPECT_EQ(night.mirror(15), "+0 ~2 -1");
  night.source.execute("delete from t where id = 1; update t set boss = null");
  EXPECT_THAT(night.mirror(16), ::testing::HasSubstr("is still referenced from table \"desk\""));
  EXPECT_THAT(night.warehouse.lines("select * from t order by id"), ElementsAre("1|b|NULL", "2|a|1"));
}

TEST(Mirror, TakesShardsWhoseCursorIsInTheirKey) {
  Nightly night(Engine::mysql, Engine::sqlite);
  night.source.execute(
      "create table t0 (id int primary key, name text); create table t1 like t0;"
      "insert into t0 values (1, 'a'), (2, 'b'); insert into t1 values (3, 'c')");
  night.configure("m: {kind: mirror, from: [src.t0, src.t1], to: dw.t, cursor: id}");
  EXPECT_EQ(night.mirror(14), "+3 ~0 -0");
  night.source.execute("delete from t0 where id = 1; insert into t1 values (4, 'd')");
  EXPECT_EQ(night.mirror(15), "+1 ~0 -1");
  EXPECT_THAT(night.warehouse.lines("select id, name from t order by id"), ElementsAre("2|b", "3|c", "4|d"));
}

TEST(Mirror, ComparesAndFetchesInTheTypesOfATableThatTheUserMade) {
  Nightly night(Engine::mysql, Engine::postgresql);
  night.source.execute(
      "create table t (id int, day datetime, price double, at datetime, primary key (id, day));"
      "insert into t values (1, '2016-11-01', 1.5, '2016-11-01'), (2, '2016-11-01', 2, '2016-11-02')");
  night.warehouse.execute(
      "create table t (id numeric(9,2), day timestamptz, price numeric(5,2), at date, note text default "
      "'own');"
      "insert into t (id) values (9)");
  night.configure("m: {kind: mirror, from: src.t, to: dw.t, cursor: at}", "Asia/Shanghai");
  EXPECT_EQ(night.run("m", 14).kind, Outcome::Kind::succeeded);
  night.source.execute("update t set price = 3.25, at = '2016-11-15' where id = 1");
  EXPECT_EQ(night.mirror(15), "+0 ~1 -0");
  EXPECT_TRUE(night.logged("by key"));
  EXPECT_THAT(night.warehouse.lines("select id, day, price, note from t order by id"),
              ElementsAre("1.00|2016-10-31 16:00:00+00|3.25|own", "2.00|2016-10-31 16:00:00+00|2.00|own"));
}

TEST(Mirror, WidensItsKeyWithoutRewritingRows) {
  Nightly night(Engine::mysql, Engine::postgresql);
  night.source.execute("create table t (id int primary key, n float); insert into t values (1, 0.1), (2, 2)");
  night.configure("m: {kind: mirror, from: src.t, to: dw.t}");
  EXPECT_EQ(night.mirror(14), "+2 ~0 -0");
  night.source.execute(
      "alter table t modify id bigint unsigned, modify n double; update t set id = 18446744073709551615 "
      "where id = 2");
  EXPECT_EQ(night.mirror(15), "+1 ~0 -1");
  EXPECT_THAT(night.warehouse.lines("select id, n from t order by id"),
              ElementsAre("1|0.10000000149011612", "18446744073709551615|2"));
}

TEST(Mirror, StartsAgainIfThePreviousSnapshotIsReplacedUnderIt) {
  Nightly night(Engine::postgresql, Engine::postgresql);
  night.source.execute("create table t (id int primary key); insert into t values (1), (2)");
  night.configure("m: {kind: mirror, from: src.t, to: dw.t, partition: 'ds=${bizdate}'}");
  EXPECT_EQ(night.mirror(14), "+2 ~0 -0");
  bool replaced = false;
  night.on_log = [&](std::string_view line) {
    if (!line.starts_with("CREATE") || std::exchange(replaced, true)) return;
    night.source.execute("delete from t where id = 1");
    EXPECT_EQ(night.mirror(14), "+0 ~0 -1");
  };
  EXPECT_EQ(night.mirror(15), "+1 ~0 -0");
  EXPECT_THAT(night.warehouse.lines("select ds, id from t order by 1, 2"),
              ElementsAre("20161114|2", "20161115|1", "20161115|2"));
}

}  // namespace
}  // namespace daysync::testing
