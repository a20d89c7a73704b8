#include "connectors/postgres/privileges.hpp"

#include <fmt/format.h>

namespace daysync::postgres {
namespace {

// The first privilege that is lacking, and what it is on. For a table that is missing, that is the right to
// create it or its schema.
constexpr const char* select_lacking_privilege = R"(
SELECT privilege, object, quote_ident(current_user) FROM (
  SELECT (SELECT oid FROM pg_namespace WHERE nspname = $1::text) AS schema) AS s,
  LATERAL (SELECT (SELECT oid FROM pg_class WHERE relnamespace = schema AND relname = $2::text) AS relation) AS r,
  LATERAL (
    SELECT 'CREATE', format('DATABASE %I', current_database())
    WHERE schema IS NULL AND NOT has_database_privilege(current_database(), 'CREATE')
    UNION ALL SELECT 'USAGE', format('SCHEMA %I', $1::text) WHERE NOT has_schema_privilege(schema, 'USAGE')
    UNION ALL SELECT 'CREATE', format('SCHEMA %I', $1::text)
    WHERE relation IS NULL AND NOT has_schema_privilege(schema, 'CREATE')
    UNION ALL SELECT wanted, format('TABLE %I.%I', $1::text, $2::text) FROM unnest($3::text[]) AS wanted
    WHERE NOT has_table_privilege(relation, wanted)) AS lacking (privilege, object)
LIMIT 1)";

void require_on(Session& session, const TableName& table, const std::vector<std::string>& privileges) {
  const Result lacking =
      session.run(select_lacking_privilege, {table.schema, table.name, array_text(privileges)});
  if (lacking.empty()) return;
  throw session.error(
      ErrorCode::rejected,
      fmt::format("{} lacks {} on {}", lacking.text(0, 2), lacking.text(0, 0), lacking.text(0, 1)),
      fmt::format("GRANT {} ON {} TO {}", lacking.text(0, 0), lacking.text(0, 1), lacking.text(0, 2)));
}

}  // namespace

void require_privileges(WarehouseSession& session, const TableName& table) {
  if (session.run("SELECT current_setting('transaction_read_only')::boolean").flag()) {
    throw session.error(ErrorCode::rejected, "its sessions are read-only",
                        "connect to the primary, as a user without default_transaction_read_only");
  }
  require_on(session, session.resolve(TableName{.name = std::string(SqlLedger::table_name)}),
             {"SELECT", "INSERT"});
  require_on(session, table, {"SELECT", "INSERT", "DELETE"});
}

}  // namespace daysync::postgres
