#include "connectors/postgres/staged_draft.hpp"

#include <fmt/format.h>

#include "connectors/postgres/copy_reader.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/partitions.hpp"
#include "connectors/postgres/row_changes.hpp"
#include "connectors/postgres/staging_table.hpp"
#include "connectors/postgres/table_change.hpp"
#include "connectors/postgres/transaction.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

class StagedDraft final : public Draft {
 public:
  StagedDraft(WarehouseSession& session, DraftPlan plan, const Table* parent)
      : session_(session),
        locks_(session),
        plan_(std::move(plan)),
        staging_{{plan_.slice.table.schema, unique_name(staging_prefix)}, plan_.slice.partition},
        statements_(staging_statements(session, staging_.table, plan_, parent)),
        load_(session),
        removals_(session, plan_) {
    own_staging(session_, staging_.table);
    for (const std::string& statement : statements_.before_load) session_.execute(statement);
    text_partition_ = parent == nullptr || partition_is_text(*parent, plan_.slice.partition);
    if (parent != nullptr && plan_.base && *plan_.base != plan_.slice.partition)
      copy_base(*parent, *plan_.base);
  }

  void append(const RowBatch& rows) override {
    removals_.apply(staging_, false);
    if (!writer_) {
      CopyWriter::Target target = copy_target(plan_, staging_);
      target.partition_is_text = text_partition_;
      target.freeze = frozen_;
      writer_.emplace(session_, std::move(target));
    }
    writer_->append(rows);
  }

  void remove(const RowBatch& keys) override {
    if (!frozen_) removals_.add(keys);  // or there is no base
  }

  FoldCounts fold(const Slice& increment, const MergeRule& rule) override {
    removals_.apply(staging_, false);
    frozen_ = false;
    writer_.reset();
    return fold_rows(session_, staging_, plan_, increment, rule, false);
  }

  std::unique_ptr<RowReader> read(std::span<const std::string> columns) override {
    finish_load();
    return read_select_apart(session_, select_slice(sql_dialect, {staging_.table}, columns));
  }

  std::string relation() override {
    finish_load();
    return quote(staging_.table);
  }

  void publish(const Receipt& receipt) override {
    finish_load();
    for (const std::string& statement : statements_.after_load) session_.execute(statement);
    if (becomes_plain_table()) index_key(session_, staging_.table, plan_);
    const std::string drop_staging = "DROP TABLE IF EXISTS " + quote(staging_.table);
    load_.commit();
    try {
      session_.change_briefly(plan_.slice.table, [&] {
        put_in_place();
        session_.record({&receipt, 1});
      });
    } catch (const Error&) {
      session_.clean_up(drop_staging.c_str());
      throw;
    }
    locks_.release();
  }

 private:
  bool becomes_plain_table() const {
    return plan_.change.create && plan_.patched_later && plan_.slice.partition.empty();
  }

  Table staging_table() {
    std::optional<Table> table = find_table(session_, staging_.table);
    if (!table)
      throw session_.error(ErrorCode::unavailable, "another session dropped " + staging_.table.text());
    return std::move(*table);
  }

  void copy_base(const Table& parent, const Partition& base) {
    const SelectedRows rows =
        select_for(staging_table(), {plan_.slice.table, base}, carried_columns(parent, plan_));
    insert_into_slice(session_.sql(), staging_, rows.columns, rows.select);
    frozen_ = false;
  }

  void finish_load() {
    removals_.apply(staging_, false);
    session_.end_copy_in();
  }

  // Looks at everything anew, since other dates of the table are published side by side.
  void put_in_place() {
    if (plan_.change.create && !table_exists(session_, plan_.slice.table)) {
      if (becomes_plain_table()) {
        rename_staging(plan_.slice.table);
        return;
      }
      create_table(session_, plan_.slice, plan_.change.added, partition_clause(plan_.slice.partition));
    }
    const Table table = fit_table(session_, plan_);
    const Placement placement = place(session_, table, plan_.slice.partition);
    if (can_swap(placement) && try_swap(placement)) return;
    if (placement.kind == Placement::Kind::missing) create_partition(session_, placement, plan_.slice);
    replace_rows(session_, table, plan_.slice,
                 select_for(table, {staging_.table}, carried_columns(staging_table(), plan_)));
    require_row_count(session_.sql(), plan_.slice,
                      count_slice(session_.sql(), {staging_.table}, std::nullopt));
    session_.execute("DROP TABLE " + quote(staging_.table));
  }

  // A snapshot from before the swap sees the new table, but only its frozen rows.
  bool can_swap(const Placement& placement) {
    if (placement.kind == Placement::Kind::rows || !takes_attached_rows(session_, placement.parent))
      return false;
    return placement.kind == Placement::Kind::missing ||
           (frozen_ && is_disposable(session_, placement) &&
            has_grants_of_leaf(session_, placement, staging_.table));
  }

  // False if the parent's columns or constraints are no longer those that the staging table was made for.
  bool try_swap(const Placement& placement) {
    const bool replaces = placement.kind == Placement::Kind::leaf;
    const TableName name = replaces ? placement.leaf : unique_partition_name(plan_.slice);
    try {
      Transaction attempt(session_);
      if (replaces) session_.execute("DROP TABLE " + quote(placement.leaf));
      rename_staging(name);
      attach_partition(session_, placement, plan_.slice, name);
      attempt.commit();
      return true;
    } catch (const Error& error) {
      if (session_.last_sqlstate() != "42804" && session_.last_sqlstate() != "42P21") throw;
      session_.log(fmt::format("-- {}; copying the rows instead", error.what()));
      return false;
    }
  }

  void rename_staging(const TableName& name) {
    session_.execute(fmt::format("ALTER TABLE {} RENAME TO {}", quote(staging_.table), quote(name.name)));
  }

  WarehouseSession& session_;
  HeldLocks locks_;
  DraftPlan plan_;
  Slice staging_;
  StagingStatements statements_;
  Transaction load_;
  Removals removals_;
  std::optional<CopyWriter> writer_;
  bool text_partition_ = true;
  bool frozen_ = true;  // every row came by COPY FREEZE
};

}  // namespace

std::unique_ptr<Draft> staged_draft(WarehouseSession& session, DraftPlan plan, const Table* parent) {
  return std::make_unique<StagedDraft>(session, std::move(plan), parent);
}

}  // namespace daysync::postgres
