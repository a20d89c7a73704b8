#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/postgres/connector.hpp"
#include "connectors/postgres/session.hpp"
#include "core/engine/source.hpp"
#include "core/engine/warehouse.hpp"
#include "core/error.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Lines = std::vector<std::string>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// "rejected: the message", or "no error".
std::string failure_of(const std::function<void()>& action);
// Each row as "1|a|NULL".
Lines lines_of(RowReader& reader);

Slice day_of(const std::string& table, const std::string& day);

class PostgresTest : public ::testing::Test {
 protected:
  Endpoint endpoint() const;
  std::unique_ptr<Source> source(const SessionTime& time = {}) const;
  std::unique_ptr<Warehouse> warehouse(SqlLog log = {}) const;
  // Another client, which keeps its transaction between statements.
  std::unique_ptr<postgres::Session> client() const;

  // The plan that core would make for the rows of `select`, with the table's drift in it.
  DraftPlan plan_for(Warehouse& warehouse, const Slice& slice, const std::string& select) const;
  // A locked draft, with those rows in it.
  std::unique_ptr<Draft> draft_of(Warehouse& warehouse, const DraftPlan& plan,
                                  const std::string& select) const;
  // Replaces the slice with them, and returns the log.
  std::string load(const Slice& slice, const std::string& select) const;

  // As psql prints it.
  std::string value(const std::string& select) const { return db.value(select).value_or("NULL"); }
  Lines staging_tables() const;
  // Waits until one of this database's sessions is in that state.
  void await_session(const std::string& condition) const;

  TestDatabase db{Engine::postgresql};
  std::map<std::string, std::string> url_options;
};

}  // namespace daysync::testing
