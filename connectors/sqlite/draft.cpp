#include "connectors/sqlite/draft.hpp"

#include <fmt/format.h>

#include "connectors/sqlite/row_inserter.hpp"
#include "connectors/sqlite/staging_table.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "connectors/sqlite/table_changes.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::sqlite {
namespace {

// 1 equals 1.0, and 0.0 equals -0.0, whose sign shows only in its angle.
std::string key_tie_break(const std::string& value, const ColumnType& type) {
  if (type.kind != TypeKind::any && type.kind != TypeKind::float32 && type.kind != TypeKind::float64)
    return {};
  return fmt::format("CASE typeof({0}) WHEN 'real' THEN atan2({0}, -1) ELSE 0 END", value);
}

class SqliteDraft final : public Draft {
 public:
  SqliteDraft(Session& session, DraftPlan plan)
      : session_(session), publication_(session), plan_(std::move(plan)) {
    const Slice& slice = plan_.slice;
    const std::vector<std::string> names = names_of(plan_.columns);
    const bool starts_afresh = plan_.base != slice.partition;
    // Old rows go first, so that they are neither widened nor indexed.
    if (starts_afresh && !plan_.change.create) delete_slice(session, slice);
    prepare_table(session, slice, plan_.change);
    plan_.columns = columns_named(session.columns_of(slice.table), names, slice.table);
    if (starts_afresh && plan_.base) {
      insert_into_slice(session, slice, names, select_slice(dialect, {slice.table, *plan_.base}, names));
    }
  }

  void append(const RowBatch& rows) override {
    finish_removing();
    if (!inserter_) inserter_.emplace(session_, plan_.slice, plan_.columns, naming());
    while (const auto misfit = inserter_->try_insert(rows)) {
      if (rows.row(misfit->row)[misfit->column].is_null() || !loosen(misfit->column)) {
        inserter_->refuse(rows, *misfit);
      }
    }
  }

  // The keys are gathered, so that the base is searched once.
  void remove(const RowBatch& keys) override {
    if (!key_inserter_) {
      std::vector<Column> columns = key_columns(plan_);
      for (Column& column : columns) column.nullable = true;
      removed_keys_ = create_staging_table(session_, "removed", columns);
      key_inserter_.emplace(session_, removed_keys_, std::move(columns), naming());
    }
    key_inserter_->insert(keys);
  }

  // With no statistics SQLite may join in either order, so both sides get an index on the key.
  FoldCounts fold(const Slice& increment, const MergeRule& rule) override {
    finish_removing();
    const Slice newest = stage_newest(increment, rule);
    index_slice(session_, newest, key_columns(plan_));
    index_slice(session_, plan_.slice, key_columns(plan_));
    const FoldCounts counts =
        fold_into_slice(session_, plan_.slice, dialect.quote(newest.table), plan_, rule);
    drop_staging_table(session_, newest);
    return counts;
  }

  std::unique_ptr<RowReader> read(std::span<const std::string> columns) override {
    finish_removing();
    return read_slice(session_, plan_.slice, columns);
  }

  std::string relation() override {
    finish_removing();
    return slice_relation(dialect, plan_.slice);
  }

  void publish(const Receipt& receipt) override {
    finish_removing();
    if (plan_.patched_later && plan_.slice.partition.empty())
      index_slice(session_, plan_.slice, key_columns(plan_));
    publication_.commit({&receipt, 1});
  }

 private:
  RowInserter::Naming naming() const { return {.table = plan_.slice.table.text(), .key = plan_.key}; }

  void finish_removing() {
    if (!key_inserter_) return;
    key_inserter_.reset();
    for (const std::string& rows :
         rows_to_remove(session_, plan_.slice, removed_keys_.table, plan_, key_tie_break))
      session_.execute("DELETE FROM " + rows);
    drop_staging_table(session_, removed_keys_);
  }

  // Takes away a column's affinity, if it may lose it.
  bool loosen(std::size_t position) {
    Column& column = plan_.columns[position];
    const auto type = loosened(column.type);
    if (!type) return false;
    column.type = *type;
    retype_columns(session_, plan_.slice.table, {&column, 1});
    if (inserter_) inserter_->retype(position, *type);
    return true;
  }

  // The increment's newest rows, in the target's types.
  Slice stage_newest(const Slice& increment, const MergeRule& rule) {
    const std::vector<Column> all = session_.columns_of(increment.table);
    std::vector<Column> from = columns_named(all, rule.columns, increment.table);
    bool fits_unseen = true;
    for (std::size_t i = 0; i < from.size(); ++i) {
      const Column& to = plan_.columns.at(i);
      if (from[i].type.kind == to.type.kind &&
          affinity_of(from[i].type.declared) != affinity_of(to.type.declared)) {
        loosen(i);
      }
      fits_unseen = fits_unseen && from[i].type == to.type && (to.nullable || !from[i].nullable);
    }
    const std::string select = select_newest(session_, increment, all, plan_, rule);
    Slice staged = create_staging_table(session_, "newest", plan_.columns);
    if (fits_unseen) {
      insert_into_slice(session_, staged, names_of(plan_.columns), select);
    } else {
      copy_converting(session_, select, std::move(from), staged, plan_.columns, increment.text(), plan_.key);
    }
    return staged;
  }

  Session& session_;
  Publication publication_;
  DraftPlan plan_;  // with the columns as the table has them
  std::optional<RowInserter> inserter_;
  std::optional<RowInserter> key_inserter_;
  Slice removed_keys_;
};

}  // namespace

std::unique_ptr<Draft> open_draft(Session& session, const DraftPlan& plan) {
  return std::make_unique<SqliteDraft>(session, plan);
}

std::unique_ptr<RowReader> read_slice(Session& session, const Slice& slice,
                                      std::span<const std::string> names, const std::string& clause) {
  std::vector<Column> columns = columns_named(session.columns_of(slice.table), names, slice.table);
  auto reader = std::make_unique<StatementReader>(
      session.database().prepare(select_slice(dialect, slice, names) + clause), std::move(columns));
  reader->restore_types(session.zone());
  return reader;
}

}  // namespace daysync::sqlite
