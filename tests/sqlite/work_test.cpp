// How much SQLite does, counted in steps of its machine.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "connectors/sqlite/script.hpp"
#include "connectors/sqlite/text_order.hpp"
#include "connectors/sqlite/window.hpp"
#include "tests/loading/loading.hpp"

namespace daysync::testing {
namespace {

std::int64_t steps_during(const sqlite::Database& database, const std::function<void()>& action) {
  std::int64_t steps = 0;
  const auto add = [](unsigned /*event*/, void* sum, void* statement, void* /*time*/) {
    *static_cast<std::int64_t*>(sum) +=
        sqlite3_stmt_status(static_cast<sqlite3_stmt*>(statement), SQLITE_STMTSTATUS_VM_STEP, 0);
    return 0;
  };
  database.check(sqlite3_trace_v2(database.handle(), SQLITE_TRACE_PROFILE, add, &steps));
  EXPECT_EQ(failure_of(action), "");
  database.check(sqlite3_trace_v2(database.handle(), 0, nullptr, nullptr));
  return steps;
}

std::string numbers_up_to(int last) {
  return fmt::format("with recursive n(i) as (select 1 union all select i + 1 from n where i < {}) ", last);
}

class SqliteCursor : public ::testing::Test {
 protected:
  // 100 rows on each of 200 days.
  SqliteCursor() {
    sqlite::add_text_orders(database_);
    database_.execute("create table t (at datetime); create index by_at on t (at);" + numbers_up_to(20'000) +
                      "insert into t select datetime('2016-06-01', (i * 864) || ' seconds') from n");
  }

  void check_a_day() const {
    const BizDate day(std::chrono::sys_days(std::chrono::year(2016) / 11 / 14));
    sqlite::require_times(database_, {.column = "at", .from = DayEdge{day}, .until = {day + 1}}, "t");
  }

  sqlite::Database database_{":memory:", sqlite::Database::Mode::create, {}};
};

TEST_F(SqliteCursor, IsCheckedThroughItsIndexOrElseInOneScan) {
  EXPECT_LT(steps_during(database_, [&] { check_a_day(); }), 20'000);
  database_.execute("drop index by_at");
  EXPECT_LT(steps_during(database_, [&] { check_a_day(); }), 20'000 * 10);
}

TEST_F(SqliteCursor, HidesNoStrayValueAmongOtherDays) {
  for (const std::string value :
       {"20161114", "x'00'", "''", "'2016/11/14 10:00'", "'2016-11-4 10:00'", "'2016-1-14'", "'2016-06-31'",
        "'2016-07-01_10'", "'2016-11-14 9:00'", "'2016-11-13T25:00'", "'now'"}) {
    database_.execute("begin; insert into t values (" + value + ")");
    EXPECT_THAT(failure_of([&] { check_a_day(); }),
                ::testing::HasSubstr("holds " + value + ", which is not a date"));
    database_.roll_back();
  }
}

class SqliteOuterJoin : public ::testing::Test {
 protected:
  SqliteOuterJoin() {
    db_.execute(
        "create table a (uid integer, v text); create table b (uid integer, v text, ds text);"
        "create index by_ds on b (ds); create view today as select uid, v from b where ds = '1';" +
        numbers_up_to(1000) + "insert into a select i, 'old' from n;" + numbers_up_to(500) +
        "insert into b select 700 + i, 'new', '1' from n;");
  }

  // Of the join `from`, whose sides are x and y.
  std::int64_t steps_to_merge(const std::string& from, const std::string& with = {}) {
    const std::string select =
        with + "select coalesce(y.uid, x.uid) as uid, coalesce(y.v, x.v) as v from " + from;
    const std::int64_t steps = steps_during(session_.database(), [&] {
      const auto script = sqlite::open_script(session_);
      script->overwrite({{.name = "merged"}}, {}, select);
      script->execute("create table again as " + select);
      script->commit({});
    });
    const Lines expected = db_.lines(select + " order by 1, 2;");
    EXPECT_EQ(db_.lines("select * from merged order by 1, 2;"), expected) << from;
    EXPECT_EQ(db_.lines("select * from again order by 1, 2; drop table again;"), expected) << from;
    EXPECT_EQ(db_.value("select count(*) from sqlite_schema where name like '%daysync_join%';"), "0");
    return steps;
  }

  TestDatabase db_{Engine::sqlite};
  std::string log_;
  sqlite::Session session_{db_.endpoint().path, {}, [this](std::string_view line) { log_ += line; }};
};

TEST_F(SqliteOuterJoin, TakesFewerStepsThanThereArePairsOfRows) {
  for (const char* from :
       {"a x full outer join b y on x.uid = y.uid", "a x right join main.b as y using (uid)",
        "a x FULL JOIN \"b\" y -- it's\n on x.v >= y.v and (y.[uid] = x.uid) and y.ds = '1'",
        "a x full outer join (select * from b where ds = '1')y on x.uid = y.uid",
        "a x full join today y on x.uid = y.uid"}) {
    EXPECT_LT(steps_to_merge(from), 1000 * 500) << from;
  }
  EXPECT_THAT(log_, ::testing::Not(::testing::HasSubstr("reads all of its right side")));
}

TEST_F(SqliteOuterJoin, IsLeftAsWrittenWhereACopyCouldChangeItsResult) {
  db_.execute(
      "delete from a where uid < 990; create table c (uid integer, v text collate nocase); insert into c "
      "values (1, 'OLD');");
  steps_to_merge("a x full join (select * from c) y on y.v = x.v");
  steps_to_merge("a x full join (select uid, v collate nocase as v from c) y on y.v = x.v");
  steps_to_merge("a x full join (select * from b) y on y.uid = x.uid", "with b as (select * from c) ");
  EXPECT_THAT(log_,
              ::testing::HasSubstr("-- the outer join on line 1 reads all of its right side for each row"));
}

}  // namespace
}  // namespace daysync::testing
