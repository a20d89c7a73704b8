#include "tests/loading/loading.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/data/conformer.hpp"
#include "core/data/type_widening.hpp"
#include "core/data/value_text.hpp"
#include "core/error.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::testing {

Value integer(std::int64_t number) {
  return Value::of_number(ValueKind::integer, number);
}

Value real(double number) {
  return Value::of_real(ValueKind::float64, number);
}

Value text(std::string_view bytes) {
  return Value::of_bytes(ValueKind::text, bytes);
}

Value decimal(std::string_view digits) {
  return Value::of_bytes(ValueKind::decimal, digits);
}

Value binary(std::string_view bytes) {
  return Value::of_bytes(ValueKind::binary, bytes);
}

Value moment(std::string_view iso) {
  const auto value = parse_time_value(iso);
  if (!value) throw Error(ErrorCode::internal, fmt::format("{} is not a time", iso));
  return *value;
}

Column column(std::string name, TypeKind kind) {
  return {.name = std::move(name), .type = {.kind = kind}};
}

void fill(RowBatch& batch, std::size_t width, const std::vector<Row>& rows) {
  batch.reset(width);
  for (const Row& row : rows) std::ranges::copy(row, batch.add_row().begin());
}

Lines lines_of(RowReader& reader) {
  Lines lines;
  for (RowBatch batch; reader.next(batch);) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      std::string line;
      for (const Value value : batch.row(row)) line += "|" + display(value);
      lines.push_back(line.substr(1));
    }
  }
  return lines;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return fmt::format("{}: {}", to_string(error.code()), error.what());
  }
  return {};
}

Receipt receipt_for(const Slice& slice) {
  return {.node = "node", .slice = slice, .token = "token"};
}

Loader::Loader(const Connector& connector, const Endpoint& endpoint)
    : warehouse_(connector.open_warehouse(endpoint, {}, [](std::string_view /*statement*/) {})) {}

Slice Loader::slice(const std::string& table, const std::string& ds) const {
  Slice slice{.table = warehouse_->resolve({.name = table})};
  if (!ds.empty()) slice.partition = {{"ds", ds}};
  return slice;
}

DraftPlan Loader::plan(const Slice& slice, const std::vector<Column>& columns) const {
  warehouse_->lock({&slice, 1});
  const auto described = warehouse_->describe(slice.table);
  const std::vector<Column> present = described.value_or(std::vector<Column>());
  DraftPlan plan{.slice = slice,
                 .change = {.create = !described},
                 .columns = warehouse_->columns_for(columns, slice.partition)};
  for (Column& wanted : plan.columns) {
    const auto found = std::ranges::find(present, wanted.name, &Column::name);
    if (found == present.end()) {
      plan.change.added.push_back(wanted);
      continue;
    }
    const auto wider = widened(found->type, wanted.type);
    wanted = *found;
    if (!wider || *wider == found->type) continue;
    wanted.type = *wider;
    wanted.type = warehouse_->columns_for({&wanted, 1}, {}).front().type;
    plan.change.widened.push_back(wanted);
  }
  return plan;
}

std::unique_ptr<Draft> Loader::draft(const DraftPlan& plan, const std::vector<Column>& columns,
                                     const std::vector<Row>& rows) const {
  auto draft = warehouse_->draft(plan);
  RowBatch batch;
  fill(batch, columns.size(), rows);
  Conformer(columns, plan.columns,
            {.table = "source", .stored_forms = warehouse_->stored_forms(columns, plan.columns)})
      .apply(batch);
  if (!batch.empty()) draft->append(batch);
  return draft;
}

void Loader::load(const Slice& slice, const std::vector<Column>& columns,
                  const std::vector<Row>& rows) const {
  draft(plan(slice, columns), columns, rows)->publish(receipt_for(slice));
}

void Loader::load(const Slice& slice, RowReader& reader) const {
  const DraftPlan planned = plan(slice, reader.columns());
  const auto draft = warehouse_->draft(planned);
  Conformer conformer(
      reader.columns(), planned.columns,
      {.table = "source", .stored_forms = warehouse_->stored_forms(reader.columns(), planned.columns)});
  for (RowBatch batch; reader.next(batch);) {
    conformer.apply(batch);
    draft->append(batch);
  }
  draft->publish(receipt_for(slice));
}

FoldCounts Loader::merge(const Merge& merge) const {
  std::vector<Column> columns = warehouse_->describe(merge.increment.table).value_or(std::vector<Column>());
  std::erase_if(columns, [](const Column& column) { return column.name == "ds"; });
  DraftPlan planned = plan(merge.target, columns);
  if (!planned.change.create) planned.base = merge.base.value_or(merge.target.partition);
  planned.key = merge.key;
  planned.patched_later = merge.target.partition.empty();
  const auto draft = warehouse_->draft(planned);
  const FoldCounts counts = draft->fold(merge.increment, {.columns = names_of(columns),
                                                          .version = merge.version,
                                                          .increment_wins_ties = merge.increment_wins_ties});
  draft->publish(receipt_for(merge.target));
  return counts;
}

Lines Loader::read(const Slice& slice, const std::vector<std::string>& columns) const {
  Lines lines = lines_of(*warehouse_->read(slice, columns));
  std::ranges::sort(lines);
  return lines;
}

}  // namespace daysync::testing
