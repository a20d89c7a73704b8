#include "connectors/postgres/source.hpp"

#include <fmt/format.h>

#include "connectors/postgres/copy_reader.hpp"
#include "connectors/postgres/listing.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/table.hpp"
#include "connectors/postgres/types.hpp"
#include "core/data/value_text.hpp"
#include "core/engine/companions.hpp"
#include "core/text.hpp"

namespace daysync::postgres {
namespace {

constexpr const char* select_table_names = R"(
SELECT c.relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND CASE $1::text WHEN '' THEN n.nspname = ANY (current_schemas(false)) ELSE n.nspname = $1::text END)";

// The tables that we have read, and whose file is no longer the one that the snapshot knows. A query sees
// pg_class as of the snapshot, while the functions see it as it is now.
constexpr const char* select_rewritten = R"(
SELECT relation::regclass FROM pg_locks
WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
  AND (pg_identify_object('pg_class'::regclass, relation, 0)).type IN ('table', 'materialized view')
  AND pg_relation_filenode(relation) IS NOT NULL
  AND pg_relation_filenode(relation) IS DISTINCT FROM (SELECT relfilenode FROM pg_class WHERE oid = relation))";

constexpr const char* begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

std::string edge_literal(const DayEdge& edge, TypeKind kind) {
  if (kind == TypeKind::date) return fmt::format("DATE '{}'", edge.date.iso());
  if (kind == TypeKind::timestamp) return fmt::format("TIMESTAMP '{}'", edge.wall_clock);
  return fmt::format("TIMESTAMPTZ '{}+00'", Zone().wall_clock(edge.instant));
}

std::string range_of(const std::string& time, TypeKind kind, const Window& window) {
  const std::string before = fmt::format("{} < {}", time, edge_literal(window.until, kind));
  return window.from ? fmt::format("{} >= {} AND {}", time, edge_literal(*window.from, kind), before)
                     : before;
}

// Each value is read as a date, a wall clock or an instant, by its form, and any other fails the statement.
// A fraction is left out, as the server would round it, perhaps into the next day.
std::string range_of_text(const Window& window) {
  const std::string text = fmt::format("({}::text COLLATE \"C\")", window.column);
  const std::string seconds = fmt::format("regexp_replace({}, '[.][0-9]+', '')", text);
  const std::string date = "^[0-9]{4}-[0-9]{2}-[0-9]{2}";
  const std::string clock = date + "[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?";
  const std::string complaint =
      fmt::format("{} || left({}, 80) || ', which is not a time such as 2016-11-14 10:00:00'",
                  literal("the cursor " + window.column + " holds "), text);
  return fmt::format(
      "CASE WHEN {0} ~ '{1}$' THEN {2} WHEN {0} ~ '{3}$' THEN {4} WHEN {0} ~ "
      "'{1}(Z|[+-][0-9]{{2}}(:?[0-9]{{2}})?)$' THEN {5} "
      "ELSE ({6})::date < 'infinity' END",
      text, clock, range_of(seconds + "::timestamp", TypeKind::timestamp, window), date,
      range_of(text + "::date", TypeKind::date, window),
      range_of(seconds + "::timestamptz", TypeKind::instant, window), complaint);
}

class PostgresSource final : public Source {
 public:
  PostgresSource(const Endpoint& endpoint, const SessionTime& time, SqlLog log)
      : endpoint_(endpoint), time_(time), log_(std::move(log)), session_(endpoint, time, log_) {
    session_.run("SET default_transaction_read_only = on");
  }

  std::vector<ListedTable> list_tables(const TableScope& scope) override {
    return postgres::list_tables(session_, scope);
  }

  SourceTable describe(const TableName& name) override {
    const std::optional<Table> table = find_table(session_, name);
    if (!table) {
      throw session_.error(
          ErrorCode::schema, fmt::format("there is no table or view {}", name.text()),
          did_you_mean(name.name, session_.run(select_table_names, {name.schema}).first_column()));
    }
    return {.columns = table->columns(), .primary_key = primary_key_of(session_, *table)};
  }

