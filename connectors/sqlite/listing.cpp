#include "connectors/sqlite/listing.hpp"

#include <algorithm>
#include <map>

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/column_types.hpp"
#include "core/sql/lexer.hpp"
#include "core/sql/stamping.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

// By the table's name in lower case. Those that fire on other events do not have UPDATE ON in their heading.
std::multimap<std::string, std::string> stamped_columns(const Database& database) {
  std::multimap<std::string, std::string> columns;
  Statement triggers = database.prepare("SELECT tbl_name, sql FROM sqlite_schema WHERE type = 'trigger'");
  while (triggers.step()) {
    const auto tokens = tokenize_sql(triggers.text(1), dialect);
    const auto on = std::ranges::find_if(tokens, [](const SqlToken& token) { return token.is("on"); });
    if (on - tokens.begin() < 2 || !on[-1].is("update") || !on[-2].is("after")) continue;
    columns.emplace(lowercase(triggers.text(0)),
                    column_stamped_by(triggers.text(1), dialect, triggers.text(0)));
  }
  return columns;
}

}  // namespace

std::vector<ListedTable> list_tables(const Database& database, const TableScope& scope) {
  require_own_schema({scope.schema.value_or(""), "*"});
  const auto stamped = stamped_columns(database);
  Statement names = database.prepare(R"(
      SELECT name, type <> 'table' FROM pragma_table_list
      WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
        AND (?1 = '' OR name = ?1 COLLATE NOCASE))");
  Statement columns = database.prepare(R"(
      SELECT name, pk, pk = 1 OR name IN (SELECT part.name FROM pragma_index_list(?1) AS list, pragma_index_info(list.name) AS part
                                          WHERE part.seqno = 0),
             coalesce(dflt_value GLOB '[''"0-9]*', 0)
      FROM pragma_table_xinfo(?1))");
  std::vector<ListedTable> tables;
  for (names.with(scope.name); names.step();) {
    ListedTable& table = tables.emplace_back(
        ListedTable{.name = {"main", std::string(names.text(0))}, .view = names.integer(1) != 0});
    // A broken view, or a virtual table whose module is missing, must not fail the list.
    if (table.view) continue;
    const auto [first, last] = stamped.equal_range(lowercase(table.name.name));
    for (columns.with(table.name.name); columns.step();) {
      const std::string& name = table.columns.emplace_back(columns.text(0));
      table.has_primary_key = table.has_primary_key || columns.integer(1) != 0;
      if (columns.integer(2) != 0) table.indexed.push_back(name);
      // With a fixed default, a row that is deleted and inserted again has the time that it had.
      if (columns.integer(3) != 0) continue;
      if (std::any_of(first, last, [&](const auto& one) { return equal_ignoring_case(one.second, name); }))
        table.stamp = name;
    }
  }
  return tables;
}

}  // namespace daysync::sqlite
