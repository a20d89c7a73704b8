#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/data/slice.hpp"
#include "core/engine/listed_table.hpp"
#include "core/engine/row_reader.hpp"
#include "core/time/zone.hpp"

namespace daysync {

// The start of a business day, in the terms of each kind of column.
struct DayEdge {
  BizDate date;            // for dates
  std::string wall_clock;  // for times with no zone: 2016-11-14 00:00:00, in the connection's zone
  Instant instant;         // for times with a zone
};

// Half-open, so a row stamped at midnight lands in exactly one day.
struct Window {
  std::string column;           // as SQL
  std::optional<DayEdge> from;  // without it: all earlier rows, and those with no value in the column
  DayEdge until;
};

struct SourceTable {
  std::vector<Column> columns;  // every one, even those that `select *` hides
  std::vector<std::string> primary_key;
};

// SQL with which a source can compute on a column, in signed 64-bit integers.
struct NumberSql {
  std::string number;        // a value's Value::number(), as an operand; it may be NULL for an extreme one
  std::string exclusive_or;  // the operator
};

// A read-only session on a business database. All its reads see one moment. It needs only SELECT.
class Source {
 public:
  virtual ~Source() = default;
  // Those that the user can see. A partition is left out, as its rows come with its parent's.
  virtual std::vector<ListedTable> list_tables(const TableScope& scope) = 0;
  // Throws Error if there is no such table or view.
  virtual SourceTable describe(const TableName& table) = 0;
  virtual std::unique_ptr<RowReader> read(const std::string& select) = 0;
  // A bracketed condition, which an index on the column can serve, for the rows of `relation` (the SQL that
  // follows FROM) in the window. Throws Error if the column does not hold times: that must never look like an
  // empty day.
  virtual std::string condition_for(const Window& window, const std::string& relation) = 0;
  // SQL that `=` and IN should find equal to this value, which is not NULL, in a column of this type. They
  // may match other values too, as under a collation. Nothing if the engine could refuse the comparison.
  virtual std::optional<std::string> literal(Value value, const ColumnType& type) = 0;
  // For a column of integers, dates, timestamps or instants. Nothing if reading rows costs no more than
  // having them summed up.
  virtual std::optional<NumberSql> number_of(const Column& /*column*/) { return std::nullopt; }
  // Opens more sessions, which see `table` at the same moment as this one, and which this one owns and
  // interrupts. It comes before any read(). Throws Error(rejected) with the reason if it cannot, and is then
  // as it was.
  virtual std::vector<Source*> share_snapshot(const TableName& table, int count) = 0;
  // Stops the statement on the server. The only method that another thread may call; takes at most 2 seconds.
  virtual void interrupt() noexcept = 0;
};

}  // namespace daysync
