#include "connectors/postgres/warehouse_session.hpp"

#include <fmt/format.h>

#include "connectors/postgres/names.hpp"
#include "connectors/postgres/table.hpp"
#include "connectors/postgres/types.hpp"

namespace daysync::postgres {
namespace {

std::string default_schema_of(Session& session) {
  const Result schema = session.run("SELECT current_schema()");
  if (schema.is_null(0, 0)) {
    throw session.error(
        ErrorCode::rejected,
        "no schema on the search_path exists and may be used, so there is none for the receipts",
        "create the schema, or grant the user USAGE and CREATE on it");
  }
  return schema.text();
}

// A schema that appears earlier on the search path must not hide the receipts that there are.
TableName ledger_table_of(Session& session, const std::string& default_schema) {
  const std::string name(SqlLedger::table_name);
  const std::string schema = schema_on_path(session, name);
  return {schema.empty() ? default_schema : schema, name};
}

}  // namespace

const Dialect& SharedSql::dialect() const {
  return sql_dialect;
}

std::int64_t SharedSql::execute(const std::string& statement) {
  return logging_ == Logging::on ? session_.execute(statement) : session_.run(statement).changed_rows();
}

std::vector<TextRow> SharedSql::select(const std::string& select) {
  const Result found = session_.run(select);
  std::vector<TextRow> rows(found.size(), TextRow(found.width()));
  for (int row = 0; row < found.size(); ++row) {
    for (int column = 0; column < found.width(); ++column) {
      if (!found.is_null(row, column)) rows[row][column] = found.text(row, column);
    }
  }
  return rows;
}

// A database's default collation finds texts equal only if their bytes are, and unlike "C" it suits the usual
// index.
std::string SharedSql::compared(const std::string& value, const ColumnType& type) const {
  if (type.kind == TypeKind::text) return value + " COLLATE \"default\"";
  return is_compared_as_text(type) ? fmt::format("({}) COLLATE \"default\"", own_text(value)) : value;
}

std::string SharedSql::ordered(const std::string& value, const ColumnType& type) const {
  return type.kind == TypeKind::text || type.kind == TypeKind::json ? value + "::text COLLATE \"C\"" : value;
}

std::string SharedSql::converted(const std::string& value, const ColumnType& type,
                                 const ColumnType& target) const {
  return conversion(value, type, target);
}

WarehouseSession::WarehouseSession(const Endpoint& endpoint, const SessionTime& time, SqlLog log)
    : Session(endpoint, time, std::move(log)),
      lock_wait_(seconds_option(endpoint, "lock_wait", std::chrono::minutes(5))),
      default_schema_(default_schema_of(*this)),
      ledger_table_(ledger_table_of(*this, default_schema_)),
      ledger_(ledger_sql_, {.schema = ledger_table_.schema,
                            .id_type = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
                            .time_type = "TIMESTAMPTZ",
                            .exists = [this] { return table_exists(*this, ledger_table_); }}) {}

bool WarehouseSession::has_same_schemas() {
  return default_schema_of(*this) == default_schema_ &&
         ledger_table_of(*this, default_schema_) == ledger_table_;
}

TableName WarehouseSession::resolve(const TableName& table) {
  TableName resolved{fitted_name(table.schema), fitted_name(table.name)};
  if (resolved.schema.empty()) resolved.schema = schema_on_path(*this, resolved.name);
  if (resolved.schema.empty()) resolved.schema = default_schema_;
  return resolved;
}

Slice WarehouseSession::resolve(const Slice& slice) {
  for (const PartitionValue& part : slice.partition) {
    if (part.column.size() > longest_name) {
      throw error(
          ErrorCode::schema,
          fmt::format("the partition column \"{}\" has a name of over {} bytes", part.column, longest_name),
          "give it a shorter one");
    }
  }
  return {resolve(slice.table), slice.partition};
}

void WarehouseSession::change_briefly(const TableName& table, const std::function<void()>& change) {
  postgres::change_briefly(*this, table, lock_wait_, change);
}

// Under the lock, one session creates the ledger, and ids rise in the order of commits, as Ledger::after()
// needs. Deferred constraints come first, so that its holder waits for nobody.
void WarehouseSession::record(std::span<const Receipt> receipts) {
  run("SET CONSTRAINTS ALL IMMEDIATE");
  if (receipts.empty()) return;
  lock_structure(*this, ledger_table_);
  ledger_.create();
  for (const Receipt& receipt : receipts) ledger_.append(receipt);
}

}  // namespace daysync::postgres
