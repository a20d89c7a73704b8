#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/mysql/connector.hpp"
#include "core/engine/source.hpp"
#include "core/error.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Lines = std::vector<std::string>;

SessionTime session_time(const std::string& zone, const std::string& date = "2016-11-14");
std::unique_ptr<Source> open_mysql(const Endpoint& endpoint, const SessionTime& time = {});

// A row as "1|text|NULL|x00ff|<zero>|<invalid 2024-05-00>".
Lines read_lines(Source& source, const std::string& select);

// "code: message" of the Error that `action` throws.
std::string failure_of(const std::function<void()>& action);

bool is_mariadb(const TestDatabase& database);

class MysqlTest : public ::testing::Test {
 protected:
  Lines read(const std::string& select) const { return read_lines(*open_mysql(db.endpoint()), select); }

  TestDatabase db{Engine::mysql};
};

}  // namespace daysync::testing
