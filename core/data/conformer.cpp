#include "core/data/conformer.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/data/type_widening.hpp"
#include "core/data/value_text.hpp"
#include "core/error.hpp"

namespace daysync {
namespace {

std::string remedy_for(const ColumnType& source, const Column& target, Value value) {
  std::string remedy = "correct the value at the source";
  const auto wider = widened(target.type, source);
  // A type is no help to a value that is out of place in its own column, or that the engine cannot store.
  if (wider && display(*wider) != display(target.type) && wider->holds_nul == target.type.holds_nul &&
      wider->holds_nan == target.type.holds_nan &&
      !ValueConverter(source, *wider, {}, {}).convert(value).failed()) {
    remedy = "widen the target column to " + display(*wider);
  }
  return remedy;
}

}  // namespace

Conformer::Conformer(std::vector<Column> source, std::vector<Column> target, Options options)
    : source_(std::move(source)), target_(std::move(target)), options_(std::move(options)) {
  converters_.reserve(target_.size());
  for (std::size_t i = 0; i < target_.size(); ++i) {
    converters_.emplace_back(source_.at(i).type, target_[i].type, options_.source_zone, options_.target_zone);
  }
}

void Conformer::apply(RowBatch& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span<Value> values = rows.row(row);
    for (std::size_t column = 0; column < values.size(); ++column) {
      Value& value = values[column];
      if (converters_[column].takes_as_is(value) || (value.is_null() && target_[column].nullable)) continue;
      value = conform(rows, row, column);
    }
  }
  for (std::size_t column = 0; column < options_.stored_forms.size(); ++column) {
    if (options_.stored_forms[column]) apply_stored_form(rows, column);
  }
  earlier_rows_ += static_cast<std::int64_t>(rows.size());
}

void Conformer::apply_stored_form(RowBatch& rows, std::size_t column) {
  options_.stored_forms[column](rows, column,
                                [&](std::size_t row, std::string_view fault, std::string_view remedy) {
                                  if (!nulls_bad_values(column))
                                    refuse_value(rows, row, column, fault, remedy);
                                  rows.row(row)[column] = {};
                                  ++bad_values_;
                                });
}

bool Conformer::nulls_bad_values(std::size_t column) const {
  return options_.on_bad_value == OnBadValue::set_null && target_[column].nullable;
}

Value Conformer::conform(RowBatch& rows, std::size_t row, std::size_t column) {
  const Value value = rows.row(row)[column];
  const Column& target = target_[column];
  if (value.is_null() || value.kind() == ValueKind::zero_date) {
    if (!target.nullable) {
      refuse(rows, row, column,
             value.is_null() ? "the value is NULL, but the target column is NOT NULL"
                             : "0000-00-00 stands for NULL, but the target column is NOT NULL",
             "let the target column hold NULL, or give the row a value at the source");
    }
    ++zero_dates_;
    return {};
  }
  ValueConverter& converter = converters_[column];
  const Converted result = converter.convert(value);
  if (!result.failed()) return converter.owns(result.value) ? rows.keep(result.value) : result.value;
  if (!nulls_bad_values(column))
    refuse_value(rows, row, column, result.fault, remedy_for(source_[column].type, target, value));
  ++bad_values_;
  return {};
}

void Conformer::refuse_value(const RowBatch& rows, std::size_t row, std::size_t column,
                             std::string_view fault, std::string_view remedy) const {
  const Column& target = target_[column];
  const std::string type = display(target.type);  // may end in a comment that only tells types apart
  refuse(rows, row, column,
         fmt::format("{} does not fit {}: {}", display(rows.row(row)[column]),
                     type.substr(0, type.rfind(" /*")), fault),
         std::string(remedy) + (target.nullable
                                    ? ", or set `on_bad_value: set-null` to store NULL instead"
                                    : "; `on_bad_value: set-null` cannot help, as the column is NOT NULL"));
}

void Conformer::refuse(const RowBatch& rows, std::size_t row, std::size_t column, const std::string& fault,
                       const std::string& hint) const {
  std::vector<std::string> names;
  std::vector<Value> key;
  for (const std::size_t index : options_.key) {
    names.push_back(source_[index].name);
    key.push_back(rows.row(row)[index]);
  }
  const std::string place =
      key.empty() ? fmt::format("row {}", earlier_rows_ + row + 1) : display_key(names, key);
  throw Error(ErrorCode::bad_value,
              fmt::format("{}, column \"{}\", {}: {}", options_.table, source_[column].name, place, fault),
              hint);
}

}  // namespace daysync
