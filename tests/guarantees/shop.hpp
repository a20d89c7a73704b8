#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/support/project.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Lines = std::vector<std::string>;
using ::testing::HasSubstr;

// A SQLite source with one table, item(id, v, optime), and each warehouse in turn.
class Shop : public ::testing::TestWithParam<Engine> {
 protected:
  Shop();

  // `nodes` is the body of the `nodes` key, over connections `rds` and `dw`.
  void configure(const std::string& nodes, const TestDatabase* other_warehouse = nullptr);
  // Inserts or replaces a row, stamped on that day of March 2024.
  void put(int id, const std::string& v, int day);
  // `words` are split at spaces. The result has standard error after standard output.
  std::string daysync(const std::string& words, int exit_code = 0);
  // Runs the command that an earlier one's output tells the user to run.
  void follow_advice(const std::string& output, const std::string& command);
  std::string state(const std::string& node, int day);
  Lines rows(const std::string& table, const std::string& columns = "id, v");
  void lose_state();

  TestDatabase source_{Engine::sqlite};
  TestDatabase warehouse_{GetParam()};
  Project project_{DAYSYNC_BINARY};
};

// 20240301 for 1.
std::string march(int day);

}  // namespace daysync::testing

#define ON_BOTH_WAREHOUSES(suite)                                                            \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values(Engine::sqlite, Engine::postgresql), \
                           ::testing::PrintToStringParamName())
