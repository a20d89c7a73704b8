#include "connectors/sqlite/join_indexes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "connectors/sqlite/outer_joins.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "connectors/sqlite/user_sql.hpp"
#include "core/error.hpp"
#include "core/relational/slice_queries.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

using Plan = std::vector<std::string>;

bool has_line(const Plan& plan, std::string_view start) {
  return std::ranges::any_of(plan, [&](const std::string& line) { return line.starts_with(start); });
}

// Whether the plan finds the operand's rows by all of the columns, as in SEARCH b USING INDEX i (uid=?).
bool is_looked_up(const Plan& plan, const OuterJoin& join) {
  return std::ranges::any_of(plan | std::views::transform(lowercase), [&](const std::string& line) {
    const auto uses = [&](const std::string& column) {
      return line.contains("(" + lowercase(column) + "=?") || line.contains(" " + lowercase(column) + "=?");
    };
    return line.starts_with("search " + lowercase(join.name()) + " ") &&
           (uses("rowid") || std::ranges::all_of(join.columns, uses));
  });
}

// A table made from the rows compares them as the SELECT would only if each result is a stored column, with
// no collation of its own.
bool can_be_copied(const Database& database, const Statement& select) {
  for (int i = 0; i < select.width(); ++i) {
    const char* table = sqlite3_column_table_name(select.handle(), i);
    const char* collation = nullptr;
    if (table == nullptr ||
        sqlite3_table_column_metadata(database.handle(), sqlite3_column_database_name(select.handle(), i),
                                      table, sqlite3_column_origin_name(select.handle(), i), nullptr,
                                      &collation, nullptr, nullptr, nullptr) != SQLITE_OK ||
        !equal_ignoring_case(collation, "binary")) {
      return false;
    }
  }
  const Plan plan = database.plan_of(select);
  return !has_line(plan, "COMPOUND") && !has_line(plan, "MERGE");
}

class JoinIndexes {
 public:
  JoinIndexes(Session& session, bool may_copy) : session_(session), may_copy_(may_copy) {}

  // Returns what to put in the place of the operand, if anything.
  std::optional<std::string> serve(const OuterJoin& join) {
    const std::string select = fmt::format("SELECT * FROM {}", text_of(join.operand));
    const std::optional<Statement> rows = stand_alone(select);
    if (!rows) return std::nullopt;
    const std::vector<Column> present = result_columns(*rows);
    std::vector<std::string> columns = join.columns;
    std::erase_if(columns, [&](const std::string& name) { return !find_column(present, name); });
    if (columns.empty()) return std::nullopt;
    if (const auto table = stored_table(join.operand)) {
      add_index(*table, columns);
      return std::nullopt;
    }
    if (!may_copy_ || !can_be_copied(session_.database(), *rows)) return std::nullopt;
    const TableName copy = new_name("temp");
    session_.execute(fmt::format("CREATE TABLE {} AS {}", dialect.quote(copy), select));
    drops_.push_back("DROP TABLE " + dialect.quote(copy));
    add_index(copy, columns);
    const bool needs_alias = join.alias.empty() && !join.name().empty();
    return dialect.quote(copy) + (needs_alias ? " AS " + dialect.quote(join.name()) : "");
  }

  // After a failure, the script's rollback does this.
  void drop() {
    for (const std::string& statement : drops_ | std::views::reverse) session_.execute(statement);
  }

 private:
  // Nothing if it needs names from the rest of the statement.
  std::optional<Statement> stand_alone(const std::string& select) {
    try {
      return prepare_select(session_.database(), select);
    } catch (const Error& error) {
      if (error.retryable()) throw;
      return std::nullopt;
    }
  }

  // Nothing for a view, a virtual table or a SELECT. A temporary table hides another of its name.
  std::optional<TableName> stored_table(SqlTokens operand) {
    if (!operand.back().is_name()) return std::nullopt;
    Statement found = session_.database().prepare(
        "SELECT schema, name, type = 'table' AND name NOT LIKE 'sqlite^_%' ESCAPE '^' FROM "
        "pragma_table_list(?1) "
        "WHERE ?2 COLLATE NOCASE IN ('', schema) ORDER BY schema <> 'temp', schema <> 'main'");
    found.with(operand.back().name(dialect), operand.size() > 1 ? operand.front().name(dialect) : "");
    if (!found.step() || found.integer(2) == 0) return std::nullopt;
    return TableName{std::string(found.text(0)), std::string(found.text(1))};
  }

  void add_index(const TableName& table, std::span<const std::string> columns) {
    const std::string index = dialect.quote(new_name(table.schema));
    session_.execute(fmt::format("CREATE INDEX {} ON {} ({})", index, dialect.quote(table.name),
                                 quoted_list(dialect, columns)));
    drops_.push_back("DROP INDEX " + index);
  }

  // Unlike any name that index_slice() gives.
  TableName new_name(const std::string& schema) const {
    return {schema, fmt::format("_daysync_join{}", drops_.size())};
  }

  Session& session_;
  bool may_copy_;
  std::vector<std::string> drops_;
};

Plan plan_of_statement(Session& session, const std::string& statement) {
  return session.database().plan_of(prepare_in_transaction(session.database(), statement));
}

void note_scanned_joins(Session& session, const std::string& statement) {
  const Plan plan = plan_of_statement(session, statement);
  const std::vector<SqlToken> tokens = tokenize_sql(statement, dialect);
  for (const OuterJoin& join : find_outer_joins(tokens)) {
    if (has_line(plan, "SEARCH " + join.name() + " ")) continue;
    session.log(fmt::format(
        "-- the outer join on line {} reads all of its right side for each row; if that is large, "
        "put it in a table first, and join on plain columns of one type",
        join.operand.front().line));
  }
}

}  // namespace

std::int64_t with_join_indexes(Session& session, const std::string& statement,
                               const std::function<std::int64_t(const std::string&)>& run) {
  const std::vector<SqlToken> tokens = tokenize_sql(statement, dialect);
  const std::vector<OuterJoin> joins = find_outer_joins(tokens);
  const Plan plan = joins.empty() ? Plan() : plan_of_statement(session, statement);
  if (!has_line(plan, "RIGHT-JOIN")) return run(statement);

  // Apart from its WITH, a name could mean another table.
  JoinIndexes indexes(session,
                      std::ranges::none_of(tokens, [](const SqlToken& token) { return token.is("with"); }));
  std::string served;
  const char* done = statement.data();
  for (const OuterJoin& join : joins) {
    const std::string_view operand = text_of(join.operand);
    if (operand.data() < done || is_looked_up(plan, join)) continue;
    if (const auto copy = indexes.serve(join)) {
      served.append(done, operand.data()).append(" ").append(*copy).append(" ");
      done = operand.data() + operand.size();
    }
  }
  served.append(done, statement.data() + statement.size());
  note_scanned_joins(session, served);
  const std::int64_t rows = run(served);
  indexes.drop();
  return rows;
}

}  // namespace daysync::sqlite