  std::unique_ptr<RowReader> read(const std::string& select) override {
    if (!session_.in_transaction()) {
      // Waits for whoever is rewriting these tables, so that the snapshot comes after that.
      session_.describe(select);
      session_.run(begin_snapshot);
    }
    return read_select(session_, select, [this] { refuse_rewritten_tables(); });
  }

  std::string condition_for(const Window& window, const std::string& relation) override {
    const ColumnType type =
        describe_select(session_, fmt::format("SELECT {} FROM {}", window.column, relation)).at(0).type;
    if (type.kind != TypeKind::date && type.kind != TypeKind::timestamp && type.kind != TypeKind::instant &&
        type.kind != TypeKind::text) {
      throw session_.error(
          ErrorCode::schema,
          fmt::format("{} has the type {}, so it cannot tell which day a row belongs to", window.column,
                      spelling(type)),
          "use a date, timestamp or timestamptz column, or choose the day's rows with `where`");
    }
    const std::string range =
        type.kind == TypeKind::text ? range_of_text(window) : range_of(window.column, type.kind, window);
    return window.from ? fmt::format("({})", range) : fmt::format("({} OR {} IS NULL)", range, window.column);
  }

  // A string takes the type of the column that it is compared with.
  std::optional<std::string> literal(Value value, const ColumnType& type) override {
    if (is_compared_as_text(type)) return std::nullopt;  // it may have no =
    if (value.kind() == ValueKind::binary) return sql_dialect.literal("\\x" + hex_digits(value.bytes()));
    std::string text;
    append_text(text, value);
    return sql_dialect.literal(text);
  }

  // extract() gives a slow numeric, and date_part() a double, which has every microsecond until the year
  // 2106.
  std::optional<NumberSql> number_of(const Column& column) override {
    const TypeKind kind = column.type.kind;
    const std::string name = sql_dialect.quote(column.name);
    std::string number = name + "::bigint";
    if (kind == TypeKind::date || kind == TypeKind::timestamp || kind == TypeKind::instant) {
      number = kind == TypeKind::date ? name + " - date '2000-01-01'"
                                      : fmt::format("(date_part('epoch', {}) - 946684800) * 1000000", name);
      number = fmt::format("CASE WHEN {0} BETWEEN '0001-01-01' AND '10000-01-01' THEN ({1})::bigint END",
                           name, number);
    }
    return NumberSql{.number = number, .exclusive_or = "#"};
  }

  std::vector<Source*> share_snapshot(const TableName& table, int count) override {
    const std::string lock = fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", quote(table));
    std::vector<std::unique_ptr<PostgresSource>> others;
    try {
      session_.run(begin_snapshot);
      session_.run(lock);
      const std::string snapshot = session_.run("SELECT pg_export_snapshot()").text();
      while (std::ssize(others) < count) {
        Session& other =
            others.emplace_back(std::make_unique<PostgresSource>(endpoint_, time_, log_))->session_;
        other.run(begin_snapshot);
        other.run("SET TRANSACTION SNAPSHOT " + sql_dialect.literal(snapshot));
        // Queued behind an ALTER TABLE that waits for this session, it would wait for ever.
        other.run(lock + " NOWAIT");
      }
    } catch (const Error& error) {
      session_.run("ROLLBACK");
      throw Error(ErrorCode::rejected, error.what());
    }
    return companions_.adopt(std::move(others));
  }

  void interrupt() noexcept override {
    const auto others = companions_.interrupt();
    session_.interrupt();
  }

 private:
  // After a TRUNCATE, or an ALTER TABLE that rewrites it, a table looks empty to an older snapshot.
  void refuse_rewritten_tables() {
    const Result rewritten = session_.run(select_rewritten);
    if (rewritten.empty()) return;
    throw session_.error(
        ErrorCode::unavailable,
        fmt::format("{} was truncated or rewritten after the snapshot was taken", rewritten.text()));
  }

  Endpoint endpoint_;
  SessionTime time_;
  SqlLog log_;
  Session session_;
  Companions companions_;
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionTime& time, SqlLog log) {
  return std::make_unique<PostgresSource>(endpoint, time, std::move(log));
}

}  // namespace daysync::postgres
