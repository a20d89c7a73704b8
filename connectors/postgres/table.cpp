#include "connectors/postgres/table.hpp"

#include <algorithm>

#include "connectors/postgres/types.hpp"

namespace daysync::postgres {
namespace {

// Names are compared as text, since a parameter of type name would be cut to fit.
constexpr const char* select_table = R"(
SELECT c.oid, c.relkind = 'p' FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE n.nspname = $1::text AND c.relname = $2::text AND c.relkind IN ('r', 'p', 'v', 'm', 'f'))";

constexpr const char* select_schema_on_path = R"(
SELECT n.nspname FROM unnest(current_schemas(false)) WITH ORDINALITY AS path (name, place)
JOIN pg_namespace AS n ON n.nspname = path.name JOIN pg_class AS c ON c.relnamespace = n.oid
WHERE c.relname = $1::text AND c.relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY place LIMIT 1)";

constexpr const char* select_columns = R"(
SELECT a.attname, a.atttypid, a.atttypmod, a.attnotnull, a.attgenerated <> '', a.attidentity <> '',
  format_type(a.atttypid, a.atttypmod), coalesce((
    SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
    WHERE oid = a.attcollation AND collname <> 'default'), ''),
  concat(CASE WHEN a.attnotnull THEN ' NOT NULL' END,
    CASE a.attgenerated WHEN '' THEN ' DEFAULT ' || pg_get_expr(d.adbin, d.adrelid)
    ELSE ' GENERATED ALWAYS AS (' || pg_get_expr(d.adbin, d.adrelid)
      || CASE a.attgenerated WHEN 's' THEN ') STORED' ELSE ')' END END)
FROM pg_attribute AS a LEFT JOIN pg_attrdef AS d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)";

// conkey leaves out the columns that the index only includes.
constexpr const char* select_primary_key = R"(
SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS part (number, place), pg_attribute
WHERE conrelid = $1 AND contype = 'p' AND attrelid = conrelid AND attnum = number ORDER BY place)";

std::vector<TableColumn> read_columns(Session& session, const std::string& oid) {
  const Result found = session.run(select_columns, {oid});
  std::vector<TypeReference> references;
  references.reserve(found.size());
  for (int row = 0; row < found.size(); ++row) {
    references.push_back(
        {.oid = static_cast<Oid>(std::stoul(found.text(row, 1))), .modifier = std::stoi(found.text(row, 2))});
  }
  std::vector<TableColumn> columns;
  for (ServerType& type : look_up_types(session, references)) {
    const int row = static_cast<int>(columns.size());
    columns.push_back({.column = {.name = found.text(row, 0),
                                  .type = std::move(type.type),
                                  .generated = found.flag(row, 4),
                                  .nullable = !found.flag(row, 3) && !type.not_null},
                       .type_sql = found.text(row, 6),
                       .collation_sql = found.text(row, 7),
                       .rules_sql = found.text(row, 8),
                       .identity = found.flag(row, 5)});
  }
  return columns;
}

}  // namespace

std::vector<Column> Table::columns() const {
  std::vector<Column> columns;
  columns.reserve(details.size());
  for (const TableColumn& detail : details) columns.push_back(detail.column);
  return columns;
}

const TableColumn* Table::find(std::string_view column) const {
  const auto found =
      std::ranges::find_if(details, [&](const TableColumn& detail) { return detail.column.name == column; });
  return found == details.end() ? nullptr : &*found;
}

std::optional<Table> find_table(Session& session, const TableName& name) {
  const std::string schema = name.schema.empty() ? schema_on_path(session, name.name) : name.schema;
  const Result found = session.run(select_table, {schema, name.name});
  if (found.empty()) return std::nullopt;
  return Table{.oid = found.text(),
               .name = {schema, name.name},
               .partitioned = found.flag(0, 1),
               .details = read_columns(session, found.text())};
}

bool table_exists(Session& session, const TableName& name) {
  return !session.run(select_table, {name.schema, name.name}).empty();
}

std::string schema_on_path(Session& session, const std::string& table) {
  const Result found = session.run(select_schema_on_path, {table});
  return found.empty() ? "" : found.text();
}

std::vector<std::string> primary_key_of(Session& session, const Table& table) {
  return session.run(select_primary_key, {table.oid}).first_column();
}

}  // namespace daysync::postgres
