#include "connectors/mysql/connector.hpp"

#include "connectors/mysql/dialect.hpp"
#include "connectors/mysql/source.hpp"

namespace daysync {

const Connector& mysql_connector() {
  static const Connector connector{.name = std::string(mysql::engine_name),
                                   .schemes = {"mysql", "mariadb"},
                                   .url_options = {"socket"},
                                   .dialect = mysql::dialect,
                                   .schemas_are_databases = true,
                                   .open_source = mysql::open_source};
  return connector;
}

}  // namespace daysync
