#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "connectors/sqlite/column_types.hpp"
#include "connectors/sqlite/connector.hpp"
#include "connectors/sqlite/database.hpp"
#include "core/data/row_matcher.hpp"
#include "core/data/value_text.hpp"
#include "core/engine/source.hpp"
#include "tests/loading/loading.hpp"

namespace daysync::testing {
namespace {

class SqliteWarehouse : public ::testing::Test {
 public:
  // Source and warehouse are the same file.
  void copy(const std::string& from, const Slice& to) const {
    const auto source = sqlite_connector().open_source(db.endpoint(), {}, {});
    source->describe({.name = from});
    dw->lock({&to, 1});
    dw.load(to, *source->read("select * from " + from));
  }

  // The failure of putting one value in the only column, `v`, of the table `t`, with no widening.
  std::string failure_in(const std::string& definition, TypeKind kind, Value value) const {
    db.execute("drop table if exists t; create table t " + definition + ";");
    const Slice slice = dw.slice("t");
    const DraftPlan plan{.slice = slice,
                         .columns = dw->describe(slice.table).value_or(std::vector<Column>())};
    return failure_of([&] { dw.draft(plan, {column("v", kind)}, {{value}})->publish(receipt_for(slice)); });
  }

  std::string rejected(const std::string& cause) const {
    return fmt::format("rejected: {}: {}", db.endpoint().path.string(), cause);
  }

  TestDatabase db{Engine::sqlite};
  Loader dw{sqlite_connector(), db.endpoint()};
  std::vector<Column> id_only{column("id", TypeKind::int64)};
};

TEST_F(SqliteWarehouse, IsCreatedOnlyByALock) {
  const TempDirectory folder;
  const Loader fresh(sqlite_connector(), {.path = folder.path() / "new" / "dw.db"});
  EXPECT_FALSE(fresh->describe(fresh.slice("t").table));
  EXPECT_TRUE(fresh->ledger().after(0, 1).empty());
  EXPECT_EQ(lines_of(*fresh->query("select 1")), Lines{"1"});
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));

  fresh.load(fresh.slice("t"), id_only, {{integer(1)}});
  EXPECT_EQ(
      lines_of(*fresh->query("select * from t, pragma_journal_mode, pragma_page_size, pragma_synchronous")),
      Lines{"1|'wal'|32768|2"});
}

TEST_F(SqliteWarehouse, HasOneSpellingForATable) {
  const Slice first = dw.slice("Album");
  EXPECT_EQ(dw.slice("ALBUM"), first);
  EXPECT_EQ(dw->resolve({"MAIN", "album"}), dw.slice("album").table);
  dw.load(dw.slice("album"), id_only, {});
  EXPECT_EQ(db.value("select name from sqlite_schema where name like 'album';"), "Album");
  EXPECT_EQ(failure_of([&] { dw->resolve({"ods", "album"}); }),
            "schema: ods.album: a SQLite file has no schemas");
}

TEST_F(SqliteWarehouse, RefusesColumnsThatDifferOnlyByCase) {
  EXPECT_EQ(failure_of([&] { dw->columns_for(std::vector{id_only[0], column("Id", TypeKind::text)}, {}); }),
            R"(schema: the columns "id" and "Id" have one name in SQLite, which ignores case)");
  EXPECT_EQ(failure_of([&] { dw->columns_for(id_only, {{"ID", "1"}}); }),
            R"(schema: the column "id" has the name of the partition column "ID")");
}

TEST_F(SqliteWarehouse, KeepsEveryValueAndTypeOfASqliteSource) {
  db.execute(
      R"(create table s (n INTEGER, t DATETIME, p NUMERIC(10,2), u, w "odd); type", x UNSIGNED BIG INT);
      insert into s values (5000000000, '2024-01-02T03:04:05Z', 1.239, '007', 1, 1), ('n/a', 1704164645000, 'x', 2.0, 'a', 2),
                           (1.5, 2460311.5, x'00', -0.0, null, cast(x'ff00' as text));)");
  copy("s", dw.slice("t"));
  const std::string values =
      "select quote(n), quote(t), quote(p), quote(u), quote(w), typeof(x), hex(x) from ";
  EXPECT_EQ(db.lines(values + "t;"), db.lines(values + "s;"));
  EXPECT_EQ(db.lines("select type from pragma_table_info('t');"),
            db.lines("select type from pragma_table_info('s');"));
  const auto source = sqlite_connector().open_source(db.endpoint(), {}, {});
  EXPECT_EQ(dw->describe(dw.slice("t").table), dw->columns_for(source->describe({.name = "s"}).columns, {}));
}

