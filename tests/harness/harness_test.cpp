// Every other test believes what tests/support tells it, so tests/support is tested too.
#include <gmock/gmock.h>

#include <csignal>

#include "core/error.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Process, TakesInputAndEnvironmentAndReportsAllOutput) {
  const ProcessResult result =
      run_process({.argv = {"sh", "-c", "cat; echo $WORD ${HOME-gone} $PWD >&2; exit 3"},
                   .env = {{"WORD", "two"}, {"HOME", std::nullopt}},
                   .input = "one",
                   .directory = "/usr"});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.out, "one");
  EXPECT_EQ(result.err, "two gone /usr\n");
}

TEST(Process, InTheBackgroundCanBeWatchedAndSignalled) {
  Process process({.argv = {"sh", "-c", "echo ready; exec sleep 600"}});
  ASSERT_TRUE(eventually([&] { return process.out() == "ready\n"; }));
  EXPECT_TRUE(process.running());
  process.signal(SIGTERM);
  EXPECT_EQ(process.wait().exit_code, 128 + SIGTERM);
}

class EveryClient : public ::testing::TestWithParam<Engine> {};

TEST_P(EveryClient, ReadsBackAwkwardTextAndTellsNullFromIt) {
  const TestDatabase database(GetParam());
  TextRows expected = {{std::nullopt}};
  std::string script = "create table t (id int, v text); insert into t values (0, null);";
  for (const char* text : {"", "NULL", "\"", R"(""a",b)", "two\nlines\n", " <row>&amp;\t", "李雷😀"}) {
    script += "insert into t values (" + std::to_string(expected.size()) + ", '" + text + "');";
    expected.push_back({text});
  }
  database.execute(script);
  EXPECT_EQ(database.query("select v from t order by id"), expected);
  EXPECT_EQ(database.query("select v from t where id < 0"), TextRows());
  EXPECT_THAT(database.lines("select id, v from t where id < 2 order by id"),
              ::testing::ElementsAre("0|NULL", "1|"));
}

TEST_P(EveryClient, StopsAtTheFirstFailingStatement) {
  const TestDatabase database(GetParam());
  EXPECT_THAT(
      [&] { database.execute("create table t (id int);\ndelete from absent;\ninsert into t values (1);"); },
      ThrowsMessage<Error>(HasSubstr("absent")));
  EXPECT_EQ(database.value("select count(*) from t"), "0");
}

INSTANTIATE_TEST_SUITE_P(, EveryClient, ::testing::Values(Engine::mysql, Engine::postgresql, Engine::sqlite),
                         ::testing::PrintToStringParamName());

class EveryOwnServer : public ::testing::TestWithParam<Engine> {};

TEST_P(EveryOwnServer, KeepsCommittedRowsOverAKill) {
  const OwnServer server(GetParam(), OfferTls::yes);
  const TestDatabase database(server);
  database.execute("create table t (id int); insert into t values (7)");
  server.kill();
  EXPECT_THROW(database.execute("select 1"), Error);
  server.restart();
  EXPECT_EQ(database.value("select id from t"), "7");
}

INSTANTIATE_TEST_SUITE_P(, EveryOwnServer, ::testing::Values(Engine::mysql, Engine::postgresql),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing
