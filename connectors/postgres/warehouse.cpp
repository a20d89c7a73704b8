#include "connectors/postgres/warehouse.hpp"

#include "connectors/postgres/copy_reader.hpp"
#include "connectors/postgres/in_place_draft.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/partitions.hpp"
#include "connectors/postgres/privileges.hpp"
#include "connectors/postgres/row_changes.hpp"
#include "connectors/postgres/script.hpp"
#include "connectors/postgres/staged_draft.hpp"
#include "connectors/postgres/stored_form.hpp"
#include "connectors/postgres/table_change.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/warehouse_session.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

class PostgresWarehouse final : public Warehouse {
 public:
  PostgresWarehouse(const Endpoint& endpoint, const SessionTime& time, SqlLog log)
      : endpoint_(endpoint), time_(time), session_(endpoint, time, std::move(log)) {}

  TableName resolve(const TableName& table) override { return session_.resolve(table); }

  void lock(std::span<const Slice> slices) override {
    std::vector<Slice> resolved;
    for (const Slice& slice : slices) resolved.push_back(session_.resolve(slice));
    lock_slices(session_, resolved);
    sweep_staging(session_);
  }

  Ledger& ledger() override { return session_.ledger(); }

  void require_writable(const TableName& table) override {
    require_privileges(session_, session_.resolve(table));
  }

  std::optional<std::vector<Column>> describe(const TableName& name) override {
    const std::optional<Table> table = find_table(session_, session_.resolve(name));
    if (!table) return std::nullopt;
    return table->columns();
  }

  std::vector<Column> columns_for(std::span<const Column> columns, const Partition& partition) override {
    return new_table_columns(session_, columns, partition);
  }

  std::vector<StoredForm> stored_forms(std::span<const Column> source,
                                       std::span<const Column> target) override {
    std::vector<StoredForm> forms;
    forms.reserve(target.size());
    for (std::size_t i = 0; i < target.size(); ++i)
      forms.push_back(
          stored_form(source[i].type, target[i].type, [this]() -> Session& { return idle_session(); }));
    return forms;
  }

  std::int64_t count(const Slice& slice, std::optional<std::int64_t> limit) override {
    const Transaction frees_locks(session_);
    return count_slice(session_.sql(), session_.resolve(slice), limit);
  }

  std::unique_ptr<RowReader> read(const Slice& slice, std::span<const std::string> columns) override {
    return query(select_slice(sql_dialect, session_.resolve(slice), columns));
  }

  std::unique_ptr<RowReader> read_hinted(const Slice& slice, std::span<const std::string> columns,
                                         const RowHint& hint) override {
    return query(select_slice(sql_dialect, session_.resolve(slice), columns) +
                 hint_clause(sql_dialect, slice, hint));
  }

  std::optional<KeyFault> find_key_fault(const Slice& slice, std::span<const std::string> key,
                                         const std::string& version) override {
    const Transaction frees_locks(session_);
    const Slice resolved = session_.resolve(slice);
    return find_slice_key_fault(session_.sql(), resolved, required_table(resolved.table).columns(), key,
                                version);
  }

  std::unique_ptr<Draft> draft(const DraftPlan& given) override {
    DraftPlan plan = with_stored_types(session_, given);
    plan.slice = session_.resolve(plan.slice);
    if (plan.change.create && !table_exists(session_, plan.slice.table)) {
      create_schema(session_, plan.slice.table.schema);
      return staged_draft(session_, std::move(plan), nullptr);
    }
    Table table = required_table(plan.slice.table);
    remaining_change(session_, table, plan);  // to fail before the load, and not after it
    const Placement placement = place(session_, table, plan.slice.partition);
    if (is_attachable(plan, placement)) return staged_draft(session_, std::move(plan), &placement.parent);
    return in_place_draft(session_, std::move(plan), std::move(table), placement);
  }

  std::unique_ptr<Script> script() override { return open_script(session_); }

  void drop(const Slice& partition, const Receipt& receipt) override {
    const HeldLocks locks(session_);
    const Slice slice = session_.resolve(partition);
    session_.change_briefly(slice.table, [&] {
      if (const std::optional<Table> table = find_table(session_, slice.table)) drop_rows(*table, slice);
      session_.record({&receipt, 1});
    });
  }

  std::unique_ptr<RowReader> query(const std::string& select) override {
    return read_select_apart(session_, select);
  }

  void interrupt() noexcept override { session_.interrupt(); }

  bool release() noexcept override {
    spare_session_.reset();
    return session_.release();
  }

  bool renew(const SessionTime& time) override {
    time_ = time;
    session_.renew(time);
    return session_.has_same_schemas();
  }

 private:
  // A connection takes no statement while rows are read from it.
  Session& idle_session() {
    if (!session_.copying_out()) return session_;
    if (!spare_session_) spare_session_.emplace(endpoint_, time_, nullptr);
    return *spare_session_;
  }

  Table required_table(const TableName& name) {
    std::optional<Table> table = find_table(session_, name);
    if (!table) throw session_.error(ErrorCode::schema, "there is no table " + name.text());
    return std::move(*table);
  }

  // Rows that come from a base cannot be frozen, so they can only become a partition that is new.
  bool is_attachable(const DraftPlan& plan, const Placement& placement) {
    if (placement.kind == Placement::Kind::rows || !takes_attached_rows(session_, placement.parent))
      return false;
    return placement.kind == Placement::Kind::missing || (!plan.base && is_disposable(session_, placement));
  }

  void drop_rows(const Table& table, const Slice& slice) {
    const Placement placement = place(session_, table, slice.partition);
    if (placement.kind == Placement::Kind::missing) return;
    if (placement.kind == Placement::Kind::leaf && takes_attached_rows(session_, placement.parent) &&
        is_disposable(session_, placement)) {
      drop_partition(session_, placement);
    } else {
      delete_rows(session_, table, slice);
    }
  }

  Endpoint endpoint_;
  SessionTime time_;
  WarehouseSession session_;
  std::optional<Session> spare_session_;
};

}  // namespace

std::unique_ptr<Warehouse> open_warehouse(const Endpoint& endpoint, const SessionTime& time, SqlLog log) {
  return std::make_unique<PostgresWarehouse>(endpoint, time, std::move(log));
}

}  // namespace daysync::postgres
