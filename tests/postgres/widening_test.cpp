#include <fmt/format.h>

#include "tests/postgres/fixture.hpp"

namespace daysync::testing {
namespace {

class PostgresWidening : public PostgresTest {
 protected:
  PostgresWidening() { load(day_of("t", "1"), "select 1 as id"); }

  std::string widen(const std::string& table = "t") const {
    return failure_of([&] { load(day_of(table, "2"), "select 5000000000 as id"); });
  }

  // How many rows of the first day a snapshot from before the widening sees after it.
  std::string rows_seen_across_widening(const std::string& table) const {
    const auto reader = client();
    reader->run("begin isolation level repeatable read");
    reader->run("select 1");
    EXPECT_EQ(widen(table), "no error");
    return reader->run("select count(id) from " + table + " where ds = '1'").text();
  }

  void act_as_plain_owner() {
    db.execute(R"(grant all on schema public to pg_monitor; grant all on _daysync_receipts to pg_monitor;
        do $$ declare r regclass; begin for r in select relid from pg_partition_tree('t') loop
          execute format('alter table %s owner to pg_monitor', r); end loop; end $$)");
    url_options["options"] = "-c role=pg_monitor";
  }

  std::string blocked_ = "schema: pg: column \"id\" of public.t must become bigint, but it is used by ";
};

TEST_F(PostgresWidening, ViewsKeepAllThatTheyHad) {
  db.execute(R"(create schema "b i"; create view untouched as select ds from t;
      create view "b i"."it's" (n, day) with (security_barrier) as select id, ds from t where id > 0 with local check option;
      create view above as select n from "b i"."it's" union all select id from t;
      create view top as select count(*) from above, "b i"."it's" where day = '1';
      alter view above owner to pg_monitor; grant select on t, "b i"."it's" to pg_monitor;
      revoke delete on above from pg_monitor; grant select on above to pg_signal_backend with grant option;
      grant select (day), update (n) on "b i"."it's" to public; alter view "b i"."it's" alter day set default 'x';
      comment on view top is 'it''s \ mine'; comment on column above.n is 'a number';
      alter default privileges grant select on tables to public, pg_read_all_stats)");
  const std::string views = R"(
      select relname, pg_get_viewdef(c.oid), reloptions, relowner::regrole, obj_description(c.oid, 'pg_class'),
        array(select unnest(coalesce(relacl, acldefault('r', relowner)))::text order by 1), attname, attacl,
        col_description(c.oid, attnum), (select pg_get_expr(adbin, adrelid) from pg_attrdef where (adrelid, adnum) = (c.oid, attnum))
      from pg_class as c join pg_attribute on attrelid = c.oid where relkind = 'v' and c.oid >= 16384 order by relname, attnum)";
  const Lines before = db.lines(views);
  const std::string untouched = value("select 'untouched'::regclass::oid");
  EXPECT_EQ(widen(), "no error");
  EXPECT_EQ(db.lines(views), before);
  EXPECT_THAT(db.lines("select distinct n from above order by n"), ElementsAre("1", "5000000000"));
  EXPECT_EQ(value("table top"), "4");
  EXPECT_EQ(value("select 'untouched'::regclass::oid"), untouched);
}

TEST_F(PostgresWidening, WhatCannotBeMadeAgainIsNamedAndKept) {
  db.execute("create function pass() returns trigger language plpgsql as 'begin return new; end'");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"create materialized view m as table v", "the materialized view m"},
      {"create rule r as on delete to v do instead nothing", "the rule r on v"},
      {"create trigger g instead of insert on v for each row execute function pass()",
       "the view v, which is needed by trigger g on view v"},
      {"grant select on v to pg_monitor with grant option; set role pg_monitor; grant select on v to public",
       "the view v, which has grants made by pg_monitor"}};
  for (const auto& [statements, obstacle] : cases) {
    db.execute("drop view if exists v cascade; create view v as select id from t;" + statements);
    EXPECT_EQ(widen(), blocked_ + obstacle);
    EXPECT_EQ(value("table v"), "1");
  }
}

TEST_F(PostgresWidening, AViewOfAnotherOwnerIsNamed) {
  act_as_plain_owner();
  db.execute(
      "create view v as table t; alter view v owner to pg_signal_backend; grant create on schema public to "
      "public");
  EXPECT_EQ(widen(), blocked_ + "the view v, which belongs to pg_signal_backend");
  db.execute("alter view v owner to pg_monitor");
  EXPECT_EQ(widen(), "no error");
}

TEST_F(PostgresWidening, AViewThatNeedsTheOldTypeStopsTheRunAndStays) {
  db.execute("create view v as select chr(id + 64) from t");
  EXPECT_EQ(widen(),
            "schema: pg: function chr(bigint) does not exist, so a view on public.t cannot be made again "
            "with id widened");
  EXPECT_EQ(value("table v"), "A");
  EXPECT_THAT(staging_tables(), IsEmpty());
}

TEST_F(PostgresWidening, AnEarlierSnapshotSeesTheRowsWhateverHangsOnTheTable) {
  db.execute(
      R"(create table audit (id bigint); create table days (ds text primary key); insert into days values ('1'), ('2');
      create function note() returns trigger language plpgsql as 'begin insert into audit values (new.id); return null; end';
      create table plain (like t); insert into plain table t)");
  for (const char* table : {"t", "plain"}) {
    db.execute(fmt::format(
        R"(truncate audit; alter table {0} add primary key (id, ds), add foreign key (ds) references days
          deferrable initially deferred, enable row level security, force row level security;
        create table {0}_child (id int, ds text, constraint k foreign key (id, ds) references {0});
        comment on constraint k on {0}_child is 'mine'; insert into {0}_child values (1, '1');
        create trigger g after insert on {0} for each row execute function note();
        create trigger off after insert on {0} for each row execute function note(); alter table {0} disable trigger off;
        create trigger emptied after truncate on {0} execute function note(); alter table {0} enable always trigger emptied)",
        table));
    const std::string attached = fmt::format(R"(
        select tgname, tgenabled from pg_trigger where not tgisinternal and tgrelid = '{0}'::regclass order by 1;
        select pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint') from pg_constraint
        where contype = 'f' and conparentid = 0 order by 1; select relforcerowsecurity from pg_class where relname = '{0}')",
                                             table);
    const Lines before = db.lines(attached);
    EXPECT_EQ(rows_seen_across_widening(table), "1") << table;
    EXPECT_EQ(db.lines(attached), before);
    EXPECT_THAT(db.lines("table audit"), ElementsAre("5000000000"));
  }
}

TEST_F(PostgresWidening, APublishedTableIsNotRewritten) {
  db.execute("create publication feed for table t with (publish = 'insert')");
  EXPECT_EQ(widen(),
            "schema: pg: widening a column of public.t would show it empty to transactions that are under "
            "way, since it is in the publication feed");
  EXPECT_EQ(value("select pg_typeof(id) from t"), "integer");
  load(day_of("t", "3"), "select 3 as id, 'new' as v");
  EXPECT_EQ(value("select v from t where id = 3"), "new");
}

}  // namespace
}  // namespace daysync::testing
