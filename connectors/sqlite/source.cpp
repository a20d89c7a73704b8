#include "connectors/sqlite/source.hpp"

#include <fmt/format.h>

#include <map>

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/column_types.hpp"
#include "connectors/sqlite/listing.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "connectors/sqlite/text_order.hpp"
#include "connectors/sqlite/user_sql.hpp"
#include "connectors/sqlite/window.hpp"
#include "core/engine/source.hpp"
#include "core/error.hpp"
#include "core/sql/value_literal.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

constexpr std::chrono::seconds source_patience{60};

// The storage classes of one column's values.
class SeenClasses {
 public:
  void add(Value value) {
    constexpr std::int64_t exact_in_real = std::int64_t{1} << 53U;
    integer_ |= value.kind() == ValueKind::integer;
    long_integer_ |= value.kind() == ValueKind::integer &&
                     (value.number() > exact_in_real || value.number() < -exact_in_real);
    real_ |= value.kind() == ValueKind::float64;
    text_ |= value.kind() == ValueKind::text;
    binary_ |= value.kind() == ValueKind::binary;
  }

  // The narrowest kind that holds them all.
  TypeKind kind() const {
    const bool number = integer_ || real_;
    if (binary_) return number || text_ ? TypeKind::any : TypeKind::binary;
    if (text_) return number ? TypeKind::any : TypeKind::text;
    if (real_) return long_integer_ ? TypeKind::decimal : TypeKind::float64;
    return integer_ ? TypeKind::int64 : TypeKind::any;
  }

 private:
  bool integer_ = false;
  bool long_integer_ = false;
  bool real_ = false;
  bool text_ = false;
  bool binary_ = false;
};

// SQLite gives an expression no type, and its first values say nothing of the rest, so this reads them all.
void infer_kinds(Statement& select, std::vector<Column>& columns) {
  std::map<int, SeenClasses> untyped;
  for (int i = 0; i < select.width(); ++i) {
    if (columns[i].type.kind == TypeKind::any) untyped.try_emplace(i);
  }
  while (!untyped.empty() && select.step()) {
    for (auto& [i, seen] : untyped) seen.add(select.value(i));
  }
  for (const auto& [i, seen] : untyped) columns[i].type.kind = seen.kind();
}

const std::filesystem::path& existing_file(const Endpoint& endpoint) {
  if (is_missing(endpoint.path)) {
    throw Error(ErrorCode::rejected,
                fmt::format("{}: there is no file {}", endpoint.name, endpoint.path.string()),
                "a relative path in a URL starts from the configuration file's folder");
  }
  return endpoint.path;
}

class SqliteSource final : public Source {
 public:
  SqliteSource(const Endpoint& endpoint, SqlLog log)
      : name_(endpoint.name),
        log_(std::move(log)),
        database_(existing_file(endpoint), Database::Mode::read, source_patience) {
    add_text_orders(database_);
    database_.execute("SELECT 1 FROM sqlite_schema LIMIT 1");  // finds out whether it is a database
  }

  std::vector<ListedTable> list_tables(const TableScope& scope) override {
    return sqlite::list_tables(database_, scope);
  }

  SourceTable describe(const TableName& table) override {
    require_own_schema(table);
    std::vector<Column> columns = table_columns(database_, table.name);
    if (columns.empty()) {
      throw Error(ErrorCode::schema, fmt::format("{} has no table or view \"{}\"", name_, table.name),
                  did_you_mean(table.name, table_names()));
    }
    for (Column& column : columns) column.type = source_type(column.type.declared);
    return {.columns = std::move(columns), .primary_key = primary_key(database_, table.name)};
  }

  std::unique_ptr<RowReader> read(const std::string& select) override {
    if (log_) log_(select);
    hold_snapshot();
    Statement statement = prepare_select(database_, select);
    std::vector<Column> columns = result_columns(statement);
    infer_kinds(statement, columns);
    return std::make_unique<StatementReader>(std::move(statement), std::move(columns));
  }

  std::string condition_for(const Window& window, const std::string& relation) override {
    hold_snapshot();
    require_times(database_, window, relation);
    return window_condition(window);
  }

  std::optional<std::string> literal(Value value, const ColumnType& /*type*/) override {
    // As text it also matches a column that keeps a decimal's digits.
    if (value.kind() == ValueKind::decimal) return dialect.literal(value.bytes());
    return standard_literal(dialect, value);
  }

  std::vector<Source*> share_snapshot(const TableName& /*table*/, int /*count*/) override {
    throw Error(ErrorCode::rejected, name_ + ": SQLite's connections cannot share a snapshot");
  }

  void interrupt() noexcept override { database_.interrupt(); }

 private:
  // Not before rows are read: in a file with no write-ahead log, a snapshot keeps every writer waiting. The
  // read refreshes the schema, against which the next statement is compiled.
  void hold_snapshot() {
    if (!database_.in_transaction()) database_.execute("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1");
  }

  std::vector<std::string> table_names() const {
    Statement rows = database_.prepare("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')");
    std::vector<std::string> names;
    while (rows.step()) names.emplace_back(rows.text(0));
    return names;
  }

  std::string name_;
  SqlLog log_;
  Database database_;
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionTime& /*time*/, SqlLog log) {
  return std::make_unique<SqliteSource>(endpoint, std::move(log));
}

}  // namespace daysync::sqlite