TEST_F(SqliteWarehouse, KeepsValuesWhenASqliteSourceChangesItsTypes) {
  db.execute(
      "create table one (v INTEGER); insert into one values (7); create table two (v TEXT); insert into two "
      "values ('007');"
      "create table three (v ANY) strict; insert into three values ('08');");
  copy("one", dw.slice("t", "1"));
  copy("two", dw.slice("t", "2"));
  copy("three", dw.slice("u"));
  EXPECT_EQ(db.lines("select quote(v) from t order by ds; select quote(v) from u;"),
            (Lines{"7", "'007'", "'08'"}));
}

TEST_F(SqliteWarehouse, StoresTheDocumentedForms) {
  dw.load(dw.slice("t"),
          {column("a", TypeKind::boolean), column("b", TypeKind::uint64), column("c", TypeKind::decimal),
           column("d", TypeKind::float64), column("e", TypeKind::timestamp), column("f", TypeKind::instant),
           column("g", TypeKind::json)},
          {{integer(1), decimal("7"), decimal("1.50"), real(2), moment("2016-11-14T10:00"),
            moment("2016-11-14 10:00:00+08:00"), text("1.0")}});
  EXPECT_EQ(db.lines("select quote(a), quote(b), quote(c), quote(d), e, f, quote(g) from t;"),
            Lines{"1|'7'|'1.50'|2.0|2016-11-14 10:00:00|2016-11-14 02:00:00+00:00|'1.0'"});
}

TEST_F(SqliteWarehouse, GivesUpRealAffinityRatherThanTheSignOfZero) {
  const std::vector columns{column("id", TypeKind::int64), column("v", TypeKind::float64)};
  dw.load(dw.slice("inc", "1"), columns, {{integer(1), real(5)}});
  dw.merge({.increment = dw.slice("inc", "1"), .target = dw.slice("t")});
  EXPECT_EQ(db.value("select type from pragma_table_info('inc') where name = 'v';"), "REAL");
  dw.load(dw.slice("inc", "2"), columns, {{integer(2), real(-0.0)}});
  dw.merge({.increment = dw.slice("inc", "2"), .target = dw.slice("t")});
  for (const char* table : {"inc", "t"}) {
    EXPECT_EQ(dw.read(dw.slice(table), {"id", "v"}), (Lines{"1|5", "2|" + display(real(-0.0))}));
    EXPECT_EQ(db.lines(fmt::format("select distinct typeof(v) from {};", table)), Lines{"real"});
  }
}

