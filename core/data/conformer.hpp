#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/data/column.hpp"
#include "core/data/row_batch.hpp"
#include "core/data/stored_form.hpp"
#include "core/data/value_converter.hpp"
#include "core/time/zone.hpp"

namespace daysync {

enum class OnBadValue : std::uint8_t { fail, set_null };

// Guarantee 6. Turns each value into the same value of its target column's type, or finds that there is none.
// Writers get only values that passed through here, and so never round or cut.
class Conformer {
 public:
  struct Options {
    std::string table;             // for messages
    std::vector<std::size_t> key;  // the columns that name a row in messages; without any, its number does
    OnBadValue on_bad_value = OnBadValue::fail;
    Zone source_zone;  // of columns with no zone, when the other side has one
    Zone target_zone;
    std::vector<StoredForm> stored_forms;  // Warehouse::stored_forms(), for rows that go there
  };

  // `source` and `target` are parallel.
  Conformer(std::vector<Column> source, std::vector<Column> target, Options options);

  // In place. Throws Error naming table, column, key and value.
  void apply(RowBatch& rows);

  std::size_t width() const { return target_.size(); }
  std::int64_t bad_values() const { return bad_values_; }
  std::int64_t zero_dates() const { return zero_dates_; }

 private:
  // What takes the place of a value that its converter did not take as it is.
  Value conform(RowBatch& rows, std::size_t row, std::size_t column);
  void apply_stored_form(RowBatch& rows, std::size_t column);
  bool nulls_bad_values(std::size_t column) const;
  [[noreturn]] void refuse_value(const RowBatch& rows, std::size_t row, std::size_t column,
                                 std::string_view fault, std::string_view remedy) const;
  [[noreturn]] void refuse(const RowBatch& rows, std::size_t row, std::size_t column,
                           const std::string& fault, const std::string& hint) const;

  std::vector<Column> source_;
  std::vector<Column> target_;
  Options options_;
  std::vector<ValueConverter> converters_;
  std::int64_t earlier_rows_ = 0;
  std::int64_t bad_values_ = 0;
  std::int64_t zero_dates_ = 0;
};

}  // namespace daysync
