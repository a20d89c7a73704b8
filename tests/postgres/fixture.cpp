#include "tests/postgres/fixture.hpp"

#include <algorithm>

#include "core/data/conformer.hpp"
#include "core/data/type_widening.hpp"
#include "core/data/value_text.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(to_string(error.code())) + ": " + error.what();
  }
  return "no error";
}

Lines lines_of(RowReader& reader) {
  Lines lines;
  for (RowBatch rows; reader.next(rows);) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string& line = lines.emplace_back();
      for (const Value value : rows.row(row)) {
        append_text(line, value.is_null() ? Value::of_bytes(ValueKind::text, "NULL") : value);
        line += '|';
      }
      line.pop_back();
    }
  }
  return lines;
}

Slice day_of(const std::string& table, const std::string& day) {
  return {{"public", table}, {{"ds", day}}};
}

Endpoint PostgresTest::endpoint() const {
  Endpoint endpoint = db.endpoint();
  endpoint.name = "pg";
  endpoint.options = url_options;
  return endpoint;
}

std::unique_ptr<Source> PostgresTest::source(const SessionTime& time) const {
  return postgres_connector().open_source(endpoint(), time, {});
}

std::unique_ptr<Warehouse> PostgresTest::warehouse(SqlLog log) const {
  return postgres_connector().open_warehouse(endpoint(), {}, std::move(log));
}

std::unique_ptr<postgres::Session> PostgresTest::client() const {
  return std::make_unique<postgres::Session>(db.endpoint(), SessionTime{}, nullptr);
}

DraftPlan PostgresTest::plan_for(Warehouse& warehouse, const Slice& slice, const std::string& select) const {
  const auto from = source();
  DraftPlan plan{.slice = slice,
                 .columns = warehouse.columns_for(from->read(select)->columns(), slice.partition)};
  const auto table = warehouse.describe(slice.table);
  plan.change.create = !table;
  const std::vector<Column> present = table.value_or(std::vector<Column>());
  for (Column& column : plan.columns) {
    const auto found = std::ranges::find(present, column.name, &Column::name);
    if (found == present.end()) {
      plan.change.added.push_back(column);
      continue;
    }
    column.type = widened(found->type, column.type).value_or(found->type);
    if (column.type != found->type) plan.change.widened.push_back(column);
  }
  return plan;
}

std::unique_ptr<Draft> PostgresTest::draft_of(Warehouse& warehouse, const DraftPlan& plan,
                                              const std::string& select) const {
  warehouse.lock({&plan.slice, 1});
  auto draft = warehouse.draft(plan);
  const auto from = source();
  const auto reader = from->read(select);
  Conformer conformer(reader->columns(), plan.columns,
                      {.table = "source",
                       .key = {0},
                       .stored_forms = warehouse.stored_forms(reader->columns(), plan.columns)});
  for (RowBatch rows; reader->next(rows);) {
    conformer.apply(rows);
    draft->append(rows);
  }
  return draft;
}

std::string PostgresTest::load(const Slice& slice, const std::string& select) const {
  std::string log;
  const auto into = warehouse([&](std::string_view line) { log.append(line).append("\n"); });
  draft_of(*into, plan_for(*into, slice, select), select)->publish({.slice = slice});
  return log;
}

Lines PostgresTest::staging_tables() const {
  return db.lines("select relname from pg_class where relkind = 'r' and relname ~ '^_daysync_stage'");
}

void PostgresTest::await_session(const std::string& condition) const {
  const auto watcher = client();
  ASSERT_TRUE(eventually([&] {
    return !watcher
                ->run(
                    "select from pg_stat_activity where datname = current_database() and pid <> "
                    "pg_backend_pid() and " +
                    condition)
                .empty();
  }));
}

}  // namespace daysync::testing