TEST_F(SqliteWarehouse, RefusesWhatAUsersColumnWouldAlter) {
  const std::string altered = ": SQLite would store another value";
  EXPECT_EQ(
      failure_in("(v DECIMAL(30,2))", TypeKind::decimal, decimal("1234567890123456789.01")),
      "bad_value: source, column \"v\", row 1: 1234567890123456789.01 does not fit DECIMAL(30,2)" + altered);
  EXPECT_EQ(failure_in("(v STRING)", TypeKind::text, text("007")),
            "bad_value: source, column \"v\", row 1: '007' does not fit STRING" + altered);
  EXPECT_EQ(failure_in("(v JSON)", TypeKind::json, text("1.0")),
            "bad_value: source, column \"v\", row 1: '1.0' does not fit JSON" + altered);
  const auto bad_value = ::testing::StartsWith("bad_value: source, column \"v\", row 1: ");
  EXPECT_THAT(failure_in("(v INTEGER)", TypeKind::text, text("007")), bad_value);
  EXPECT_THAT(failure_in("(v INTEGER)", TypeKind::uint64, decimal("18446744073709551615")), bad_value);
  EXPECT_THAT(failure_in("(v REAL)", TypeKind::int64, integer(9'007'199'254'740'993)), bad_value);
  EXPECT_THAT(failure_in("(v REAL)", TypeKind::float64, real(std::nan(""))), bad_value);
  EXPECT_THAT(failure_in("(v INTEGER PRIMARY KEY)", TypeKind::int64, {}), bad_value);
  EXPECT_THAT(failure_in("(v TEXT NOT NULL ON CONFLICT REPLACE DEFAULT 'x')", TypeKind::text, {}), bad_value);
}

TEST_F(SqliteWarehouse, TakesWhatAUsersColumnKeeps) {
  const auto kept = [&](const std::string& definition, TypeKind kind, Value value) {
    EXPECT_EQ(failure_in(definition, kind, value), "");
    return dw.read(dw.slice("t"), {"v"}).at(0);
  };
  EXPECT_EQ(kept("(v DECIMAL(10,2))", TypeKind::decimal, decimal("5.00")), "5");
  EXPECT_EQ(kept("(v NUMERIC)", TypeKind::decimal, decimal("9223372036854775807")), "9223372036854775807");
  EXPECT_EQ(kept("(v JSON)", TypeKind::json, text("12")), "'12'");
  EXPECT_EQ(kept("(v ANY) STRICT", TypeKind::text, text("007")), "'007'");
  EXPECT_EQ(kept("(v TEXT) STRICT", TypeKind::int64, integer(7)), "'7'");
  EXPECT_EQ(kept("(v INT PRIMARY KEY)", TypeKind::int64, {}), "NULL");
}

TEST_F(SqliteWarehouse, LetsNoClauseOrTriggerDropARow) {
  db.execute(
      "create table t (id integer unique on conflict ignore); create table u (id integer);"
      "create trigger odd before insert on u when new.id = 2 begin select raise(ignore); end;"
      "create table m (id integer, name text unique on conflict replace); create table inc (id integer, name "
      "text);"
      "insert into m values (1, 'a'); insert into inc values (2, 'a');");
  EXPECT_EQ(failure_of([&] { dw.load(dw.slice("t"), id_only, {{integer(1)}, {integer(1)}}); }),
            rejected("UNIQUE constraint failed: t.id"));
  EXPECT_EQ(failure_of([&] { dw.load(dw.slice("u"), id_only, {{integer(1)}, {integer(2)}}); }),
            "rejected: u did not keep every row that it was given");
  EXPECT_EQ(failure_of([&] { dw.merge({.increment = dw.slice("inc"), .target = dw.slice("m")}); }),
            rejected("UNIQUE constraint failed: m.name"));
}

TEST_F(SqliteWarehouse, RefusesAPartitionThatItsColumnWouldAlter) {
  db.execute("create table t (id integer, ds integer); insert into t values (1, 7);");
  EXPECT_EQ(failure_of([&] { dw.load(dw.slice("t", "007"), id_only, {}); }),
            "schema: t ds=007: the INTEGER column \"ds\" would not keep '007'");
  dw.load(dw.slice("t", "20161114"), id_only, {{integer(2)}});
  EXPECT_EQ(db.lines("select * from t;"), (Lines{"1|7", "2|20161114"}));
}

TEST_F(SqliteWarehouse, ChecksAMergeIntoAUsersTable) {
  db.execute("create table t (id text collate nocase, price decimal(30,2)); insert into t values ('A', 1);");
  const std::vector columns{column("id", TypeKind::text), column("price", TypeKind::decimal)};
  dw.load(dw.slice("inc", "1"), columns, {{text("a"), decimal("0.99")}});
  dw.load(dw.slice("inc", "2"), columns, {{text("a"), decimal("1234567890123456789.01")}});
  const auto fold = [&](const char* ds) {
    const DraftPlan plan{.slice = dw.slice("t"),
                         .columns = dw->describe(dw.slice("t").table).value_or(columns),
                         .base = Partition(),
                         .key = {"id"}};
    const auto draft = dw->draft(plan);
    draft->fold(dw.slice("inc", ds), {.columns = {"id", "price"}});
    draft->publish(receipt_for(plan.slice));
  };
  fold("1");
  EXPECT_EQ(failure_of([&] { fold("2"); }),
            "bad_value: inc ds=2, column \"price\", id='a': 1234567890123456789.01 does not fit "
            "decimal(30,2): SQLite would store another value");
  EXPECT_EQ(db.lines("select id, quote(price) from t order by price;"), (Lines{"a|0.99", "A|1"}));
}

TEST_F(SqliteWarehouse, OrdersVersionsOfAnyIsoFormAsTimes) {
  db.execute(R"(create table s (id integer, at datetime, name text); insert into s values
      (1, '2016-11-14T09:00:00', 'old'), (1, '2016-11-14 10:00:00', 'new'),
      (2, '2016-11-14 10:00:00+08:00', 'old'), (2, '2016-11-14 03:00:00Z', 'new'),
      (3, '2016-11-14 10:00:00.0000002', 'new'), (3, '2016-11-14T10:00:00.00000011', 'old');)");
  copy("s", dw.slice("inc"));
  dw.merge({.increment = dw.slice("inc"), .target = dw.slice("t"), .version = "at"});
  EXPECT_EQ(db.lines("select name from t;"), Lines(3, "new"));
}

TEST_F(SqliteWarehouse, WidensAUsersTableAndKeepsAllElse) {
  db.execute(R"(create table t (integer_note integer check (integer_note <> 0), -- id integer
                                id integer not null, twice as (integer_note * 2), ds text, primary key (id, ds));
      insert into t values ('n/a', 1, '1');
      create table seen (id); create trigger note after insert on t begin insert into seen values (new.id); end;
      create index mine on t (id + 1); create view v as select id, integer_note from t;)");
  dw.load(dw.slice("t", "2"), {column("id", TypeKind::uint64)}, {{decimal("18446744073709551615")}});
  EXPECT_EQ(db.lines("select quote(id), integer_note from v order by id;"),
            (Lines{"'1'|n/a", "'18446744073709551615'|NULL"}));
  EXPECT_EQ(db.lines("select * from seen; pragma integrity_check; drop index mine;"),
            (Lines{"18446744073709551615", "ok"}));
  EXPECT_THAT(failure_of([&] { db.execute("insert into t values (0, 5, '3');"); }),
              ::testing::HasSubstr("CHECK constraint failed"));
}

TEST_F(SqliteWarehouse, SaysWhenATableCannotBeWidened) {
  db.execute("create table t (id integer) strict;");
  EXPECT_EQ(failure_of([&] { dw.load(dw.slice("t"), {column("id", TypeKind::decimal)}, {}); }),
            "schema: t, column \"id\": cannot change its type from INTEGER to DECIMAL_TEXT");
}

// A statement that joins without an index takes steps by the square of the rows.
TEST_F(SqliteWarehouse, FoldsThroughIndexesThatAnyClientCanUse) {
  for (const TypeKind kind : {TypeKind::int64, TypeKind::decimal, TypeKind::text}) {
    const std::string name = "t" + std::to_string(static_cast<int>(kind));
    const std::vector columns{column("id", kind), column("ver", TypeKind::int64)};
    dw.load(dw.slice("inc" + name, "1"), columns, {{integer(1), integer(1)}});
    Lines statements;
    const auto warehouse = sqlite_connector().open_warehouse(
        db.endpoint(), {}, [&](std::string_view sql) { statements.emplace_back(sql); });
    const Slice target = dw.slice(name, "1");
    const std::vector<Column> made = warehouse->columns_for(columns, {});
    warehouse
        ->draft({.slice = target, .change = {.create = true, .added = made}, .columns = made, .key = {"id"}})
        ->fold(dw.slice("inc" + name, "1"), {.columns = {"id", "ver"}, .version = "ver"});

    // The same statements, on 1,000 rows a side.
    const sqlite::Database replay(db.endpoint().path, sqlite::Database::Mode::write, {});
    const sqlite::Transaction abandoned(replay);
    replay.execute(
        fmt::format("with recursive n(i) as (select 2 union all select i + 1 from n where i < 1000) "
                    "insert into inc{} select i, 1, '1' from n",
                    name));
    for (const std::string& sql : statements) {
      if (sql.starts_with("UPDATE"))
        replay.execute(fmt::format("insert into {0} select id + 500, ver, ds from inc{0}", name));
      sqlite::Statement statement = replay.prepare(sql);
      statement.run();
      EXPECT_LT(sqlite3_stmt_status(statement.handle(), SQLITE_STMTSTATUS_VM_STEP, 0), 300'000) << sql;
    }
    EXPECT_EQ(replay.prepare("delete from " + name).run(), 1500);
  }
}

TEST_F(SqliteWarehouse, IndexesAPartitionOnceEvenAfterARename) {
  dw.load(dw.slice("t", "1"), id_only, {});
  db.execute("alter table t rename to archive;");
  dw.load(dw.slice("t", "1"), id_only, {});
  dw.load(dw.slice("t", "2"), id_only, {});
  EXPECT_EQ(db.lines("select sql from sqlite_schema where type = 'index' and tbl_name = 't';"),
            Lines{R"(CREATE INDEX "_daysync_t_2" ON "t" ("ds"))"});
}

TEST_F(SqliteWarehouse, KeepsAScriptInsideItsTransaction) {
  db.execute("create table t (id integer unique);");
  const auto script = dw->script();
  script->execute("insert into t values (1)");
  for (const char* statement : {"commit", "end transaction", "rollback", "select 1; commit"}) {
    EXPECT_EQ(failure_of([&] { script->execute(statement); }),
              "rejected: a script cannot begin or end a transaction");
  }
  EXPECT_EQ(failure_of([&] { dw->query("commit"); }),
            "rejected: a query must be a SELECT, and may change nothing");
  EXPECT_EQ(failure_of([&] { script->execute("insert or rollback into t values (1)"); }),
            rejected("UNIQUE constraint failed: t.id"));
  EXPECT_THAT(failure_of([&] { script->execute("insert into t values (2)"); }),
              ::testing::EndsWith("the transaction has ended"));
  EXPECT_EQ(db.value("select count(*) from t;"), "0");
}

TEST_F(SqliteWarehouse, ReportsAFullDiskAndABusyFileAsPassing) {
  const std::string unavailable = "unavailable: " + db.endpoint().path.string();
  const auto script = dw->script();
  const sqlite::Database impatient(db.endpoint().path, sqlite::Database::Mode::write, {});
  EXPECT_EQ(failure_of([&] { impatient.execute("begin immediate"); }), unavailable + ": database is locked");
  script->execute("pragma max_page_count = 3");
  EXPECT_EQ(failure_of([&] { script->execute("create table t as select zeroblob(1000000) as v"); }),
            unavailable + ": database or disk is full");
}

TEST(SqliteAffinity, IsForeseenExactly) {
  const sqlite::Database database(":memory:", sqlite::Database::Mode::write, {});
  const Lines types{"",          "TEXT",         "INTEGER",  "NUMERIC",       "REAL",
                    "REAL_BLOB", "DECIMAL_TEXT", "DATETIME", "FLOATING POINT"};
  std::mt19937 random(20161114);
  Lines texts(3000);
  const std::string_view alphabet("0011..eE+- \tx\0", 14);
  for (std::string& each : texts) {
    for (auto left = random() % 6; left > 0; --left) each += alphabet[random() % alphabet.size()];
  }
  Row values{integer(1),    real(2),        real(0.5),          real(-0.0),
             real(0),       real(1e300),    real(0x1p63),       real(0x1p62),
             real(-0x1p63), real(HUGE_VAL), real(std::nan("")), binary("1")};
  for (const std::string& each : texts) values.push_back(text(each));
  for (const std::string& type : types) {
    database.execute(
        fmt::format("drop table if exists t; create table t (id integer primary key, v {})", type));
    sqlite::Statement store = database.prepare("replace into t values (1, ?)");
    sqlite::Statement load = database.prepare("select v from t");
    for (const Value value : values) {
      store.with(value).run();
      ASSERT_TRUE(load.step());
      ASSERT_EQ(sqlite::alters(sqlite::affinity_of(type), value), !same_value(load.value(0), value))
          << display(value) << " in " << type;
      load.reset();
    }
  }
}

}  // namespace
}  // namespace daysync::testing
