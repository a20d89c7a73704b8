#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sqlite/cell_form.hpp"
#include "connectors/sqlite/session.hpp"
#include "core/data/row_batch.hpp"

namespace daysync::sqlite {

// Throws Error if the table lacks a column of the partition, or would store another value in it.
void require_partition_fits(const Slice& slice, std::span<const Column> table);

// Inserts conformed rows, and never one that the table's affinity or conflict clauses would alter or drop.
class RowInserter {
 public:
  // How messages name the table and a row.
  struct Naming {
    std::string table;
    std::vector<std::string> key;
  };

  struct Misfit {
    std::size_t row = 0;
    std::size_t column = 0;
  };

  // `columns` are as the table has them.
  RowInserter(Session& session, const Slice& slice, std::vector<Column> columns, Naming naming);

  // Throws Error if a value does not fit.
  void insert(const RowBatch& rows);
  // Inserts all of the rows, or none and names the first value that does not fit.
  std::optional<Misfit> try_insert(const RowBatch& rows);
  [[noreturn]] void refuse(const RowBatch& rows, Misfit misfit) const;
  // After the table's column has changed.
  void retype(std::size_t column, const ColumnType& type);

 private:
  void send(Statement& insert, std::size_t first_row, std::size_t count);

  Session& session_;
  std::vector<Column> columns_;
  std::vector<CellForm> forms_;
  Naming naming_;
  std::size_t rows_at_once_;
  Statement insert_many_;
  Statement insert_one_;
  RowBatch stored_;
  std::size_t earlier_rows_ = 0;
};

}  // namespace daysync::sqlite
