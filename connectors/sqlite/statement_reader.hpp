#pragma once

#include <utility>
#include <vector>

#include "connectors/sqlite/database.hpp"
#include "core/data/value_converter.hpp"
#include "core/engine/row_reader.hpp"

namespace daysync::sqlite {

// With the source types of the table columns that they come from. An expression is `any`.
std::vector<Column> result_columns(const Statement& select);

// Gives each value in its own storage class.
class StatementReader final : public RowReader {
 public:
  StatementReader(Statement select, std::vector<Column> columns)
      : select_(std::move(select)), columns_(std::move(columns)) {}

  // From now on gives booleans, decimals and times as such, by the columns' warehouse types. What somebody
  // else stored there, and is no such value, stays as it is.
  void restore_types(const Zone& zone);

  const std::vector<Column>& columns() const override { return columns_; }
  bool next(RowBatch& rows) override;

 private:
  Statement select_;
  std::vector<Column> columns_;
  std::vector<std::pair<std::size_t, ValueConverter>> restorers_;
  bool ended_ = false;
};

}  // namespace daysync::sqlite
