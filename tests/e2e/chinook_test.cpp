// The whole of a public sample database, on every route.
#ifdef DAYSYNC_CHINOOK

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "core/text.hpp"
#include "tests/support/project.hpp"
#include "tests/support/route.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {
namespace {

// The servers' scripts begin by dropping, creating and entering a database of their own, which is left out.
std::string chinook_script(Engine engine) {
  const std::string file = (engine == Engine::postgresql ? "postgres" : to_string(engine)) + ".sql";
  const std::string script = read_file(std::filesystem::path(DAYSYNC_CHINOOK) / file);
  return script.substr(script.find("CREATE TABLE"));
}

std::vector<std::string> table_names(const TestDatabase& database) {
  if (database.engine() == Engine::sqlite)
    return database.lines("select name from sqlite_master where type = 'table'");
  return database.lines(
      fmt::format("select table_name from information_schema.tables where table_schema = '{}'",
                  database.engine() == Engine::mysql ? database.name() : "public"));
}

TextRows sorted_rows(const TestDatabase& database, const std::string& table) {
  const char quote = database.engine() == Engine::mysql ? '`' : '"';
  TextRows rows = database.query(fmt::format("select * from {0}{1}{0}", quote, table));
  std::ranges::sort(rows);
  return rows;
}

class Chinook : public ::testing::TestWithParam<Route> {};

TEST_P(Chinook, EveryValueArrivesUnchanged) {
  const TestDatabase source(GetParam().source);
  const TestDatabase warehouse(GetParam().warehouse);
  source.execute(chinook_script(source.engine()));
  const Project project(DAYSYNC_BINARY);
  const std::vector<std::string> tables = table_names(source);
  std::string yaml = fmt::format("state_dir: state\nconnections:\n  shop: {}\n  dw: {}\nnodes:\n",
                                 source.url(), warehouse.url());
  for (const std::string& table : tables) {
    yaml += fmt::format("  {0}: {{kind: full, from: shop.{1}, to: dw.ods_{0}}}\n", lowercase(table), table);
  }
  project.configure(yaml);

  const ProcessResult run = project.daysync({"run", "--date", "20161114"});
  ASSERT_EQ(run.exit_code, 0) << run;

  std::size_t compared = 0;
  for (const std::string& table : tables) {
    const TextRows expected = sorted_rows(source, table);
    const TextRows copied = sorted_rows(warehouse, "ods_" + lowercase(table));
    ASSERT_EQ(copied.size(), expected.size()) << table;
    for (std::size_t row = 0; row < expected.size(); ++row) ASSERT_EQ(copied[row], expected[row]) << table;
    compared += expected.size();
  }
  EXPECT_EQ(compared, 15'607U);
}

INSTANTIATE_TEST_SUITE_P(, Chinook, ::testing::ValuesIn(all_routes()), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing

#endif
