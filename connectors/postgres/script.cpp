#include "connectors/postgres/script.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgres/names.hpp"
#include "connectors/postgres/partitions.hpp"
#include "connectors/postgres/row_changes.hpp"
#include "connectors/postgres/table_change.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/types.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

std::vector<Column> overwritten_columns(const Table& table, const Partition& partition,
                                        std::span<const std::string> names) {
  std::vector<Column> all = table.columns();
  if (names.empty()) {
    std::erase_if(all, [&](const Column& column) {
      return column.generated ||
             std::ranges::find(partition, column.name, &PartitionValue::column) != partition.end();
    });
    return all;
  }
  std::vector<Column> named;
  for (const std::string& name : names) named.push_back(column_named(all, fitted_name(name), table.name));
  return named;
}

class PostgresScript final : public Script {
 public:
  explicit PostgresScript(WarehouseSession& session)
      : session_(session), locks_(session), transaction_(session) {}

  std::int64_t execute(const std::string& statement) override {
    const std::int64_t changed = session_.execute(statement);
    if (!session_.in_transaction()) {
      throw session_.error(ErrorCode::rejected, "a statement ended the script's transaction",
                           "take it out: the script is committed as a whole");
    }
    return changed;
  }

  Overwritten overwrite(const Slice& target, std::span<const std::string> names,
                        const std::string& select) override {
    const Slice slice = session_.resolve(target);
    std::vector<Column> result = describe_select(session_, select);
    if (!names.empty()) check_width(slice, result.size(), names.size());
    for (std::size_t i = 0; i < names.size(); ++i) result[i].name = names[i];
    const bool created = !table_exists(session_, slice.table) && create(slice, result);
    const std::optional<Table> table = find_table(session_, slice.table);
    if (!table) throw session_.error(ErrorCode::unavailable, "another session dropped " + slice.table.text());
    const std::vector<Column> columns = overwritten_columns(*table, slice.partition, names);
    check_width(slice, result.size(), columns.size());

    // Straight into the target's types, which is how an untyped NULL or literal gets one.
    const TableName rows = create_temporary(session_, columns);
    session_.execute(fmt::format("INSERT INTO {} ({}\n)", quote(rows), select));
    provide_partition(*table, slice);
    const std::int64_t count = replace_rows(session_, *table, slice, select_for(*table, {rows}, columns));
    session_.run("DROP TABLE " + quote(rows));
    return {.rows = count, .created = created};
  }

  void commit(std::span<const Receipt> receipts) override {
    session_.run("SET CONSTRAINTS ALL IMMEDIATE");  // under the script's own role and search path
    session_.restore_settings();
    session_.record(receipts);
    transaction_.commit();
    locks_.release();
  }

 private:
  void check_width(const Slice& slice, std::size_t selected, std::size_t wanted) const {
    if (selected == wanted) return;
    throw session_.error(
        ErrorCode::schema,
        fmt::format("the select has {} columns, but {} of {} are to be written", selected, wanted,
                    slice.table.text()),
        "select one value for each column but the partition's, or list the columns after the table");
  }

  // False if another session got there first.
  bool create(const Slice& slice, std::span<const Column> result) {
    const std::vector<Column> columns = new_table_columns(session_, result, slice.partition);
    create_schema(session_, slice.table.schema);
    lock_structure(session_, slice.table);
    if (table_exists(session_, slice.table)) return false;
    create_table(session_, slice, columns, slice.partition.empty() ? "" : partition_clause(slice.partition));
    return true;
  }

  void provide_partition(const Table& table, const Slice& slice) {
    if (place(session_, table, slice.partition).kind != Placement::Kind::missing) return;
    session_.change_briefly(table.name, [&] {
      const Placement placement = place(session_, table, slice.partition);
      if (placement.kind == Placement::Kind::missing) create_partition(session_, placement, slice);
    });
  }

  WarehouseSession& session_;
  HeldLocks locks_;
  Transaction transaction_;
};

}  // namespace

std::unique_ptr<Script> open_script(WarehouseSession& session) {
  return std::make_unique<PostgresScript>(session);
}

}  // namespace daysync::postgres
