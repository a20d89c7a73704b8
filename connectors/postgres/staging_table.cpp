#include "connectors/postgres/staging_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/postgres/names.hpp"
#include "connectors/postgres/table_change.hpp"
#include "connectors/postgres/types.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

constexpr const char* select_checks = R"(
SELECT format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) FROM pg_constraint
WHERE conrelid = $1 AND contype = 'c' ORDER BY conname)";

// The tablespace, and the owner if it is another role that can be given the table.
constexpr const char* select_home = R"(
SELECT (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace),
  CASE WHEN pg_get_userbyid(relowner) <> current_user AND has_schema_privilege(relowner, relnamespace, 'CREATE')
  THEN relowner::regrole END
FROM pg_class WHERE oid = $1)";

// $2 is the staging table. An index that backs a constraint is matched only by one that does too.
constexpr const char* select_index_statements = R"(
SELECT CASE WHEN k.oid IS NOT NULL THEN format('ALTER TABLE %s ADD %s', $2::text, pg_get_constraintdef(k.oid))
  ELSE format('%s ON %s%s', verb, $2::text, substr(pg_get_indexdef(i.oid),
    length(format('%s %I ON ONLY %I.%I', verb, i.relname, n.nspname, t.relname)) + 1)) END
FROM pg_index AS x JOIN pg_class AS i ON i.oid = x.indexrelid JOIN pg_class AS t ON t.oid = x.indrelid
JOIN pg_namespace AS n ON n.oid = t.relnamespace
LEFT JOIN pg_constraint AS k ON k.conindid = i.oid AND k.conrelid = t.oid AND k.contype IN ('p', 'u', 'x'),
concat('CREATE ', CASE WHEN x.indisunique THEN 'UNIQUE ' END, 'INDEX') AS verb
WHERE t.oid = $1 ORDER BY i.oid)";

// The parent's column, in the type that the plan has for it.
std::string planned_definition(const TableColumn& present, const DraftPlan& plan) {
  const std::string name = quote(present.column.name);
  for (const auto* columns : {&plan.columns, &plan.change.widened}) {
    const auto planned = std::ranges::find(*columns, present.column.name, &Column::name);
    if (planned == columns->end() || planned->type.declared == present.column.type.declared) continue;
    return fmt::format("{} {}{}{}", name, spelling(planned->type),
                       planned->type.kind == TypeKind::text ? present.collation_sql : "", present.rules_sql);
  }
  return fmt::format("{} {}{}{}", name, present.type_sql, present.collation_sql, present.rules_sql);
}

std::vector<std::string> definitions_under(Session& session, const Table& parent, const DraftPlan& plan) {
  std::vector<std::string> definitions;
  definitions.reserve(parent.details.size());
  for (const TableColumn& present : parent.details) definitions.push_back(planned_definition(present, plan));
  std::vector<Column> added = plan.change.added;
  std::erase_if(added, [&](const Column& column) { return parent.find(column.name) != nullptr; });
  std::ranges::move(column_definitions(added), std::back_inserter(definitions));
  std::ranges::move(session.run(select_checks, {parent.oid}).first_column(), std::back_inserter(definitions));
  return definitions;
}

// It spares ATTACH a scan of the rows.
std::string bounds_check(const Partition& partition) {
  std::string condition = partition_condition(sql_dialect, partition);
  for (const PartitionValue& part : partition)
    condition += fmt::format(" AND {} IS NOT NULL", quote(part.column));
  return fmt::format("CONSTRAINT {} CHECK ({})", bounds_constraint, condition);
}

}  // namespace

StagingStatements staging_statements(Session& session, const TableName& staging, const DraftPlan& plan,
                                     const Table* parent) {
  const Partition& partition = plan.slice.partition;
  std::vector<std::string> definitions = parent != nullptr ? definitions_under(session, *parent, plan)
                                                           : column_definitions(plan.change.added, partition);
  if (!partition.empty()) definitions.push_back(bounds_check(partition));
  StagingStatements statements{
      .before_load = {fmt::format("CREATE TABLE {} ({})", quote(staging), fmt::join(definitions, ", "))}};
  if (parent == nullptr) return statements;

  const Result home = session.run(select_home, {parent->oid});
  statements.before_load.front() += home.text(0, 0);
  if (!home.is_null(0, 1))
    statements.before_load.push_back(
        fmt::format("ALTER TABLE {} OWNER TO {}", quote(staging), home.text(0, 1)));
  statements.after_load = session.run(select_index_statements, {parent->oid, quote(staging)}).first_column();
  return statements;
}

}  // namespace daysync::postgres
