#include "connectors/sqlite/row_inserter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/data/value_text.hpp"
#include "core/error.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::sqlite {
namespace {

constexpr std::size_t values_per_insert = 1000;
constexpr std::size_t most_rows_per_insert = 50;

std::string insert_statement(const Session& session, const Slice& slice, std::span<const Column> columns,
                             std::size_t rows) {
  std::vector<std::string> names = names_of(columns);
  std::vector<std::string> values(columns.size(), "?");
  for (const auto& [column, value] : slice.partition) {
    names.push_back(column);
    values.push_back(dialect.literal(value));
  }
  const std::vector<std::string> tuples(rows, fmt::format("({})", fmt::join(values, ", ")));
  return fmt::format("INSERT {}INTO {} ({}) VALUES {}", session.conflict_option(), dialect.quote(slice.table),
                     quoted_list(dialect, names), fmt::join(tuples, ", "));
}

}  // namespace

void require_partition_fits(const Slice& slice, std::span<const Column> table) {
  for (const auto& [name, text] : slice.partition) {
    const ColumnType& type = column_named(table, name, slice.table).type;
    const Value value = Value::of_bytes(ValueKind::text, text);
    // 20161114 as a number is still that partition's alone; 007 would be 7's as well.
    if (!alters(affinity_of(type.declared), value) || CellForm(type).is_plain_integer(value)) continue;
    throw Error(ErrorCode::schema,
                fmt::format("{}: the {} column \"{}\" would not keep {}", slice.text(), type.declared, name,
                            display(value)),
                "declare the column TEXT");
  }
}

RowInserter::RowInserter(Session& session, const Slice& slice, std::vector<Column> columns, Naming naming)
    : session_(session),
      columns_(std::move(columns)),
      naming_(std::move(naming)),
      rows_at_once_(
          std::clamp<std::size_t>(values_per_insert / (columns_.size() + 1), 1, most_rows_per_insert)),
      insert_many_(session.database().prepare(insert_statement(session, slice, columns_, rows_at_once_))),
      insert_one_(session.database().prepare(insert_statement(session, slice, columns_, 1))) {
  for (const Column& column : columns_) forms_.emplace_back(column.type);
  session.log(sqlite3_sql(insert_one_.handle()));
}

void RowInserter::insert(const RowBatch& rows) {
  if (const auto misfit = try_insert(rows)) refuse(rows, *misfit);
}

std::optional<RowInserter::Misfit> RowInserter::try_insert(const RowBatch& rows) {
  session_.require_lock();
  stored_.reset(columns_.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span<const Value> values = rows.row(row);
    const std::span<Value> cells = stored_.add_row();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const auto cell = forms_[column].stored(values[column], stored_);
      if (!cell || (cell->is_null() && !columns_[column].nullable))
        return Misfit{.row = row, .column = column};
      cells[column] = *cell;
    }
  }
  std::size_t row = 0;
  for (; row + rows_at_once_ <= rows.size(); row += rows_at_once_) send(insert_many_, row, rows_at_once_);
  for (; row < rows.size(); ++row) send(insert_one_, row, 1);
  earlier_rows_ += rows.size();
  return std::nullopt;
}

void RowInserter::refuse(const RowBatch& rows, Misfit misfit) const {
  const std::span<const Value> values = rows.row(misfit.row);
  std::vector<Value> key;
  for (const std::string& name : naming_.key) {
    key.push_back(values[require_column(columns_, name, "key", naming_.table)]);
  }
  const Column& column = columns_[misfit.column];
  const std::string place = fmt::format(
      "{}, column \"{}\", {}", naming_.table, column.name,
      key.empty() ? fmt::format("row {}", earlier_rows_ + misfit.row + 1) : display_key(naming_.key, key));
  if (values[misfit.column].is_null()) {
    throw Error(ErrorCode::bad_value, place + ": the value is NULL, but the target column is NOT NULL");
  }
  throw Error(ErrorCode::bad_value,
              fmt::format("{}: {} does not fit {}: {}", place, display(values[misfit.column]),
                          display(column.type), CellForm::fault),
              std::string(forms_[misfit.column].remedy()));
}

void RowInserter::retype(std::size_t column, const ColumnType& type) {
  columns_[column].type = type;
  forms_[column] = CellForm(type);
}

void RowInserter::send(Statement& insert, std::size_t first_row, std::size_t count) {
  int parameter = 0;
  for (std::size_t row = first_row; row < first_row + count; ++row) {
    for (const Value value : stored_.row(row)) insert.bind(++parameter, value);
  }
  if (std::cmp_not_equal(insert.run(), count)) {
    throw Error(ErrorCode::rejected,
                fmt::format("{} did not keep every row that it was given", naming_.table),
                "look for a trigger that ignores rows");
  }
}

}  // namespace daysync::sqlite
