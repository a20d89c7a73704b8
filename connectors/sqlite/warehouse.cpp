#include "connectors/sqlite/warehouse.hpp"

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/cell_form.hpp"
#include "connectors/sqlite/draft.hpp"
#include "connectors/sqlite/script.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "connectors/sqlite/table_changes.hpp"
#include "connectors/sqlite/user_sql.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::sqlite {
namespace {

class SqliteWarehouse final : public Warehouse {
 public:
  SqliteWarehouse(const Endpoint& endpoint, const SessionTime& time, SqlLog log)
      : session_(endpoint.path, time.zone, std::move(log)) {}

  TableName resolve(const TableName& table) override { return session_.resolve(table); }
  // SQLite has one lock, for the whole file, and a dead session leaves nothing staged.
  void lock(std::span<const Slice> /*slices*/) override { session_.lock(); }
  Ledger& ledger() override { return session_.ledger(); }

  void require_writable(const TableName& /*table*/) override { session_.require_writable(); }

  std::optional<std::vector<Column>> describe(const TableName& table) override {
    std::vector<Column> columns = table_columns(session_.database(), table.name);
    if (columns.empty()) return std::nullopt;
    return columns;
  }

  std::vector<Column> columns_for(std::span<const Column> columns, const Partition& partition) override {
    return new_table_columns(columns, partition);
  }

  std::vector<StoredForm> stored_forms(std::span<const Column> /*source*/,
                                       std::span<const Column> target) override {
    std::vector<StoredForm> forms;
    forms.reserve(target.size());
    for (const Column& column : target) forms.push_back(stored_form(column.type));
    return forms;
  }

  std::int64_t count(const Slice& slice, std::optional<std::int64_t> limit) override {
    return count_slice(session_, slice, limit);
  }

  std::unique_ptr<RowReader> read(const Slice& slice, std::span<const std::string> columns) override {
    return read_slice(session_, slice, columns);
  }

  std::unique_ptr<RowReader> read_hinted(const Slice& slice, std::span<const std::string> columns,
                                         const RowHint& hint) override {
    return read_slice(session_, slice, columns, hint_clause(dialect, slice, hint));
  }

  std::optional<KeyFault> find_key_fault(const Slice& slice, std::span<const std::string> key,
                                         const std::string& version) override {
    return find_slice_key_fault(session_, slice, session_.columns_of(slice.table), key, version);
  }

  std::unique_ptr<Draft> draft(const DraftPlan& plan) override { return open_draft(session_, plan); }
  std::unique_ptr<Script> script() override { return open_script(session_); }

  void drop(const Slice& partition, const Receipt& receipt) override {
    Publication publication(session_);
    if (describe(partition.table)) delete_slice(session_, partition);
    publication.commit({&receipt, 1});
  }

  std::unique_ptr<RowReader> query(const std::string& select) override {
    session_.log(select);
    Statement statement = prepare_select(session_.database(), select);
    std::vector<Column> columns = result_columns(statement);
    return std::make_unique<StatementReader>(std::move(statement), std::move(columns));
  }

  void interrupt() noexcept override { session_.interrupt(); }

  bool release() noexcept override {
    session_.close();
    return true;
  }

  bool renew(const SessionTime& time) override {
    session_.database();
    return time.zone.name() == session_.zone().name();
  }

 private:
  Session session_;
};

}  // namespace

std::unique_ptr<Warehouse> open_warehouse(const Endpoint& endpoint, const SessionTime& time, SqlLog log) {
  return std::make_unique<SqliteWarehouse>(endpoint, time, std::move(log));
}

}  // namespace daysync::sqlite
