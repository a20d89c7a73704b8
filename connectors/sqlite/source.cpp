#include "connectors/sqlite/source.hpp"

#include <fmt/format.h>

#include <map>

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/column_types.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "connectors/sqlite/text_order.hpp"
#include "connectors/sqlite/user_sql.hpp"
#include "core/data/value_text.hpp"
#include "core/engine/source.hpp"
#include "core/error.hpp"
#include "core/sql/value_literal.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

constexpr std::chrono::seconds source_patience{60};
// Between two clocks, or a clock and its offset, there are less than this many days.
constexpr int days_of_slack = 2;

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

  // Text sorts by the date that it starts with, so a range of text finds the candidates through an index.
  std::string condition_for(const Window& window, const std::string& relation) override {
    const std::string& column = window.column;
    require_times(column, relation);
    const std::string until =
        fmt::format("{} < '{}' AND {}", column, (window.until.date + days_of_slack + 1).iso(),
                    is_before(column, window.until));
    if (!window.from) return fmt::format("({} IS NULL OR ({}))", column, until);
    return fmt::format("({} >= '{}' AND {} AND NOT {})", column, (window.from->date - days_of_slack).iso(),
                       until, is_before(column, *window.from));
  }

  std::optional<std::string> literal(Value value, const ColumnType& /*type*/) override {
    // As text it also matches a column that keeps a decimal's digits.
    if (value.kind() == ValueKind::decimal) return dialect.literal(value.bytes());
    return standard_literal(dialect, value);
  }

  void interrupt() noexcept override { database_.interrupt(); }

 private:
  // Not before rows are read: in a file with no write-ahead log, a snapshot keeps every writer waiting. The
  // read refreshes the schema, against which the next statement is compiled.
  void hold_snapshot() {
    if (!database_.in_transaction()) database_.execute("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1");
  }

  // A value that is no time would be in no day's window, and may sort anywhere.
  void require_times(const std::string& column, const std::string& relation) {
    hold_snapshot();
    Statement stray =
        prepare_select(database_, fmt::format("SELECT {0} FROM {1} WHERE {0} IS NOT NULL AND {2} LIMIT 1",
                                              column, relation, is_no_time(column)));
    if (!stray.step()) return;
    throw Error(
        ErrorCode::bad_value,
        fmt::format("the cursor {} of {} holds {}, which is not a date or time such as 2016-11-14 10:00:00",
                    column, relation, display(stray.value(0))),
        "correct the value, or choose the day's rows with a `where` that suits the column");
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
