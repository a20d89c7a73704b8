#include "connectors/postgres/in_place_draft.hpp"

#include <algorithm>
#include <utility>

#include "connectors/postgres/copy_reader.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/row_changes.hpp"
#include "connectors/postgres/table_change.hpp"
#include "connectors/postgres/transaction.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

bool has_planned_types(const Table& table, const DraftPlan& plan) {
  return std::ranges::all_of(plan.columns, [&](const Column& column) {
    const TableColumn* present = table.find(column.name);
    return present != nullptr && present->column.type.declared == column.type.declared;
  });
}

// Rows go straight into the table, unless it must first be changed, which locks others out until the commit,
// or a foreign key needs them back within one statement. Then they wait in a temporary table until settle().
class InPlaceDraft final : public Draft {
 public:
  InPlaceDraft(WarehouseSession& session, DraftPlan plan, Table table, const Placement& placement)
      : session_(session),
        locks_(session),
        plan_(std::move(plan)),
        table_(std::move(table)),
        transaction_(session),
        removals_(session, plan_),
        needs_change_(placement.kind == Placement::Kind::missing || !plan_.change.added.empty() ||
                      !plan_.change.widened.empty()) {
    if (placement.kind == Placement::Kind::leaf) own_table_ = placement.leaf;
    if (plan_.slice.partition.empty() && !table_.partitioned) own_table_ = table_.name;
  }

  void append(const RowBatch& rows) override {
    if (!writer_) writer_.emplace(session_, can_write_directly() ? into_table() : into_waiting_table());
    writer_->append(rows);
    if (all_rows_) *all_rows_ += static_cast<std::int64_t>(rows.size());
  }

  void remove(const RowBatch& keys) override {
    if (plan_.base) removals_.add(keys);
  }

  FoldCounts fold(const Slice& increment, const MergeRule& rule) override {
    settle();
    all_rows_.reset();
    return fold_rows(session_, plan_.slice, plan_, increment, rule, indexed_);
  }

  std::unique_ptr<RowReader> read(std::span<const std::string> columns) override {
    settle();
    return read_select_apart(session_, select_slice(sql_dialect, plan_.slice, columns));
  }

  std::string relation() override {
    settle();
    return slice_relation(sql_dialect, plan_.slice);
  }

  void publish(const Receipt& receipt) override {
    settle();
    if (all_rows_) require_row_count(session_.sql(), plan_.slice, *all_rows_);
    session_.record({&receipt, 1});
    transaction_.commit();
    locks_.release();
  }

 private:
  // Binary values mean nothing in another type, so the types are read under a lock that keeps them.
  bool can_write_directly() {
    if (needs_change_) return false;
    session_.run("LOCK TABLE ONLY " + quote(table_.name) + " IN ROW EXCLUSIVE MODE");
    table_ = fit_table(session_, plan_);
    return has_planned_types(table_, plan_) && !is_referenced(session_, table_);
  }

  CopyWriter::Target into_table() {
    settle();
    CopyWriter::Target target = copy_target(plan_, plan_.slice);
    target.partition_is_text = partition_is_text(table_, plan_.slice.partition);
    return target;
  }

  CopyWriter::Target into_waiting_table() {
    waiting_ = create_temporary(session_, plan_.columns);
    return copy_target(plan_, {*waiting_});
  }

  // Brings the table up to all that has been asked so far.
  void settle() {
    writer_.reset();
    session_.end_copy_in();
    if (!std::exchange(started_, true)) {
      if (needs_change_) change_table();
      start_from_base();
    }
    if (!removals_.empty()) refuse_cascades(session_, table_, plan_.slice, Deleted::some);
    const std::optional<SelectedRows> rows = take_waiting_rows();
    const bool at_once = rows && !removals_.empty() && is_referenced(session_, table_);
    removals_.apply(plan_.slice, indexed_, at_once ? &*rows : nullptr);
    if (rows && !at_once) insert_into_slice(session_.sql(), plan_.slice, rows->columns, rows->select);
  }

  void change_table() {
    session_.change_briefly(table_.name, [&] {
      table_ = fit_table(session_, plan_);
      const Placement placement = place(session_, table_, plan_.slice.partition);
      if (placement.kind == Placement::Kind::missing) create_partition(session_, placement, plan_.slice);
    });
  }

  void start_from_base() {
    if (plan_.base == plan_.slice.partition) {
      indexed_ = own_table_ && index_key(session_, *own_table_, plan_);
    } else if (plan_.base) {
      replace_rows(session_, table_, plan_.slice,
                   select_for(table_, {table_.name, *plan_.base}, carried_columns(table_, plan_)));
    } else if (const std::optional<SelectedRows> rows = take_waiting_rows()) {
      replace_rows(session_, table_, plan_.slice, *rows);
    } else {
      delete_rows(session_, table_, plan_.slice);
    }
  }

  std::optional<SelectedRows> take_waiting_rows() {
    const std::optional<TableName> waiting = std::exchange(waiting_, std::nullopt);
    if (!waiting) return std::nullopt;
    return select_for(table_, {*waiting}, plan_.columns);
  }

  WarehouseSession& session_;
  HeldLocks locks_;
  DraftPlan plan_;
  Table table_;
  Transaction transaction_;
  Removals removals_;
  bool needs_change_;

  std::optional<TableName> own_table_;  // that holds the slice's rows and no others
  std::optional<TableName> waiting_;
  std::optional<CopyWriter> writer_;
  // Known if they all came by append().
  std::optional<std::int64_t> all_rows_ = plan_.base ? std::nullopt : std::optional<std::int64_t>(0);
  bool started_ = false;
  bool indexed_ = false;
};

}  // namespace

std::unique_ptr<Draft> in_place_draft(WarehouseSession& session, DraftPlan plan, Table table,
                                      const Placement& placement) {
  return std::make_unique<InPlaceDraft>(session, std::move(plan), std::move(table), placement);
}

}  // namespace daysync::postgres
