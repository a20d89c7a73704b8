#include <fmt/format.h>

#include <atomic>
#include <future>
#include <latch>
#include <set>

#include "tests/postgres/fixture.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

using PostgresPublish = PostgresTest;

const Slice whole_table{{"public", "t"}};

bool swapped(const std::string& log) {
  return log.contains("FREEZE") && log.contains("ATTACH") && !log.contains("DELETE");
}

TEST_F(PostgresPublish, NestedPartitionsAreNativeAndSwappedOneByOne) {
  const auto slice = [](const char* day, const char* region) {
    return Slice{{"new schema", "t"}, {{"ds", day}, {"region", region}}};
  };
  load(slice("1", "eu"), "select 1 as id");
  load(slice("1", "it's, \\us"), "select 2 as id");
  load(slice("2", "eu"), "select 3 as id");
  EXPECT_TRUE(swapped(load(slice("1", "it's, \\us"), "select 4 as id")));
  EXPECT_THAT(db.lines("table \"new schema\".t order by id"),
              ElementsAre("1|1|eu", "3|2|eu", "4|1|it's, \\us"));
  warehouse()->drop(slice("2", "eu"), {});
  EXPECT_EQ(value("select count(*) from pg_partition_tree('\"new schema\".t')"), "4");
  EXPECT_THAT(staging_tables(), IsEmpty());
}

TEST_F(PostgresPublish, AWholeTableIsSwappedAndKeepsItsViewsGrantsAndIndexes) {
  db.execute("alter default privileges grant select on tables to pg_monitor");
  load(whole_table, "select 1 as id, 'a' as v");
  db.execute(R"sql(create view seen as select v from t; grant select on t to public;
                create index " ON ONLY t" on t (lower(v)) where id > 0; alter table t add check (id > 0),
                add column made text not null default 'here', add column twice text generated always as (v || v) stored)sql");
  const std::string log = load(whole_table, "select 2 as id, 'b' as v");
  EXPECT_TRUE(swapped(log)) << log;
  EXPECT_LT(log.find("CREATE INDEX"), log.find("DROP TABLE"));
  EXPECT_TRUE(swapped(load(whole_table, "select 5000000000 as id, 'c' as v")));
  EXPECT_EQ(value("table seen"), "c");
  EXPECT_THAT(db.lines("table t"), ElementsAre("5000000000|c|here|cc"));
  EXPECT_EQ(value("select has_table_privilege('public', 't', 'select')"), "t");
  EXPECT_EQ(value("select count(*) from pg_indexes where tablename like '_daysync_part%'"), "1");
}

TEST_F(PostgresPublish, ATableThatWillBePatchedIsPlainAndIndexed) {
  const auto into = warehouse();
  DraftPlan plan = plan_for(*into, whole_table, "select 1 as id");
  plan.patched_later = true;
  plan.key = {"id"};
  draft_of(*into, plan, "select 1 as id")->publish({});
  plan.change = {};
  plan.base = Partition();
  draft_of(*into, plan, "select 2 as id")->publish({});
  EXPECT_THAT(db.lines("table t"), ElementsAre("1", "2"));
  EXPECT_EQ(value("select relkind from pg_class where relname = 't'"), "r");
  EXPECT_EQ(value("select count(*) from pg_indexes where tablename = 't'"), "1");
}

TEST_F(PostgresPublish, AUsersPartitionIsFoundByItsBoundsAndKeepsItsName) {
  db.execute(R"(create table t (ds date, id int, primary key (id, ds)) partition by list (ds);
                create table mine partition of t for values in ('2016-11-14'); insert into t values ('2016-11-14', 1))");
  EXPECT_TRUE(swapped(load(day_of("t", "20161114"), "select 2 as id")));
  EXPECT_TRUE(swapped(load(day_of("t", "20161115"), "select 3 as id")));
  EXPECT_THAT(db.lines("table mine"), ElementsAre("2016-11-14|2"));
  EXPECT_THAT(db.lines("select id from t order by 1"), ElementsAre("2", "3"));
}

TEST_F(PostgresPublish, APartitionThatHasThingsOfItsOwnKeepsThem) {
  db.execute(R"(create table t (id int, ds text) partition by list (ds);
      create function nothing() returns trigger language plpgsql as 'begin return new; end')");
  int day = 0;
  for (const char* attachment :
       {"create view v{0} as table t{0}", "grant select on t{0} to public", "create index on t{0} (id)",
        "alter table t{0} add check (id > 0)",
        "create publication p{0} for table t{0}; alter table t{0} replica identity full",
        "create trigger g before insert on t{0} for each row execute function nothing()"}) {
    const std::string name = std::to_string(++day);
    db.execute(fmt::format(
                   "create table t{0} partition of t for values in ('{0}'); insert into t values (1, '{0}');",
                   name) +
               fmt::format(fmt::runtime(attachment), name));
    const std::string state = fmt::format("select tableoid, id from t where ds = '{}'", name);
    const std::string oid = db.query(state).at(0).at(0).value();
    load(day_of("t", name), "select 2 as id");
    EXPECT_THAT(db.lines(state), ElementsAre(oid + "|2")) << attachment;
  }
  EXPECT_THAT(staging_tables(), IsEmpty());
}

