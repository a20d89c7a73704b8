#include "shop.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace daysync::testing {

std::string march(int day) {
  return fmt::format("202403{:02}", day);
}

Shop::Shop() {
  source_.execute("create table item (id integer primary key, v text, optime datetime)");
}

void Shop::configure(const std::string& nodes, const TestDatabase* other_warehouse) {
  project_.configure(fmt::format(
      "timezone: Asia/Shanghai\nstate_dir: state\nconnections:\n  rds: \"{}\"\n  dw: \"{}\"\nnodes:\n{}",
      source_.url(), (other_warehouse != nullptr ? *other_warehouse : warehouse_).url(), nodes));
}

void Shop::put(int id, const std::string& v, int day) {
  source_.execute(fmt::format(
      "insert or replace into item (id, v, optime) values ({}, '{}', '2024-03-{:02} 10:00:00')", id, v, day));
}

std::string Shop::daysync(const std::string& words, int exit_code) {
  std::istringstream stream(words);
  const auto result = project_.daysync({std::istream_iterator<std::string>(stream), {}});
  EXPECT_EQ(result.exit_code, exit_code) << words << "\n" << result;
  return result.out + result.err;
}

void Shop::follow_advice(const std::string& output, const std::string& command) {
  EXPECT_THAT(output, HasSubstr("daysync " + command));
  daysync(command);
}

std::string Shop::state(const std::string& node, int day) {
  return project_.states(march(day))[node];
}

Lines Shop::rows(const std::string& table, const std::string& columns) {
  return warehouse_.lines(fmt::format("select {0} from {1} order by {0}", columns, table));
}

void Shop::lose_state() {
  ASSERT_GT(std::filesystem::remove_all(project_.folder().path() / "state"), 0);
}

}  // namespace daysync::testing
