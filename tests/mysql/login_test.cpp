#include <fmt/format.h>

#include "reading.hpp"

namespace daysync::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using MysqlLogin = MysqlTest;

Endpoint with_tls(const TestDatabase& db, Tls tls, const std::filesystem::path& ca = {}) {
  Endpoint endpoint = db.endpoint();
  endpoint.tls = tls;
  endpoint.tls_ca = ca;
  return endpoint;
}

bool is_encrypted(const Endpoint& endpoint) {
  return read_lines(*open_mysql(endpoint), "show session status like 'Ssl_cipher'").at(0) != "Ssl_cipher|";
}

std::string login_failure(const Endpoint& endpoint) {
  return failure_of([&] { open_mysql(endpoint); });
}

TEST_F(MysqlLogin, LocalhostIsTcpAndSocketIsNot) {
  const std::string client_has_port =
      "select host like '%:%' from information_schema.processlist where id = connection_id()";
  Endpoint endpoint = db.endpoint();
  endpoint.host = "localhost";
  EXPECT_THAT(read_lines(*open_mysql(endpoint), client_has_port), ElementsAre("1"));
  endpoint.options["socket"] = db.server().socket;
  EXPECT_THAT(read_lines(*open_mysql(endpoint), client_has_port), ElementsAre("0"));
}

TEST_F(MysqlLogin, AWrongPasswordIsFinalAndNotShown) {
  Endpoint endpoint = db.endpoint();
  endpoint.password = "hunter2";
  EXPECT_THAT(login_failure(endpoint),
              AllOf(StartsWith("rejected: test: Access denied for user"), Not(HasSubstr("hunter2"))));
}

TEST_F(MysqlLogin, SelectIsAllThatItNeeds) {
  db.execute(fmt::format(
      "create table t (id int primary key, c datetime, v varchar(9) charset gbk); insert into t values (1, "
      "'2016-11-14', '中'); create user {0} identified by 'pw'; grant select on t to {0}",
      db.name()));
  Endpoint endpoint = db.endpoint();
  endpoint.user = db.name();
  endpoint.password = "pw";
  const auto source = open_mysql(endpoint);
  EXPECT_THAT(source->describe({.name = "t"}).primary_key, ElementsAre("id"));
  EXPECT_THAT(read_lines(*source, "select v from t"), ElementsAre("中"));
  db.execute("drop user " + db.name());
}

TEST(MysqlOwnServer, TlsIsUsedAndCheckedAsAsked) {
  const OwnServer server(Engine::mysql, OfferTls::yes);
  const TestDatabase db(server);
  const auto& ca = server.server().ca;
  EXPECT_TRUE(is_encrypted(with_tls(db, Tls::require)));
  EXPECT_TRUE(is_encrypted(with_tls(db, Tls::prefer)));
  EXPECT_FALSE(is_encrypted(with_tls(db, Tls::off)));
  EXPECT_TRUE(is_encrypted(with_tls(db, Tls::verify_ca, ca)));
  EXPECT_TRUE(is_encrypted(with_tls(db, Tls::verify, ca)));

  const auto untrusted = AllOf(StartsWith("rejected: test: TLS/SSL error: "), HasSubstr("certificate"));
  EXPECT_THAT(login_failure(with_tls(db, Tls::verify_ca)), untrusted);
  EXPECT_THAT(login_failure(with_tls(db, Tls::verify)), untrusted);

  Endpoint by_another_name = with_tls(db, Tls::verify_ca, ca);
  by_another_name.host = "localhost";
  EXPECT_TRUE(is_encrypted(by_another_name));
  by_another_name.tls = Tls::verify;
  EXPECT_THAT(login_failure(by_another_name), untrusted);

  Endpoint wrong_password = with_tls(db, Tls::require);
  wrong_password.password = "hunter2";
  EXPECT_THAT(login_failure(wrong_password), StartsWith("rejected: test: Access denied for user"));
}

TEST(MysqlOwnServer, AServerWithoutTlsIsNeverSentTheLogin) {
  const OwnServer server(Engine::mysql);
  const TestDatabase db(server);
  db.execute("set global log_output = 'TABLE', global general_log = on");
  const auto logins_seen = [&] {
    return db.value(
        "select count(*) from mysql.general_log where command_type = 'Connect' "
        "and argument like '%stranger%'");
  };
  Endpoint endpoint = db.endpoint();
  endpoint.user = "stranger";
  for (const Tls tls : {Tls::require, Tls::verify_ca, Tls::verify}) {
    endpoint.tls = tls;
    EXPECT_EQ(login_failure(endpoint), "rejected: test: the server offers no TLS, so the login was not sent");
  }
  EXPECT_EQ(logins_seen(), "0");

  endpoint.tls = Tls::prefer;
  EXPECT_THAT(login_failure(endpoint), StartsWith("rejected: test: Access denied for user 'stranger'"));
  EXPECT_NE(logins_seen(), "0");
}

TEST(MysqlOwnServer, ItsDefaultsChangeNoResult) {
  const OwnServer server(Engine::mysql);
  const TestDatabase db(server);
  const std::string time_limit = is_mariadb(db) ? "max_statement_time" : "max_execution_time";
  db.execute(fmt::format(
      "create table t (c char(5), ts timestamp null); insert into t values ('a', '2016-11-14'), ('b', null); "
      "set global sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH', global sql_select_limit = "
      "1, "
      "global max_join_size = 1, global group_concat_max_len = 4, global time_zone = '-07:00', "
      "global net_write_timeout = 1, global wait_timeout = 100, global {} = 10000; "
      "set global transaction isolation level read uncommitted",
      time_limit));
  const auto source = open_mysql(db.endpoint());
  db.execute("insert into t values ('late', null)");

  EXPECT_THAT(read_lines(*source, "select * from t"), ElementsAre("a|2016-11-14 00:00:00+00:00", "b|NULL"));
  EXPECT_THAT(read_lines(*source, "select group_concat(c, c, c) from t"), ElementsAre("aaa,bbb"));
  EXPECT_THAT(read_lines(*source, R"(select "x" || )" + mysql_connector().dialect.literal(R"(\'\)")),
              ElementsAre(R"(x\'\)"));
  EXPECT_THAT(read_lines(*source, "select @@net_write_timeout, @@wait_timeout, @@" + time_limit + " = 0"),
              ElementsAre("2147483|2147483|1"));
}

TEST(MysqlOwnServer, ItsDeathMayPass) {
  const OwnServer server(Engine::mysql, OfferTls::yes);
  const TestDatabase db(server);
  db.execute(
      "create table n as with recursive r (i) as (select 1 union all select i + 1 from r where i < 1000) "
      "select i from r");
  const auto source = open_mysql(db.endpoint());
  const auto reader = source->read("select a.i from n a, n b, n c");
  server.kill();
  EXPECT_THAT(failure_of([&] {
                for (RowBatch rows; reader->next(rows);) {
                }
              }),
              StartsWith("unavailable: test: "));
  EXPECT_THAT(login_failure(db.endpoint()),
              StartsWith("unavailable: test: Can't connect to server on '127.0.0.1'"));
}

}  // namespace
}  // namespace daysync::testing
