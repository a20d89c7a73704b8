#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/sqlite/column_types.hpp"
#include "core/data/stored_form.hpp"
#include "core/data/value_converter.hpp"

namespace daysync::sqlite {

// Puts one column's conformed values into SQLite's storage classes.
class CellForm {
 public:
  static constexpr std::string_view fault = "SQLite would store another value";

  explicit CellForm(const ColumnType& type);

  // Nothing if the column's affinity would alter it. New bytes go to `keeper`.
  std::optional<Value> stored(Value value, RowBatch& keeper);
  // For a value that it would alter.
  std::string_view remedy() const;
  // Whether the text is the one spelling of an integer.
  bool is_plain_integer(Value text) { return !to_integer_.convert(text).failed(); }

 private:
  std::optional<Value> as_number(Value decimal);

  TypeKind kind_;
  Affinity affinity_;
  ValueConverter to_integer_;
  ValueConverter to_real_;
  std::string spelling_;
};

// One of Warehouse::stored_forms(). It only refuses, since reading gives each value its own type back.
StoredForm stored_form(const ColumnType& type);

}  // namespace daysync::sqlite
