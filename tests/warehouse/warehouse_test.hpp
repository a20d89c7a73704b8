#pragma once

#include <gmock/gmock.h>

#include "connectors/postgres/connector.hpp"
#include "connectors/sqlite/connector.hpp"
#include "tests/loading/loading.hpp"

namespace daysync::testing {

// What every warehouse promises. `db` is the same database through the engine's own client.
class WarehouseTest : public ::testing::TestWithParam<Engine> {
 public:
  static const Connector& connector() {
    return GetParam() == Engine::sqlite ? sqlite_connector() : postgres_connector();
  }
  Loader another_session() const { return {connector(), db.endpoint()}; }

  TestDatabase db{GetParam()};
  Loader dw = another_session();
  std::vector<Column> id_and_name{column("id", TypeKind::int32), column("name", TypeKind::text)};
};

inline auto every_warehouse() {
  return ::testing::Values(Engine::sqlite, Engine::postgresql);
}

}  // namespace daysync::testing
