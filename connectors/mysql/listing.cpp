#include "connectors/mysql/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "connectors/mysql/dialect.hpp"
#include "core/sql/stamping.hpp"
#include "core/text.hpp"

namespace daysync::mysql {
namespace {

struct Listed {
  ListedTable table;
  bool has_snapshots = false;
  std::vector<std::string> times;  // columns
};

// What a foreign key's action changes fires no trigger, and moves no ON UPDATE column.
bool changes_unstamped(Session& session, const TableName& table) {
  try {
    const std::string definition = session.query("show create table " + dialect.quote(table)).at(0).at(1);
    return std::ranges::any_of(std::array{"ON UPDATE CASCADE", "ON UPDATE SET ", "ON DELETE SET "},
                               [&](const char* action) { return definition.contains(action); });
  } catch (const Error& error) {
    if (error.retryable()) throw;
    return true;
  }
}

void note_column(Listed& one, const TextRows::value_type& row) {
  one.table.columns.push_back(row.at(2));
  if ((row.at(3) != "datetime" && row.at(3) != "timestamp") || row.at(5) == "1") return;
  one.times.push_back(row.at(2));
  const bool stamped = lowercase(row.at(4)).contains("on update ");
  if (stamped && (one.table.stamp.empty() || row.at(2) < one.table.stamp)) one.table.stamp = row.at(2);
}

void note_trigger(Listed& one, const TextRows::value_type& row) {
  const std::string column = column_stamped_by(row.at(2), dialect);
  for (const auto& time : one.times) {
    if (one.table.stamp.empty() && equal_ignoring_case(time, column)) one.table.stamp = time;
  }
}

}  // namespace

// Each view is read by itself, since a join of them takes minutes on a server with many tables.
std::vector<ListedTable> list_tables(Session& session, const TableScope& scope) {
  const auto select = [&](std::string_view list, std::string_view view, std::string_view condition = "true") {
    const std::string_view name = view == "triggers" ? "event_object_table" : "table_name";
    const std::string_view schema = view == "triggers" ? "event_object_schema" : "table_schema";
    std::string schemas = "not in ('mysql', 'information_schema', 'performance_schema', 'sys')";
    if (scope.schema)
      schemas = "= " + (scope.schema->empty() ? "database()" : dialect.literal(*scope.schema));
    return session.query(fmt::format(
        "select {0}, {1}, {2} from information_schema.{3} where {0} {4} and {5}{6}", schema, name, list, view,
        schemas, condition,
        scope.name.empty() ? "" : fmt::format(" and {} = {}", name, dialect.literal(scope.name))));
  };
  std::map<TableName, Listed> found;
  for (const auto& row : select("table_type, engine", "tables")) {
    const TableName name{row.at(0), row.at(1)};
    const bool holds_rows = row.at(2) == "BASE TABLE" || row.at(2) == "SYSTEM VERSIONED";
    found[name] = {.table = {.name = name, .view = !holds_rows}, .has_snapshots = row.at(3) == "InnoDB"};
  }
  const auto each = [&](const TextRows& rows, const auto& take) {
    for (const auto& row : rows) {
      if (const auto one = found.find({row.at(0), row.at(1)}); one != found.end()) take(one->second, row);
    }
  };
  // With a fixed default, a row that is deleted and inserted again has the time that it had.
  constexpr auto column_facts =
      "column_name, data_type, extra, coalesce(column_default, '') regexp '^.?[0-9]'";
  each(select(column_facts, "columns"), note_column);
  each(select("column_name, index_name", "statistics", "seq_in_index = 1"), [](Listed& one, const auto& row) {
    one.table.indexed.push_back(row.at(2));
    one.table.has_primary_key = one.table.has_primary_key || row.at(3) == "PRIMARY";
  });
  each(select("action_statement", "triggers", "event_manipulation = 'UPDATE' and action_timing = 'BEFORE'"),
       note_trigger);
  std::vector<ListedTable> tables;
  tables.reserve(found.size());
  for (auto& [name, one] : found) {
    if (!one.table.stamp.empty() && (!one.has_snapshots || changes_unstamped(session, name)))
      one.table.stamp.clear();
    tables.push_back(std::move(one.table));
  }
  return tables;
}

}  // namespace daysync::mysql
