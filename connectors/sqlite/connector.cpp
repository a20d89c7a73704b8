#include "connectors/sqlite/connector.hpp"

#include "connectors/sqlite/column_types.hpp"
#include "connectors/sqlite/source.hpp"
#include "connectors/sqlite/warehouse.hpp"

namespace daysync {

const Connector& sqlite_connector() {
  static const Connector connector{.name = std::string(sqlite::engine_name),
                                   .schemes = {"sqlite"},
                                   .address = Connector::Address::file,
                                   .dialect = sqlite::dialect,
                                   .single_writer = true,
                                   .open_source = sqlite::open_source,
                                   .open_warehouse = sqlite::open_warehouse};
  return connector;
}

}  // namespace daysync
