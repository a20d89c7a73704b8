#include "connectors/postgres/connector.hpp"

#include "connectors/postgres/names.hpp"
#include "connectors/postgres/source.hpp"
#include "connectors/postgres/warehouse.hpp"

namespace daysync {

const Connector& postgres_connector() {
  static const Connector connector{.name = std::string(postgres::engine_name),
                                   .schemes = {"postgresql", "postgres"},
                                   .url_options = {"application_name", "connect_timeout", "host", "lock_wait",
                                                   "options", "sslcert", "sslkey"},
                                   .dialect = postgres::sql_dialect,
                                   .open_source = postgres::open_source,
                                   .open_warehouse = postgres::open_warehouse};
  return connector;
}

}  // namespace daysync