TEST_F(PostgresPublish, AnyOtherLayoutHasJustTheRowsWithThatValueReplaced) {
  for (const char* layout :
       {"", "partition by range (ds); create table a partition of t for values from (0) to (9)",
        "partition by hash (ds); create table a partition of t for values with (modulus 1, remainder 0)",
        "partition by list (ds); create table a partition of t for values in (1, 2)",
        "partition by list (ds); create table a partition of t default"}) {
    db.execute(fmt::format(
        "drop table if exists t; create table t (id int, ds int) {}; insert into t values (1, 1), (2, 2)",
        layout));
    load(day_of("t", "1"), "select 3 as id");
    EXPECT_THAT(db.lines("table t order by ds"), ElementsAre("3|1", "2|2")) << layout;
    warehouse()->drop(day_of("t", "1"), {});
    EXPECT_THAT(db.lines("table t"), ElementsAre("2|2")) << layout;
  }
}

TEST_F(PostgresPublish, TriggersOfTheParentFireForANewPartition) {
  db.execute(R"(create table t (id int, ds text) partition by list (ds); create table audit (id int);
      create function note() returns trigger language plpgsql as 'begin insert into audit values (new.id); return new; end';
      create trigger g after insert on t for each row execute function note())");
  load(day_of("t", "1"), "select 7 as id");
  EXPECT_THAT(db.lines("select * from t, audit"), ElementsAre("7|1|7"));
}

TEST_F(PostgresPublish, SomeoneWhoIsNotTheOwnerNeedsOnlyToWriteRows) {
  load(day_of("t", "1"), "select 1 as id");
  url_options["options"] = "-c role=pg_monitor";
  db.execute("grant select, insert, delete on t, _daysync_receipts to pg_monitor");
  EXPECT_THAT(load(day_of("t", "1"), "select 2 as id"), HasSubstr("DELETE"));
  EXPECT_THAT(db.lines("table t"), ElementsAre("2|1"));
}

TEST_F(PostgresPublish, RowsThatPointAtTheTableAreNeverTouched) {
  db.execute(R"(create table t (id int primary key); insert into t values (1), (2);
                create table c (id int constraint k references t); insert into c values (1))");
  load(whole_table, "select * from (values (1), (3)) as v (id)");
  EXPECT_THAT(failure_of([&] { load(whole_table, "select 3 as id"); }),
              HasSubstr("violates foreign key constraint \"k\""));
  db.execute(
      "alter table c drop constraint k, add constraint k foreign key (id) references t on delete cascade");
  EXPECT_EQ(failure_of([&] { load(whole_table, "select 1 as id"); }),
            "schema: pg: replacing rows of public.t would change c, through its foreign key k");
  EXPECT_THAT(db.lines("table t"), ElementsAre("1", "3"));
  EXPECT_THAT(db.lines("table c"), ElementsAre("1"));
}

TEST_F(PostgresPublish, AChangeToTheTableLocksNobodyOutDuringTheLoad) {
  db.execute("create table t as select 1 as id");
  const auto into = warehouse();
  const std::string select = "select 5000000000 as id, 'new' as v";
  const auto draft = draft_of(*into, plan_for(*into, whole_table, select), select);
  EXPECT_THAT(db.lines("set lock_timeout = 1; table t"), ElementsAre("1"));
  draft->publish({});
  EXPECT_THAT(db.lines("table t"), ElementsAre("5000000000|new"));
}

TEST_F(PostgresPublish, AnEarlierSnapshotNeverSeesEmptyPartitions) {
  for (const char* day : {"1", "2"}) load(day_of("t", day), "select 1 as id");
  db.execute("create table plain as select 1 as id");
  const auto count_after = [&](const std::string& table, const std::function<void()>& publish) {
    const auto reader = client();
    reader->run("begin isolation level repeatable read");
    reader->run("select 1");
    publish();
    return reader->run("select count(id) from " + table).text();
  };
  EXPECT_EQ(count_after("t", [&] { load(day_of("t", "1"), "select 2 as id"); }), "2");
  EXPECT_EQ(count_after("t", [&] { load(day_of("t", "1"), "select 5000000000 as id"); }), "2");
  EXPECT_EQ(count_after("plain", [&] { load({{"public", "plain"}}, "select 5000000000 as id"); }), "1");
  EXPECT_EQ(count_after("t",
                        [&] {
                          const auto into = warehouse();
                          DraftPlan plan = plan_for(*into, day_of("t", "2"), "select 1 as id");
                          plan.key = {"id"};
                          const auto draft = into->draft(plan);
                          draft->fold(day_of("t", "1"), {.columns = {"id"}});
                          draft->publish({});
                        }),
            "2");
  EXPECT_THAT(db.lines("table t order by ds"), ElementsAre("5000000000|1", "5000000000|2"));
}

