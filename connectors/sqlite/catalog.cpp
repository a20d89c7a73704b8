#include "connectors/sqlite/catalog.hpp"

#include <fmt/format.h>

#include "connectors/sqlite/column_types.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {

void require_own_schema(const TableName& table) {
  if (table.schema.empty() || equal_ignoring_case(table.schema, "main")) return;
  throw Error(ErrorCode::schema, fmt::format("{}: a SQLite file has no schemas", table.text()),
              fmt::format("leave out \"{}.\"", table.schema));
}

std::vector<Column> table_columns(const Database& database, const std::string& table) {
  // A primary key with no index is the rowid, which turns NULL into a new number. `hidden` is 1 for the
  // arguments of a virtual table, and more for a generated column.
  Statement rows = database.prepare(R"(
      SELECT name,
             iif(type LIKE 'any' AND EXISTS (SELECT 1 FROM pragma_table_list(?1) WHERE strict), '', type),
             dflt_value,
             hidden > 1,
             "notnull" OR (pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'))
      FROM pragma_table_xinfo(?1) WHERE hidden <> 1 ORDER BY cid)");
  rows.with(table);
  std::vector<Column> columns;
  while (rows.step()) {
    columns.push_back({.name = std::string(rows.text(0)),
                       .type = warehouse_type(rows.text(1), rows.text(2) == any_type_mark),
                       .generated = rows.integer(3) != 0,
                       .nullable = rows.integer(4) == 0});
  }
  return columns;
}

std::vector<std::string> primary_key(const Database& database, const std::string& table) {
  Statement rows = database.prepare("SELECT name FROM pragma_table_info(?1) WHERE pk ORDER BY pk");
  rows.with(table);
  std::vector<std::string> names;
  while (rows.step()) names.emplace_back(rows.text(0));
  return names;
}

}  // namespace daysync::sqlite
