#include "daemon/connectors.hpp"

#include <array>

#include "connectors/mysql/connector.hpp"
#include "connectors/postgres/connector.hpp"
#include "connectors/sqlite/connector.hpp"

namespace daysync {

std::span<const Connector* const> all_connectors() {
  static const std::array connectors{&mysql_connector(), &postgres_connector(), &sqlite_connector()};
  return connectors;
}

}  // namespace daysync