TEST_F(PostgresPublish, ReadersOfEveryKindSeeWholeVersionsDuringSwaps) {
  const auto version = [](int number) {
    return fmt::format("select {} as v from generate_series(1, 100)", number);
  };
  for (const Slice& slice : {day_of("parts", "1"), Slice{{"public", "whole"}}}) {
    load(slice, version(0));
    const std::string select = "select count(*) || ' of ' || count(distinct v) from " + slice.table.name;
    std::atomic<bool> done = false;
    const auto read = [&](const std::string& begin, const std::string& statement) {
      const auto reader = client();
      reader->run("prepare counts as " + select);
      std::set<std::string> seen;
      while (seen.empty() || !done) {
        reader->run(begin);
        seen.insert(reader->run(statement).text());
        reader->run("commit");
      }
      return seen;
    };
    std::array readers{std::async(std::launch::async, read, "begin", select),
                       std::async(std::launch::async, read, "begin", "execute counts"),
                       std::async(std::launch::async, read, "begin isolation level repeatable read", select)};
    EXPECT_EQ(failure_of([&] {
                for (int number = 1; number <= 8; ++number)
                  EXPECT_TRUE(swapped(load(slice, version(number))));
              }),
              "no error");
    done = true;
    for (auto& seen : readers) EXPECT_THAT(seen.get(), ElementsAre("100 of 1"));
  }
}

TEST_F(PostgresPublish, ASwapWaitsForAReaderWithoutHoldingUpOthers) {
  load(day_of("t", "1"), "select 1 as id");
  const auto reader = client();
  reader->run("begin");
  reader->run("table t");
  url_options["lock_wait"] = "1";
  EXPECT_EQ(failure_of([&] { load(day_of("t", "1"), "select 2 as id"); }),
            "unavailable: pg: other sessions kept public.t locked for 1 s, so nothing was published");
  EXPECT_THAT(staging_tables(), IsEmpty());
  load(day_of("t", "2"), "select 3 as id");  // a new partition needs no wait

  url_options.clear();
  auto swap = std::async(std::launch::async, [&] { load(day_of("t", "1"), "select 4 as id"); });
  await_session("wait_event_type = 'Lock'");
  EXPECT_THAT(db.lines("table t order by ds"), ElementsAre("1|1", "3|2"));
  reader->run("commit");
  swap.get();
  EXPECT_THAT(db.lines("table t order by ds"), ElementsAre("4|1", "3|2"));
}

TEST_F(PostgresPublish, StagingIsSweptOnlyOnceItsSessionIsDead) {
  load(day_of("t", "1"), "select 1 as id");
  const auto reader = client();
  reader->run("begin");
  reader->run("table t");
  auto swap = std::async(std::launch::async,
                         [&] { return failure_of([&] { load(day_of("t", "1"), "select 2 as id"); }); });
  await_session("wait_event_type = 'Lock'");
  const Slice other{{"public", "other"}};
  warehouse()->lock({&other, 1});
  EXPECT_EQ(staging_tables().size(), 1);

  db.execute(R"(select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'
                and database = (select oid from pg_database where datname = current_database()))");
  EXPECT_THAT(swap.get(), ::testing::StartsWith("unavailable: pg: "));
  EXPECT_EQ(staging_tables().size(), 1);
  const Slice same = day_of("t", "1");
  warehouse()->lock({&same, 1});
  EXPECT_TRUE(eventually([&] {
    warehouse()->lock({&other, 1});
    return staging_tables().empty();
  }));
  EXPECT_THAT(db.lines("table t"), ElementsAre("1|1"));
}

TEST_F(PostgresPublish, WorkersCanAllCreateTheSchemaTableAndLedgerAtOnce) {
  constexpr int workers = 4;
  std::latch planned(workers);
  std::vector<std::future<void>> runs;
  runs.reserve(workers);
  for (int day = 0; day < workers; ++day) {
    runs.push_back(std::async(std::launch::async, [&, day] {
      const auto into = warehouse();
      const DraftPlan plan = plan_for(*into, {{"ods", "t"}, {{"ds", std::to_string(day)}}}, "select 1 as id");
      planned.arrive_and_wait();
      draft_of(*into, plan, "select 1 as id")->publish({});
    }));
  }
  for (auto& run : runs) run.get();
  EXPECT_THAT(db.lines("table ods.t order by ds"), ElementsAre("1|0", "1|1", "1|2", "1|3"));
  EXPECT_EQ(warehouse()->ledger().after(0, 10).size(), workers);
}

