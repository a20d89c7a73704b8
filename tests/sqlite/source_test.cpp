#include "core/engine/source.hpp"

#include <gmock/gmock.h>

#include "connectors/sqlite/connector.hpp"
#include "tests/loading/loading.hpp"

namespace daysync::testing {
namespace {

class SqliteSource : public ::testing::Test {
 public:
  std::unique_ptr<Source> open() const { return sqlite_connector().open_source(db.endpoint(), {}, {}); }

  std::vector<TypeKind> kinds_of(const std::string& select) const {
    const auto source = open();
    const auto reader = source->read(select);
    std::vector<TypeKind> kinds;
    for (const Column& column : reader->columns()) kinds.push_back(column.type.kind);
    return kinds;
  }

  // Of 2016-11-`day` in Shanghai.
  static DayEdge edge(unsigned day) {
    const BizDate date(std::chrono::sys_days(std::chrono::year(2016) / 11 / std::chrono::day(day)));
    return {
        .date = date, .wall_clock = date.iso() + " 00:00:00", .instant = date.day() - std::chrono::hours(8)};
  }

  Lines rows_in(const Window& window, const std::string& select = "select id from t where ") const {
    const auto source = open();
    return lines_of(*source->read(select + source->condition_for(window, "t")));
  }

  TestDatabase db{Engine::sqlite};
};

TEST_F(SqliteSource, NeverCreatesItsFile) {
  const std::filesystem::path path = db.endpoint().path;
  std::filesystem::remove(path);
  EXPECT_EQ(failure_of([&] { open(); }), "rejected: test: there is no file " + path.string());
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(SqliteSource, RefusesAFileThatIsNoDatabase) {
  const TempDirectory folder;
  const auto path = folder.write("shop.db", std::string(200, 'x'));
  EXPECT_EQ(failure_of([&] { sqlite_connector().open_source({.path = path}, {}, {}); }),
            "rejected: " + path.string() + ": file is not a database");
}

TEST_F(SqliteSource, TakesTypesFromDeclarations) {
  db.execute(
      "create table t (a tinyint, b nvarchar(40), c numeric(10,2), d date, e datetime, f boolean, g json, "
      "h double, i blob, j, k uuid, l int as (a + 1), primary key (b, a));");
  const SourceTable table = open()->describe({.name = "T"});
  std::vector<TypeKind> kinds;
  for (const Column& column : table.columns) kinds.push_back(column.type.kind);
  using enum TypeKind;
  EXPECT_EQ(kinds, (std::vector{int64, text, decimal, date, timestamp, boolean, json, float64, binary, any,
                                any, int64}));
  EXPECT_EQ(table.columns[1].type,
            (ColumnType{.kind = text, .holds_nan = false, .engine = "sqlite", .declared = "nvarchar(40)"}));
  EXPECT_EQ(table.columns[2].type.precision, 10);
  EXPECT_EQ(table.columns[2].type.scale, 2);
  EXPECT_TRUE(table.columns.back().generated);
  EXPECT_EQ(table.primary_key, (Lines{"b", "a"}));
  EXPECT_EQ(failure_of([&] { open()->describe({.name = "u"}); }), "schema: test has no table or view \"u\"");
}

TEST_F(SqliteSource, GivesEachValueInItsOwnStorageClass) {
  db.execute(
      "create table t (n integer); insert into t values (5000000000), ('n/a'), (1.5), (x'00'), (x''), (''), "
      "(null);");
  EXPECT_EQ(lines_of(*open()->read("select n from t")),
            (Lines{"5000000000", "'n/a'", "1.5", "x'00'", "x''", "''", "NULL"}));
}

TEST_F(SqliteSource, TypesAnExpressionByAllOfItsValues) {
  db.execute("create table t (id integer); insert into t values (1), (2), (3);");
  const std::string select =
      "select count(*) over (), iif(id = 3, 0.5, id), iif(id = 3, 0.5, 1 << 60), 'a', x'00', iif(id = 3, "
      "'a', id), null from t";
  using enum TypeKind;
  EXPECT_EQ(kinds_of(select), (std::vector{int64, float64, decimal, text, binary, any, any}));
  EXPECT_EQ(lines_of(*open()->read("select id + 1 from t")), (Lines{"2", "3", "4"}));
}

TEST_F(SqliteSource, SeesOneMoment) {
  db.execute("pragma journal_mode = wal; create table t (id integer); insert into t values (1);");
  const auto source = open();
  EXPECT_EQ(lines_of(*source->read("select id from t")), Lines{"1"});
  db.execute("insert into t values (2);");
  EXPECT_EQ(lines_of(*source->read("select id from t")), Lines{"1"});
}

TEST_F(SqliteSource, FailsOnAWrongNameAWriteOrAnEarlyEnd) {
  db.execute("create table t (id integer); insert into t values (1), (-9223372036854775808);");
  const auto failure = [&](const char* select) {
    return failure_of([&] { lines_of(*open()->read(select)); });
  };
  const std::string rejected = "rejected: " + db.endpoint().path.string();
  EXPECT_THAT(failure(R"(select "idd" from t)"), ::testing::StartsWith(rejected + ": no such column: "));
  EXPECT_EQ(failure("select id from t where abs(id)"), rejected + ": integer overflow");
  EXPECT_EQ(failure("delete from t returning id"),
            "rejected: a query must be a SELECT, and may change nothing");
}

TEST_F(SqliteSource, StopsWhenInterrupted) {
  const auto source = open();
  source->interrupt();
  EXPECT_EQ(
      failure_of([&] {
        source->read("with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n");
      }),
      "unavailable: " + db.endpoint().path.string() + ": interrupted");
}

TEST_F(SqliteSource, PutsEachFormOfTimeInExactlyOneDay) {
  db.execute(R"(create table t (id integer, at datetime); insert into t values
      (0, null), (13, '2016-11-13'), (13, '2016-11-13T23:59:59.999999999'), (13, '2016-11-13T15:59:59.9Z'),
      (13, '2016-11-14 05:59:59+14:00'),
      (14, '2016-11-14'), (14, '2016-11-14 00:00'), (14, '2016-11-14T00:00:00'), (14, '2016-11-14 23:59:59.9999'),
      (14, '2016-11-13T16:00:00Z'), (14, '2016-11-13 04:00:00-12:00'), (14, '2016-11-15T05:59:59.5+14:00'),
      (15, '2016-11-15'), (15, '2016-11-15T00:00:00.000'), (15, '2016-11-14T16:00:00+00:00');)");
  EXPECT_EQ(rows_in({.column = "at", .from = edge(13), .until = edge(14)}), Lines(4, "13"));
  EXPECT_EQ(rows_in({.column = "at", .from = edge(14), .until = edge(15)}), Lines(7, "14"));
  EXPECT_EQ(rows_in({.column = "at", .from = edge(15), .until = edge(16)}), Lines(3, "15"));
  EXPECT_EQ(rows_in({.column = "at", .until = edge(14)}), (Lines{"0", "13", "13", "13", "13"}));
}

TEST_F(SqliteSource, FindsADayThroughAnIndex) {
  db.execute("create table t (id integer, at datetime); create index by_at on t (at);");
  EXPECT_THAT(rows_in({.column = "at", .from = edge(14), .until = edge(15)},
                      "explain query plan select id from t where "),
              ::testing::ElementsAre(::testing::HasSubstr("USING INDEX by_at (at>? AND at<?)")));
}

TEST_F(SqliteSource, RefusesACursorThatHoldsNoTime) {
  db.execute("create table t (id integer, at datetime); create index by_at on t (at);");
  for (const std::string value :
       {"1704164645000", "2460311.5", "'14/11/2016'", "''", "'2016-02-30'", "'1999-01-01 noon'", "x'00'"}) {
    db.execute("delete from t; insert into t values (1, '2016-11-14'), (2, " + value + ");");
    EXPECT_EQ(failure_of([&] { rows_in({.column = "at", .from = edge(14), .until = edge(15)}); }),
              "bad_value: the cursor at of t holds " + value +
                  ", which is not a date or time such as 2016-11-14 10:00:00");
  }
}

}  // namespace
}  // namespace daysync::testing
