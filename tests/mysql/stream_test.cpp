#include <fmt/format.h>

#include <future>

#include "reading.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

class MysqlStream : public MysqlTest {
 protected:
  // A billion rows, far more than any buffer holds.
  std::string endless_select() const {
    db.execute(
        "create table n as with recursive r (i) as (select 1 union all select i + 1 from r where i < 1000) "
        "select i from r");
    return "select a.i, repeat('x', 200) from n a, n b, n c";
  }

  std::string count_sessions(const std::string& condition) const {
    return db.value("select count(*) from information_schema.processlist where " + condition).value();
  }

  static void drain(RowReader& reader) {
    for (RowBatch rows; reader.next(rows);) {
    }
  }
};

TEST_F(MysqlStream, AllReadsSeeTheMomentOfOpening) {
  db.execute("create table t (id int); insert into t values (1)");
  const auto source = open_mysql(db.endpoint());
  db.execute("insert into t values (2)");
  EXPECT_THAT(read_lines(*source, "select id from t"), ElementsAre("1"));
  db.execute("delete from t");
  EXPECT_THAT(read_lines(*source, "select id from t"), ElementsAre("1"));
}

TEST_F(MysqlStream, ATableRebuiltSinceTheSnapshotMayPass) {
  db.execute("create table t (id int); insert into t values (1)");
  const auto source = open_mysql(db.endpoint());
  db.execute("alter table t modify id bigint");
  EXPECT_EQ(failure_of([&] { read_lines(*source, "select id from t"); }),
            "unavailable: test: Table definition has changed, please retry transaction (error 1412)");
}

TEST_F(MysqlStream, NothingIsWritten) {
  db.execute("create table t (id int); insert into t values (1)");
  EXPECT_THAT(failure_of([&] { read("delete from t"); }), StartsWith("rejected: test: "));
  EXPECT_THAT(failure_of([&] { read("drop table t"); }), StartsWith("rejected: test: "));
  EXPECT_EQ(db.value("select count(*) from t"), "1");
}

TEST_F(MysqlStream, APlaceholderIsRefused) {
  EXPECT_EQ(failure_of([&] { read("select ?"); }), "rejected: test: the query has a ? outside quotes");
}

// A server that is waiting for room to write would keep its snapshot and locks for another minute.
TEST_F(MysqlStream, LeavingEarlyEndsTheSessionOnTheServer) {
  const std::string select = endless_select();
  const std::string others = "db = database() and id <> connection_id()";
  {
    const auto source = open_mysql(db.endpoint());
    const auto reader = source->read(select);
    ASSERT_TRUE(eventually([&] { return count_sessions(others + " and time >= 2") == "1"; }));
  }
  EXPECT_TRUE(eventually([&] { return count_sessions(others) == "0"; }, std::chrono::seconds(45)));
}

TEST_F(MysqlStream, BatchesAreBoundedAndLeavingEarlyIsQuick) {
  const std::string select = endless_select();
  const auto source = open_mysql(db.endpoint());
  RowBatch rows;
  ASSERT_TRUE(source->read(select)->next(rows));
  EXPECT_LE(rows.size(), RowBatch::capacity / 200);
}

TEST_F(MysqlStream, AValueLongerThanAPacketArrivesWhole) {
  db.execute(
      "create table t (a longblob, b longtext); insert into t values (repeat('a', 9000000), ''); "
      "update t set b = repeat('b', 9000000)");
  const auto source = open_mysql(db.endpoint());
  RowBatch rows;
  const auto reader = source->read("select a, b, 7 from t");
  ASSERT_TRUE(reader->next(rows));
  for (const char letter : {'a', 'b'}) {
    const std::string_view bytes = rows.row(0)[letter - 'a'].bytes();
    EXPECT_EQ(bytes.size(), 9'000'000U);
    EXPECT_EQ(bytes.find_first_not_of(letter), std::string_view::npos);
  }
  EXPECT_EQ(rows.row(0)[2].number(), 7);
}

TEST_F(MysqlStream, AKilledStreamNeverLooksLikeItsEnd) {
  const std::string select = endless_select();
  for (const char* kill : {"kill query ", "kill "}) {
    const auto source = open_mysql(db.endpoint());
    const std::string id = read_lines(*source, "select connection_id()").at(0);
    const auto reader = source->read(select);
    db.execute(kill + id);
    const std::string failure = failure_of([&] { drain(*reader); });
    EXPECT_THAT(failure, StartsWith("unavailable: test: "));
    EXPECT_EQ(failure_of([&] { drain(*reader); }), failure);
  }
}

TEST_F(MysqlStream, InterruptStopsTheQueryOnTheServer) {
  const auto source = open_mysql(db.endpoint());
  const std::string session = "id = " + read_lines(*source, "select connection_id()").at(0);
  auto failure = std::async(std::launch::async,
                            [&] { return failure_of([&] { read_lines(*source, "select sleep(500)"); }); });
  EXPECT_TRUE(eventually([&] { return count_sessions(session + " and state = 'User sleep'") == "1"; }));
  source->interrupt();
  EXPECT_EQ(failure.get(), "unavailable: test: the query was interrupted");
  EXPECT_TRUE(eventually([&] { return count_sessions(session) == "0"; }));
}

TEST_F(MysqlStream, AnInterruptBetweenStatementsStopsTheNext) {
  const auto source = open_mysql(db.endpoint());
  source->interrupt();
  EXPECT_EQ(failure_of([&] { read_lines(*source, "select 1"); }),
            "unavailable: test: the query was interrupted");
}

TEST_F(MysqlStream, TheLogHasWhatDecidesTheRows) {
  Lines log;
  const auto source = mysql_connector().open_source(db.endpoint(), session_time("America/St_Johns"),
                                                    [&](std::string_view sql) { log.emplace_back(sql); });
  read_lines(*source, "select 1");
  EXPECT_THAT(log, ElementsAre("set time_zone = '-03:30'", "select 1"));
}

}  // namespace
}  // namespace daysync::testing
