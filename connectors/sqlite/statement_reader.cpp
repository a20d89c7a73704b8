#include "connectors/sqlite/statement_reader.hpp"

#include <new>

#include "connectors/sqlite/column_types.hpp"

namespace daysync::sqlite {

std::vector<Column> result_columns(const Statement& select) {
  std::vector<Column> columns;
  for (int i = 0; i < select.width(); ++i) {
    const char* name = sqlite3_column_name(select.handle(), i);
    if (name == nullptr) throw std::bad_alloc();
    const char* declared = sqlite3_column_decltype(select.handle(), i);
    columns.push_back({.name = name, .type = source_type(declared == nullptr ? "" : declared)});
  }
  return columns;
}

void StatementReader::restore_types(const Zone& zone) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const ColumnType& type = columns_[i].type;
    const bool stored_as_it_is = type.kind == TypeKind::int64 || type.kind == TypeKind::float64 ||
                                 type.kind == TypeKind::text || type.kind == TypeKind::binary ||
                                 type.kind == TypeKind::any;
    if (!stored_as_it_is) restorers_.emplace_back(i, ValueConverter(type, type, zone, zone));
  }
}

bool StatementReader::next(RowBatch& rows) {
  rows.reset(columns_.size());
  while (!ended_ && !rows.full()) {
    ended_ = !select_.step();
    if (ended_) break;
    const std::span<Value> row = rows.add_row();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Value value = select_.value(static_cast<int>(i));
      row[i] = value.has_bytes() ? rows.keep_or_borrow(value.kind(), value.bytes()) : value;
    }
    for (auto& [i, restorer] : restorers_) {
      if (row[i].is_null()) continue;
      const Converted restored = restorer.convert(row[i]);
      if (!restored.failed())
        row[i] = restorer.owns(restored.value) ? rows.keep(restored.value) : restored.value;
    }
  }
  return !rows.empty();
}

}  // namespace daysync::sqlite
