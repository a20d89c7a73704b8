#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/row_spool.hpp"
#include "core/job/copy.hpp"
#include "core/job/stored_rows.hpp"

namespace daysync {

// A mirror's source, in its one snapshot. Rows come out conformed to the plan, and none has a NULL key.
class MirrorSource {
 public:
  using TakeBatch = std::function<void(const RowBatch&)>;

  // With `by_cursor` it only looks at the columns. Otherwise read_all() must be its next use.
  MirrorSource(const Work& work, const TableRecord& table, const Slice& slice, const SourceQuery& query,
               Source& source, bool by_cursor);

  Source& connection() const { return source_; }
  const SourceQuery& query() const { return query_; }
  const DraftPlan& plan() const { return plan_; }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<std::size_t>& key() const { return key_; }
  bool key_is_indexed() const;
  // A column's name as SQL.
  std::string name_at(std::size_t position) const;
  // Nothing if rows cannot be told apart by a cursor, or if it would save nothing.
  std::optional<std::size_t> cursor() const { return cursor_; }
  // The positions of the key, the cursor and then the other columns.
  const std::vector<std::size_t>& order() const { return order_; }
  // Of the whole rows that were read last.
  const Conformer& conformer() const { return conformer_; }

  // These two return the number of rows. Pairs have the key and the cursor, and `clauses` may pick some.
  std::int64_t read_all(const TakeBatch& take);
  std::int64_t read_pairs(std::string_view clauses, const TakeRow& take);
  // The whole rows of these keys, in order(), out of `rows_in_source`. Nothing unless every one arrived, or
  // if read_all() would be quicker.
  std::optional<RowSpool> read_by_key(RowSpool& keys, std::int64_t rows_in_source);

  // These two are given a row that begins with its key.
  std::string key_text(std::span<const Value> row) const;
  [[noreturn]] void refuse_repeated_key(std::span<const Value> row) const;

 private:
  std::vector<Column> open(bool by_cursor);
  Conformer new_conformer() const;
  std::int64_t drain(RowReader& reader, Conformer& conformer, std::span<const std::size_t> key,
                     const TakeBatch& take) const;

  const Work& work_;
  const SourceQuery& query_;
  Source& source_;
  std::unique_ptr<RowReader> unread_;  // of all rows
  std::vector<Column> columns_;
  std::vector<std::size_t> key_;
  DraftPlan plan_;
  Conformer conformer_;
  std::optional<std::size_t> cursor_;
  std::vector<std::size_t> order_;
};

}  // namespace daysync
