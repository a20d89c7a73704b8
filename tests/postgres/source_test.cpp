#include <future>

#include "tests/postgres/fixture.hpp"

namespace daysync::testing {
namespace {

using PostgresSession = PostgresTest;
using PostgresSource = PostgresTest;

std::string login_failure(Endpoint endpoint) {
  endpoint.name = "pg";
  return failure_of([&] { postgres_connector().open_source(endpoint, {}, {}); });
}

std::string uses_tls(const Endpoint& endpoint) {
  const auto source = postgres_connector().open_source(endpoint, {}, {});
  return lines_of(*source->read("select ssl from pg_stat_ssl where pid = pg_backend_pid()")).at(0);
}

DayEdge shanghai_midnight(const char* text) {
  const Zone zone = Zone::named("Asia/Shanghai").value();
  const BizDate date = BizDate::parse(text).value();
  return {date, zone.wall_clock(zone.instant_of(date)), zone.instant_of(date)};
}

TEST_F(PostgresSession, AWrongLoginIsNotWorthRetrying) {
  Endpoint wrong = endpoint();
  wrong.password = "not-the-password";
  EXPECT_EQ(login_failure(wrong),
            "rejected: pg: password authentication failed for user \"" + wrong.user + "\"");
  wrong.password.reset();
  EXPECT_EQ(login_failure(wrong), "rejected: pg: the server asks for a password, and there is none");
  wrong = endpoint();
  wrong.database = "no such=database";
  EXPECT_EQ(login_failure(wrong), "rejected: pg: database \"no such=database\" does not exist");
  wrong.options["connect_timeout"] = "soon";
  EXPECT_EQ(login_failure(wrong),
            "config: pg: the URL's connect_timeout must be a number of seconds from 1 to 86400");
}

TEST_F(PostgresSession, RequiredTlsNeverFallsBack) {
  Endpoint plain = endpoint();
  plain.tls = Tls::require;
  EXPECT_THAT(login_failure(plain), ::testing::MatchesRegex("rejected: pg: .*server does not support SSL.*"));
}

TEST(PostgresOwnServer, TlsIsUsedWhenOfferedAndCanBeVerifiedAndADeadServerMayReturn) {
  const OwnServer server(Engine::postgresql, OfferTls::yes);
  const TestDatabase db(server);
  Endpoint endpoint = db.endpoint();
  endpoint.tls_ca.clear();
  endpoint.tls = Tls::prefer;
  EXPECT_EQ(uses_tls(endpoint), "true");
  endpoint.tls = Tls::off;
  EXPECT_EQ(uses_tls(endpoint), "false");
  endpoint.tls = Tls::verify;
  EXPECT_THAT(login_failure(endpoint), ::testing::MatchesRegex("rejected: pg: .*certificate.*"));
  endpoint.tls_ca = server.server().ca;
  EXPECT_EQ(uses_tls(endpoint), "true");

  Endpoint by_name = endpoint;
  by_name.host = "localhost";
  EXPECT_THAT(login_failure(by_name), ::testing::MatchesRegex("rejected: pg: .*does not match host name.*"));
  by_name.tls = Tls::verify_ca;
  EXPECT_EQ(uses_tls(by_name), "true");

  const auto source = postgres_connector().open_source(endpoint, {}, {});
  const auto reader = source->read("select generate_series(1, 1000000000)");
  server.kill();
  EXPECT_THAT(failure_of([&] { lines_of(*reader); }), ::testing::StartsWith("unavailable: "));
  EXPECT_THAT(login_failure(endpoint), ::testing::MatchesRegex("unavailable: pg: .*Connection refused"));
}

TEST_F(PostgresSession, DefaultsOfTheDatabaseAlterNoValueAndCutNoRun) {
  url_options["options"] =
      "-c DateStyle=German -c IntervalStyle=sql_standard -c extra_float_digits=-5 -c bytea_output=escape "
      "-c standard_conforming_strings=off -c statement_timeout=1h -c synchronous_commit=off";
  db.execute("alter database " + db.name() + " set client_encoding = 'LATIN1'");
  const std::string select = R"(select array[date '2016-11-14'], interval '1 day -2 hours',
      array[0.1::float8 + 0.2], array['\x00ff'::bytea], 'a\b 长', current_setting('statement_timeout'),
      current_setting('synchronous_commit'))";
  EXPECT_THAT(lines_of(*source()->read(select)),
              ElementsAre(R"({2016-11-14}|1 day -02:00:00|{0.30000000000000004}|{"\\x00ff"}|a\b 长|0|on)"));
}

TEST_F(PostgresSession, TellsTheTimeOfAZoneWithOrWithoutAName) {
  const auto noon_in = [&](const std::string& zone) {
    return lines_of(*source({Zone::named(zone).value(), {}})
                         ->read("select timestamptz '2016-07-01 12:00+00'::text"))
        .at(0);
  };
  EXPECT_EQ(noon_in("America/New_York"), "2016-07-01 08:00:00-04");
  EXPECT_EQ(noon_in("Fixed/UTC+05:30:00"), "2016-07-01 17:30:00+05:30");
  EXPECT_EQ(noon_in("Fixed/UTC-03:00:00"), "2016-07-01 09:00:00-03");
}

TEST_F(PostgresSession, NoticesGoToTheLog) {
  Lines log;
  const auto into = warehouse([&](std::string_view line) { log.emplace_back(line); });
  into->script()->execute("drop table if exists t");
  EXPECT_THAT(log, ElementsAre("drop table if exists t", "-- NOTICE: table \"t\" does not exist, skipping"));
}

TEST_F(PostgresSource, APolicyIsAnErrorAndNotFewerRows) {
  db.execute(
      "create table t as select 1 as id; alter table t enable row level security; grant select on t to "
      "public");
  url_options["options"] = "-c role=pg_monitor";
  EXPECT_EQ(failure_of([&] { lines_of(*source()->read("select * from t")); }),
            "rejected: pg: query would be affected by row-level security policy for table \"t\"");
}

TEST_F(PostgresSource, TakesOneStatementAndChangesNothing) {
  db.execute("create table t as select 1 as id");
  EXPECT_EQ(failure_of([&] { source()->read("select 1; drop table t"); }),
            "rejected: pg: cannot insert multiple commands into a prepared statement");
  EXPECT_EQ(failure_of([&] { lines_of(*source()->read("delete from t returning id")); }),
            "rejected: pg: cannot execute DELETE in a read-only transaction");
  EXPECT_THAT(lines_of(*source()->read("select id from t -- a comment")), ElementsAre("1"));
}

TEST_F(PostgresSource, DescribesColumnsAndTheKeyInItsOrder) {
  db.execute(R"(create domain code as varchar(3) not null;
      create table "T" (a int, b code, gone int, c numeric(5,2), d int generated always as (a * 2) stored,
                        primary key (b, a) include (c));
      alter table "T" drop column gone)");
  const SourceTable table = source()->describe({"", "T"});
  EXPECT_THAT(table.primary_key, ElementsAre("b", "a"));
  ASSERT_EQ(table.columns.size(), 4);
  EXPECT_EQ(table.columns[1].type.precision, 3);
  EXPECT_FALSE(table.columns[1].nullable);
  EXPECT_EQ(table.columns[2].type.scale, 2);
  EXPECT_TRUE(table.columns[3].generated);
  EXPECT_EQ(failure_of([&] { source()->describe({"", "t"}); }), "schema: pg: there is no table or view t");
}

TEST_F(PostgresSource, AllReadsSeeOneMoment) {
  db.execute("create table a as select 1 as id; create table b as select 1 as id");
  const auto from = source();
  EXPECT_THAT(lines_of(*from->read("table a")), ElementsAre("1"));
  db.execute("update b set id = 2");
  EXPECT_THAT(lines_of(*from->read("table b")), ElementsAre("1"));
}

TEST_F(PostgresSource, ATableReloadedAfterTheSnapshotIsNotReadAsEmpty) {
  db.execute("create table t as select 1 as id");
  const auto from = source();
  lines_of(*from->read("select 1"));
  db.execute("begin; truncate t; insert into t values (2); commit");
  EXPECT_EQ(failure_of([&] { lines_of(*from->read("table t")); }),
            "unavailable: pg: t was truncated or rewritten after the snapshot was taken");
}

TEST_F(PostgresSource, WaitsForAReloadThatIsUnderWay) {
  db.execute("create table t as select 1 as id");
  const auto loader = client();
  for (const char* statement : {"begin", "truncate t", "insert into t values (2)"}) loader->run(statement);
  auto rows = std::async(std::launch::async, [&] { return lines_of(*source()->read("table t")); });
  await_session("wait_event_type = 'Lock'");
  loader->run("commit");
  EXPECT_THAT(rows.get(), ElementsAre("2"));
}

TEST_F(PostgresSource, AStreamThatIsKilledOrFailsNeverEndsNormally) {
  const auto from = source();
  const auto reader = from->read("select generate_series(1, 1000000000)");
  db.execute(
      "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and query "
      "like 'COPY%'");
  EXPECT_THAT(failure_of([&] { lines_of(*reader); }), ::testing::StartsWith("unavailable: pg: "));
  EXPECT_EQ(failure_of([&] { lines_of(*reader); }), "unavailable: pg: the rows ended early");
  EXPECT_EQ(failure_of([&] {
              lines_of(*source()->read("select 1 / (50000 - g) from generate_series(1, 60000) g"));
            }),
            "bad_value: pg: division by zero");
}

TEST_F(PostgresSource, InterruptStopsTheStatementOnTheServer) {
  const auto from = source();
  auto failure = std::async(
      std::launch::async, [&] { return failure_of([&] { lines_of(*from->read("select pg_sleep(600)")); }); });
  await_session("wait_event = 'PgSleep'");
  from->interrupt();
  EXPECT_EQ(failure.get(), "unavailable: pg: canceling statement due to user request");
}

TEST_F(PostgresSource, AWindowIsAHalfOpenRangeOnEachKindOfTime) {
  db.execute(R"(create table t (id int, d date, w timestamp, i timestamptz, n bigint);
      insert into t select id, w, w, w at time zone 'Asia/Shanghai' from (values
        (1, timestamp '2016-11-13 23:59:59.999999'), (2, '2016-11-14'), (3, '2016-11-14 23:59:59.999999'),
        (4, '2016-11-15'), (5, null)) as v (id, w))");
  const auto from = source();
  for (const char* column : {"d", "w", "i"}) {
    Window window{column, shanghai_midnight("20161114"), shanghai_midnight("20161115")};
    const auto ids = [&] {
      return lines_of(*from->read("select id from t where " + from->condition_for(window, "t")));
    };
    EXPECT_THAT(ids(), ElementsAre("2", "3")) << column;
    window.from.reset();
    EXPECT_THAT(ids(), ElementsAre("1", "2", "3", "5")) << column;
  }
  EXPECT_EQ(from->condition_for({"i", shanghai_midnight("20161114"), shanghai_midnight("20161115")}, "t"),
            "(i >= TIMESTAMPTZ '2016-11-13 16:00:00+00' AND i < TIMESTAMPTZ '2016-11-14 16:00:00+00')");
  EXPECT_EQ(failure_of([&] { from->condition_for({.column = "n"}, "t"); }),
            "schema: pg: n has the type bigint, so it cannot tell which day a row belongs to");
}

TEST_F(PostgresSource, TextThatHoldsTimesIsPutInExactlyOneDay) {
  db.execute(R"(create table t (id int, s varchar(40)); insert into t values (0, null),
      (13, '2016-11-13'), (13, '2016-11-13T23:59:59.999999999'), (13, '2016-11-14 05:59:59+14:00'),
      (14, '2016-11-14'), (14, '2016-11-14 00:00'), (14, '2016-11-13T16:00:00Z'), (14, '2016-11-15T05:59:59.5+14'),
      (15, '2016-11-15'), (15, '2016-11-15 00:00:00.000'), (15, '2016-11-14T16:00:00+0000'))");
  Window window{"s", shanghai_midnight("20161114"), shanghai_midnight("20161115")};
  const auto ids = [&] {
    const auto from = source();
    return lines_of(*from->read("select id from t where " + from->condition_for(window, "t")));
  };
  EXPECT_EQ(ids(), Lines(4, "14"));
  db.execute("insert into t values (99, '')");
  for (const std::string stray : {"", "14/11/2016", "yesterday", "2016-11-14 24:00", "20161114"}) {
    db.execute("update t set s = '" + stray + "' where id = 99");
    EXPECT_EQ(failure_of(ids), "bad_value: pg: invalid input syntax for type date: \"the cursor s holds " +
                                   stray + ", which is not a time such as 2016-11-14 10:00:00\"");
  }
  db.execute("update t set s = '2016-02-30' where id = 99");
  EXPECT_EQ(failure_of(ids), "bad_value: pg: date/time field value out of range: \"2016-02-30\"");
  db.execute("delete from t where id = 99");
  window = {"s", std::nullopt, shanghai_midnight("20161114")};
  EXPECT_THAT(ids(), ElementsAre("0", "13", "13", "13"));
}

}  // namespace
}  // namespace daysync::testing
