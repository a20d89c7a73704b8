#pragma once

#include <random>
#include <string>

#include "tests/support/test_database.hpp"
#include "warehouse_model.hpp"

namespace daysync::testing {

// 20240226 for day 0, so the days run over 29 February.
std::string date_of_day(int day);

// A real table, item(id, v, optime, ...), and its rows in memory, changed together at random.
class ChangingSource {
 public:
  ChangingSource(Engine engine, std::mt19937& random);

  const TestDatabase& database() const { return database_; }
  const ModelTable& model() const { return model_; }

  // Inserts, updates and deletes, stamped on `day`. For a day that has been loaded, they are late commits.
  void change_rows(int day);
  // Adds, drops or widens a column.
  void change_schema();

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  std::string write_row(int id, int day);

  TestDatabase database_;
  std::mt19937& random_;
  ModelTable model_;
  std::set<std::string> wide_;
  int serial_ = 0;
};

}  // namespace daysync::testing
