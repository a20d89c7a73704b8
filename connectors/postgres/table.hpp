#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/session.hpp"
#include "core/data/column.hpp"
#include "core/data/slice.hpp"

namespace daysync::postgres {

struct TableColumn {
  Column column;
  std::string type_sql;  // its domain, if it has one
  std::string collation_sql;
  std::string rules_sql;  // NOT NULL, DEFAULT, GENERATED
  bool identity = false;
};

// A table or view as the catalogue has it. Reading one keeps no lock on it.
struct Table {
  std::string oid;
  TableName name;  // with its schema
  bool partitioned = false;
  std::vector<TableColumn> details;

  std::vector<Column> columns() const;
  const TableColumn* find(std::string_view column) const;
};

// Without a schema, the first of that name on the search path.
std::optional<Table> find_table(Session& session, const TableName& name);
bool table_exists(Session& session, const TableName& name);
// Empty if the search path has no such table.
std::string schema_on_path(Session& session, const std::string& table);

std::vector<std::string> primary_key_of(Session& session, const Table& table);

}  // namespace daysync::postgres
