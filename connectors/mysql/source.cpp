#include "connectors/mysql/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "connectors/mysql/dialect.hpp"
#include "connectors/mysql/listing.hpp"
#include "connectors/mysql/reader.hpp"
#include "connectors/mysql/types.hpp"
#include "connectors/mysql/window.hpp"
#include "core/engine/companions.hpp"
#include "core/sql/value_literal.hpp"

namespace daysync::mysql {
namespace {

class MysqlSource final : public Source {
 public:
  MysqlSource(const Endpoint& endpoint, const SessionTime& time, SqlLog log)
      : endpoint_(endpoint), time_(time), log_(std::move(log)), session_(endpoint, time, log_) {}

  std::vector<ListedTable> list_tables(const TableScope& scope) override {
    return mysql::list_tables(session_, scope);
  }

  SourceTable describe(const TableName& table) override {
    const std::string relation = dialect.quote(table);
    SourceTable description{.columns = columns_of(relation)};
    constexpr std::size_t key_name = 2;
    constexpr std::size_t column_name = 4;
    for (const auto& part : session_.query("show keys from " + relation)) {
      // A system-versioned table's key ends with a column that is not listed.
      const auto column = std::ranges::find(description.columns, part.at(column_name), &Column::name);
      if (part.at(key_name) == "PRIMARY" && column != description.columns.end()) {
        description.primary_key.push_back(column->name);
      }
    }
    return description;
  }

  std::unique_ptr<RowReader> read(const std::string& select) override {
    if (log_) log_(select);
    return open_reader(session_, charsets_, select);
  }

  std::string condition_for(const Window& window, const std::string& relation) override {
    return window_condition(session_, window, relation);
  }

  std::optional<std::string> literal(Value value, const ColumnType& /*type*/) override {
    if (value.kind() == ValueKind::instant) {
      value = Value::of_number(ValueKind::timestamp,
                               value.number() + std::chrono::microseconds(session_.offset()).count());
    }
    return standard_literal(dialect, value);
  }

  std::optional<NumberSql> number_of(const Column& column) override {
    constexpr std::int64_t days_to_2000 = 730'485;
    const TypeKind kind = column.type.kind;
    const std::string name = dialect.quote(column.name);
    std::string number = fmt::format("cast({} as signed)", name);
    if (kind == TypeKind::date) number = fmt::format("(to_days({}) - {})", name, days_to_2000);
    if (kind == TypeKind::timestamp || kind == TypeKind::instant) {
      const std::chrono::seconds start =
          std::chrono::days(days_to_2000) +
          (kind == TypeKind::instant ? session_.offset() : std::chrono::minutes());
      number = fmt::format("((to_seconds({}) - {}) * 1000000{})", name, start.count(),
                           column.type.scale == 0 ? "" : fmt::format(" + microsecond({})", name));
    }
    return NumberSql{.number = number, .exclusive_or = "^"};
  }

  // Snapshots cannot be shared, but those taken while nobody can write the table show it alike.
  std::vector<Source*> share_snapshot(const TableName& table, int count) override {
    std::vector<std::unique_ptr<MysqlSource>> others;
    try {
      while (std::ssize(others) < count)
        others.push_back(std::make_unique<MysqlSource>(endpoint_, time_, log_));
      Session holder(endpoint_, time_, {});
      const auto elsewhere = [&](const Session& session) { return session.server() != holder.server(); };
      if (elsewhere(session_) || std::ranges::any_of(others, elsewhere, &MysqlSource::session_)) {
        throw Error(ErrorCode::rejected, session_.name() + ": its logins reach different servers");
      }
      // Writers queue behind the lock while it waits.
      holder.query("set session lock_wait_timeout = 1");
      holder.query(fmt::format("lock tables {} read", dialect.quote(table)));
      session_.take_snapshot();
      for (const auto& other : others) other->session_.take_snapshot();
      holder.query("unlock tables");  // which also proves that the lock held
    } catch (const Error& error) {
      throw Error(ErrorCode::rejected,
                  fmt::format("one snapshot needs a moment's LOCK TABLES: {}", error.what()));
    }
    return companions_.adopt(std::move(others));
  }

  void interrupt() noexcept override {
    const auto others = companions_.interrupt();
    session_.interrupt();
  }

 private:
  // The types come from a select, so they are those that read() gives.
  std::vector<Column> columns_of(const std::string& relation) {
    constexpr std::size_t declared = 1;
    constexpr std::size_t extra = 5;
    const TextRows listed = session_.query("show columns from " + relation);
    std::vector<std::string> names;
    for (const auto& row : listed) names.push_back(dialect.quote(row.at(0)));
    const Statement select =
        session_.prepare(fmt::format("select {} from {}", fmt::join(names, ", "), relation));

    std::vector<Column> columns;
    for (const MYSQL_FIELD& field : fields_of(select)) {
      const auto& row = listed.at(columns.size());
      Column& column = columns.emplace_back(column_of(field));
      column.name = row.at(0);
      if (column.type.kind != TypeKind::json) column.type.declared = row.at(declared);
      // Not MySQL's DEFAULT_GENERATED, which is only a default.
      column.generated = row.at(extra).contains(" GENERATED");
    }
    return columns;
  }

  Endpoint endpoint_;
  SessionTime time_;
  SqlLog log_;
  Session session_;
  Charsets charsets_;
  Companions companions_;
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionTime& time, SqlLog log) {
  return std::make_unique<MysqlSource>(endpoint, time, std::move(log));
}

}  // namespace daysync::mysql
