#include "connectors/sqlite/table_changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/row_inserter.hpp"
#include "connectors/sqlite/staging_table.hpp"
#include "core/error.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

// In the order in which they were made.
std::vector<std::string> definitions_of(Session& session, const TableName& table, std::string_view types) {
  Statement rows =
      session.database().prepare(fmt::format("SELECT sql FROM sqlite_schema WHERE tbl_name = ?1 COLLATE "
                                             "NOCASE AND type IN ({}) AND sql NOT NULL ORDER BY rowid",
                                             types));
  rows.with(table.name);
  std::vector<std::string> definitions;
  while (rows.step()) definitions.emplace_back(rows.text(0));
  return definitions;
}

// Whether the statement makes a table with these columns. NOT NULL is left out, as a rowid's is implied.
bool defines(const std::string& create, const TableName& table, std::span<const Column> columns) {
  const Database scratch(":memory:", Database::Mode::write, {});
  try {
    scratch.prepare(create).run();
  } catch (const Error& error) {
    if (error.retryable()) throw;
    return false;
  }
  return std::ranges::equal(table_columns(scratch, table.name), columns,
                            [](const Column& made, const Column& wanted) {
                              return made.name == wanted.name && made.type == wanted.type;
                            });
}

// `create` with the `declared` of one column replaced, so that it defines `columns`. SQLite's own parser says
// which of the places that spell that type is the right one.
std::optional<std::string> with_new_type(const std::string& create, const TableName& table,
                                         std::span<const Column> columns, const std::string& declared,
                                         const ColumnType& type) {
  const std::string text = lowercase(create);
  for (const std::string& old_type :
       {lowercase(type_definition(warehouse_type(declared, true))), lowercase(declared)}) {
    for (auto at = text.find(old_type); at != std::string::npos; at = text.find(old_type, at + 1)) {
      std::string edited = std::string(create).replace(at, old_type.size(), type_definition(type));
      if (defines(edited, table, columns)) return edited;
    }
  }
  return std::nullopt;
}

// To hold any type, a column must not take on an affinity that would alter what it has.
ColumnType widened_type(const ColumnType& present, const ColumnType& wanted) {
  if (wanted.kind != TypeKind::any) return new_column_type(wanted);
  const bool same_affinity = affinity_of(present.declared) == affinity_of(wanted.declared);
  return warehouse_type(same_affinity ? std::string_view(present.declared) : "", true);
}

std::vector<Column> stored_columns(std::vector<Column> columns) {
  std::erase_if(columns, [](const Column& column) { return column.generated; });
  return columns;
}

// SQLite cannot change a column's type. Views name their tables, so they outlive one that is made anew.
void rebuild_table(Session& session, const TableName& table, const std::string& create,
                   const std::vector<Column>& before, const std::vector<Column>& after) {
  const std::vector<std::string> names = names_of(before);
  const std::vector<std::string> attached = definitions_of(session, table, "'index', 'trigger'");
  const std::vector<std::string> key = primary_key(session.database(), table.name);
  const Slice whole{.table = table};
  const Slice staged = create_staging_table(session, "retyped", before);
  insert_into_slice(session, staged, names, select_slice(dialect, whole, names));
  session.execute("DROP TABLE " + dialect.quote(table));
  session.execute(create);
  copy_converting(session, select_slice(dialect, staged, names), before, whole, after, table.text(), key);
  drop_staging_table(session, staged);
  for (const std::string& definition : attached) session.execute(definition);
}

void create_table(Session& session, const Slice& slice, std::vector<Column> columns) {
  for (const auto& [name, value] : slice.partition)
    columns.push_back({.name = name, .type = warehouse_type("TEXT")});
  session.execute(fmt::format("CREATE TABLE {} ({})", dialect.quote(session.spelling_of(slice.table)),
                              column_definitions(columns)));
}

}  // namespace

std::vector<Column> new_table_columns(std::span<const Column> columns, const Partition& partition) {
  std::map<std::string, std::string> spellings;
  std::vector<Column> made;
  for (const Column& column : columns) {
    const auto [other, is_new] = spellings.try_emplace(lowercase(column.name), column.name);
    if (!is_new) {
      throw Error(ErrorCode::schema,
                  fmt::format(R"(the columns "{}" and "{}" have one name in SQLite, which ignores case)",
                              other->second, column.name),
                  "rename one in `columns`, as `new_name: expression`");
    }
    made.push_back({.name = column.name, .type = new_column_type(column.type)});
  }
  for (const auto& [name, value] : partition) {
    const auto [other, is_new] = spellings.try_emplace(lowercase(name), name);
    if (!is_new) {
      throw Error(
          ErrorCode::schema,
          fmt::format(R"(the column "{}" has the name of the partition column "{}")", other->second, name),
          "give the partition another name, or rename the column in `columns`");
    }
  }
  return made;
}

void prepare_table(Session& session, const Slice& slice, const TableChange& change) {
  const std::vector<Column> added = new_table_columns(change.added, slice.partition);
  if (change.create) {
    create_table(session, slice, added);
  } else {
    const std::vector<Column> present = session.columns_of(slice.table);
    std::vector<Column> widened = change.widened;
    for (Column& column : widened) {
      column.type = widened_type(column_named(present, column.name, slice.table).type, column.type);
    }
    retype_columns(session, slice.table, widened);
    for (const Column& column : added) {
      session.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", dialect.quote(slice.table),
                                  column_definitions({&column, 1})));
    }
  }
  require_partition_fits(slice, session.columns_of(slice.table));
  index_slice(session, slice, {});
}

void retype_columns(Session& session, const TableName& table, std::span<const Column> changed) {
  const std::vector<Column> before = session.columns_of(table);
  std::vector<Column> after = before;
  std::vector<std::string> create = definitions_of(session, table, "'table'");
  for (const Column& change : changed) {
    const Column& column = column_named(before, change.name, table);
    if (column.type == change.type) continue;
    after[&column - before.data()].type = change.type;
    const auto edited = create.empty()
                            ? std::nullopt
                            : with_new_type(create.front(), table, after, column.type.declared, change.type);
    if (!edited) {
      throw Error(ErrorCode::schema,
                  fmt::format("{}, column \"{}\": cannot change its type from {} to {}", table.text(),
                              column.name, display(column.type), display(change.type)),
                  "make the table anew with a type that holds the source's values");
    }
    create.front() = *edited;
  }
  if (after != before)
    rebuild_table(session, table, create.front(), stored_columns(before), stored_columns(after));
}

void index_slice(Session& session, const Slice& slice, std::span<const Column> key) {
  std::vector<std::string> terms;
  for (const auto& [column, value] : slice.partition) terms.push_back(dialect.quote(column));
  for (const Column& column : key) terms.push_back(session.compared(dialect.quote(column.name), column.type));
  if (terms.empty()) return;
  const std::string list = fmt::format(" ({})", fmt::join(terms, ", "));
  for (const std::string& definition : definitions_of(session, slice.table, "'index'")) {
    if (definition.ends_with(list)) return;
  }
  // A table that was renamed keeps the names of its indexes.
  Statement taken = session.database().prepare("SELECT 1 FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE");
  TableName index{.schema = slice.table.schema};
  for (int number = 1; index.name.empty() || taken.with(index.name).step(); ++number) {
    index.name = fmt::format("_daysync_{}_{}", slice.table.name, number);
  }
  session.execute(
      fmt::format("CREATE INDEX {} ON {}{}", dialect.quote(index), dialect.quote(slice.table.name), list));
}

}  // namespace daysync::sqlite
