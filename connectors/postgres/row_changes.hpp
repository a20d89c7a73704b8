#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/copy_writer.hpp"
#include "connectors/postgres/table.hpp"
#include "connectors/postgres/warehouse_session.hpp"
#include "core/engine/warehouse.hpp"

// Changes to rows in the open transaction, which drafts and scripts share.
namespace daysync::postgres {

// Rows on the server, and the columns of a table that they are for.
struct SelectedRows {
  std::vector<std::string> columns;
  std::string select;
};

// The `columns` of `from`, in the types that `into` has for them.
SelectedRows select_for(const Table& into, const Slice& from, std::span<const Column> columns);
// The columns of `table` that go with a row when it is copied to the plan's slice.
std::vector<Column> carried_columns(const Table& table, const DraftPlan& plan);

// It is dropped when the transaction ends.
TableName create_temporary(Session& session, std::span<const Column> columns);
// For the plan's rows, on their way to `into`.
CopyWriter::Target copy_target(const DraftPlan& plan, Slice into);
// Whether the partition's columns in `table` are all text.
bool partition_is_text(const Table& table, const Partition& partition);

// Whether a foreign key points at the table or a partition of it.
bool is_referenced(Session& session, const Table& table);
enum class Deleted : std::uint8_t { some, all };
// Throws Error if deleting rows of the slice would change others.
void refuse_cascades(WarehouseSession& session, const Table& table, const Slice& slice, Deleted deleted);
// These two refuse cascades.
void delete_rows(WarehouseSession& session, const Table& table, const Slice& slice);
// A foreign key that points at the table holds if its rows come back. Returns the number inserted.
std::int64_t replace_rows(WarehouseSession& session, const Table& table, const Slice& slice,
                          const SelectedRows& rows);

// Gives a table that we own an index on the plan's key, unless it has one. False if it is left without.
bool index_key(Session& session, const TableName& table, const DraftPlan& plan);

// Draft::fold().
FoldCounts fold_rows(WarehouseSession& session, const Slice& target, const DraftPlan& plan,
                     const Slice& increment, const MergeRule& rule, bool indexed);

// The keys of Draft::remove(), gathered so that one statement can take them all out.
class Removals {
 public:
  Removals(WarehouseSession& session, const DraftPlan& plan) : session_(session), plan_(plan) {}

  void add(const RowBatch& keys);
  bool empty() const { return !writer_; }
  // Removes those gathered so far, if any, and then in the same statement adds `successors`, so that a
  // foreign key holds if its rows come back.
  void apply(const Slice& target, bool indexed, const SelectedRows* successors = nullptr);

 private:
  WarehouseSession& session_;
  const DraftPlan& plan_;
  TableName keys_;
  std::optional<CopyWriter> writer_;
};

}  // namespace daysync::postgres