TEST_F(PostgresPublish, ADraftAdaptsToWhatAnotherDateDidMeanwhile) {
  load(day_of("t", "1"), "select 1 as id");
  const auto into = warehouse();
  const std::string select = "select 2 as id, 'mine' as a";
  auto draft = draft_of(*into, plan_for(*into, day_of("t", "1"), select), select);
  load(day_of("t", "2"), "select 5000000000 as id, 'theirs' as b");
  draft->publish({});
  EXPECT_THAT(db.lines("select id, a, b from t order by ds"),
              ElementsAre("2|mine|NULL", "5000000000|NULL|theirs"));

  draft = draft_of(*into, plan_for(*into, day_of("t", "1"), "select 'x' as c"), "select 'x' as c");
  load(day_of("t", "2"), "select 1 as c");
  EXPECT_EQ(failure_of([&] { draft->publish({}); }),
            "unavailable: pg: another session changed or dropped public.t during the run");
  EXPECT_THAT(staging_tables(), IsEmpty());
}

TEST_F(PostgresPublish, ATypeChangedUnderADraftNeverGarblesAValue) {
  db.execute("create table t (id bigint)");
  const auto into = warehouse();
  const auto draft = into->draft(plan_for(*into, whole_table, "select 1::bigint as id"));
  db.execute("alter table t alter id type float8");
  RowBatch rows;
  rows.reset(1);
  rows.add_row()[0] = Value::of_number(ValueKind::integer, 1);
  EXPECT_EQ(failure_of([&] { draft->append(rows); }),
            "unavailable: pg: another session changed or dropped public.t during the run");
}

TEST_F(PostgresPublish, KeysMatchByTheirBytesUnderAnyCollation) {
  db.execute(R"(create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
      create table t (k text collate loose, i interval, j json); insert into t values ('a', '1 day', '1');
      create table inc (like t); insert into inc values ('A', '1 day', '2'), ('a', '24:00', '3'), ('a', '1 day', '4'))");
  const auto into = warehouse();
  const DraftPlan plan{.slice = whole_table,
                       .columns = into->describe(whole_table.table).value(),
                       .base = Partition(),
                       .key = {"k", "i"}};
  EXPECT_FALSE(into->find_key_fault({{"public", "inc"}}, plan.key, ""));
  const auto draft = into->draft(plan);
  draft->fold({{"public", "inc"}}, {.columns = {"k", "i", "j"}});
  draft->publish({});
  EXPECT_THAT(db.lines("table t order by j::text"), ElementsAre("A|1 day|2", "a|24:00:00|3", "a|1 day|4"));
}

TEST_F(PostgresPublish, AScriptsSettingsMisplaceNoReceipt) {
  db.execute("create schema elsewhere");
  const auto into = warehouse();
  const auto script = into->script();
  for (const char* statement : {"set search_path = elsewhere", "create table t as select 1 as id",
                                "set standard_conforming_strings = off", "set role pg_monitor"}) {
    script->execute(statement);
  }
  const Receipt receipt{.token = "k", .sql = "a\\b"};
  script->commit({&receipt, 1});
  EXPECT_EQ(value("table elsewhere.t"), "1");
  EXPECT_EQ(value("select statement from public._daysync_receipts"), "a\\b");
}

TEST_F(PostgresPublish, OverwriteTakesUntypedValuesAndReadsItsTarget) {
  db.execute("create table typed (n int, d date)");
  const auto into = warehouse();
  const auto script = into->script();
  EXPECT_EQ(script->overwrite({{"public", "typed"}}, {}, "select null, '2016-11-14'").rows, 1);
  EXPECT_TRUE(script->overwrite(day_of("t", "1"), {}, "select 1 as id, null as v").created);
  EXPECT_FALSE(
      script->overwrite(day_of("t", "1"), {}, "with old as (table t) select id + 1, 'x' from old").created);
  script->overwrite(day_of("t", "2"), {}, "select id, v from t");
  script->commit({});
  EXPECT_THAT(db.lines("table typed"), ElementsAre("NULL|2016-11-14"));
  EXPECT_THAT(db.lines("table t order by ds"), ElementsAre("2|x|1", "2|x|2"));
  EXPECT_TRUE(swapped(load(day_of("t", "2"), "select 3 as id")));
}

TEST_F(PostgresPublish, AScriptCannotWaitOnTheClient) {
  db.execute("create table t (id int)");
  const auto into = warehouse();
  for (const char* statement : {"copy t from stdin", "copy t to stdout"}) {
    EXPECT_EQ(failure_of([&] { into->script()->execute(statement); }),
              "rejected: pg: a statement cannot COPY from STDIN or to STDOUT");
  }
}

}  // namespace
}  // namespace daysync::testing
