#include "connectors/postgres/table_change.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "connectors/postgres/dependent_views.hpp"
#include "connectors/postgres/locks.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/refreeze.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/types.hpp"
#include "core/data/type_widening.hpp"

namespace daysync::postgres {
namespace {

constexpr std::array<std::string_view, 6> system_columns{"cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"};

bool names_column(std::span<const Column> columns, const std::string& name) {
  return std::ranges::find(columns, name, &Column::name) != columns.end();
}

Error changed_meanwhile(const Session& session, const TableName& table) {
  return session.error(ErrorCode::unavailable,
                       fmt::format("another session changed or dropped {} during the run", table.text()));
}

std::string alter_statement(const Table& table, const TableChange& change) {
  std::vector<std::string> actions;
  for (const std::string& definition : column_definitions(change.added))
    actions.push_back("ADD COLUMN " + definition);
  for (const Column& column : change.widened) {
    const TableColumn& present = *table.find(column.name);
    // With no USING the server can see that a longer varchar or numeric needs no rewrite.
    const bool by_itself = present.column.type.kind == column.type.kind && !is_padded(present.column.type);
    actions.push_back(fmt::format(
        "ALTER COLUMN {} TYPE {}{}{}", quote(column.name), spelling(column.type),
        column.type.kind == TypeKind::text ? present.collation_sql : "",
        by_itself ? "" : " USING " + conversion(quote(column.name), present.column.type, column.type)));
  }
  return fmt::format("ALTER TABLE {} {}", quote(table.name), fmt::join(actions, ", "));
}

Table existing_table(Session& session, const TableName& name) {
  std::optional<Table> table = find_table(session, name);
  if (!table) throw changed_meanwhile(session, name);
  return std::move(*table);
}

}  // namespace

std::vector<Column> new_table_columns(Session& session, std::span<const Column> columns,
                                      const Partition& partition) {
  std::vector<Column> stored = with_stored_types(session, columns);
  std::set<std::string> taken;
  for (Column& column : stored) {
    column = {.name = fitted_name(column.name), .type = std::move(column.type)};
    std::string_view fault;
    if (!taken.insert(column.name).second) fault = "appears twice";
    if (column.name.empty()) fault = "has no name";
    if (std::ranges::find(system_columns, column.name) != system_columns.end())
      fault = "has a name that PostgreSQL keeps for itself";
    if (std::ranges::find(partition, column.name, &PartitionValue::column) != partition.end())
      fault = "has the name of a partition column";
    if (!fault.empty()) {
      throw session.error(ErrorCode::schema, fmt::format("column \"{}\" {}", column.name, fault),
                          "give it another name, in `columns` or in the query");
    }
  }
  return stored;
}

std::vector<std::string> column_definitions(std::span<const Column> columns, const Partition& partition) {
  std::vector<std::string> definitions;
  for (const Column& column : columns)
    definitions.push_back(quote(column.name) + " " + spelling(column.type));
  for (const PartitionValue& part : partition) definitions.push_back(quote(part.column) + " text");
  return definitions;
}

void create_schema(Session& session, const std::string& schema) {
  const auto exists = [&] {
    return !session.run("SELECT FROM pg_namespace WHERE nspname = $1::text", {schema}).empty();
  };
  if (exists()) return;
  Transaction transaction(session);
  lock_structure(session, {.schema = schema});
  if (!exists()) session.execute("CREATE SCHEMA " + quote(schema));
  transaction.commit();
}

void create_table(Session& session, const Slice& slice, std::span<const Column> columns,
                  std::string_view clause) {
  session.execute(fmt::format("CREATE TABLE {} ({}) {}", quote(slice.table),
                              fmt::join(column_definitions(columns, slice.partition), ", "), clause));
}

DraftPlan with_stored_types(Session& session, DraftPlan plan) {
  for (Column& wider : plan.change.widened) {
    // A longer char(n) would pad the values that are there.
    if (!is_padded(wider.type)) continue;
    wider.type = {.kind = TypeKind::text};
    const auto written = std::ranges::find(plan.columns, wider.name, &Column::name);
    if (written != plan.columns.end()) written->type = wider.type;
  }
  for (std::vector<Column>* columns : {&plan.columns, &plan.change.added, &plan.change.widened}) {
    const bool reported =
        std::ranges::all_of(*columns, [](const Column& column) { return column.type.engine == engine_name; });
    if (!reported) *columns = with_stored_types(session, *columns);
  }
  return plan;
}

TableChange remaining_change(Session& session, const Table& table, const DraftPlan& plan) {
  TableChange change;
  for (const auto* columns : {&plan.change.added, &plan.change.widened, &plan.columns}) {
    for (const Column& column : *columns) {
      if (names_column(change.added, column.name) || names_column(change.widened, column.name)) continue;
      const TableColumn* present = table.find(column.name);
      if (present == nullptr && columns == &plan.change.added) {
        change.added.push_back(column);
      } else if (present != nullptr && holds(present->column.type, column.type)) {
        continue;
      } else if (present != nullptr && columns == &plan.change.widened &&
                 holds(column.type, present->column.type)) {
        change.widened.push_back(column);
      } else {
        throw changed_meanwhile(session, table.name);
      }
    }
  }
  require_movable_views(session, table, change.widened);
  return change;
}

Table fit_table(Session& session, const DraftPlan& plan) {
  Table table = existing_table(session, plan.slice.table);
  const TableChange change = remaining_change(session, table, plan);
  if (change.added.empty() && change.widened.empty()) return table;
  carry_views_over(session, table, change.widened, [&] {
    keep_rows_visible(session, table, [&] { session.execute(alter_statement(table, change)); });
  });
  return existing_table(session, plan.slice.table);
}

}  // namespace daysync::postgres
