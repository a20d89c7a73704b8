#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/slice.hpp"
#include "core/data/stored_form.hpp"
#include "core/engine/endpoint.hpp"
#include "core/engine/receipt.hpp"
#include "core/engine/row_reader.hpp"

namespace daysync {

// What must happen to a table for a draft to fit it. It happens with the publish, or not at all.
struct TableChange {
  bool create = false;
  std::vector<Column> added;    // with `create`, every column but the partition's
  std::vector<Column> widened;  // with their new types
};

struct DraftPlan {
  Slice slice;
  TableChange change;
  std::vector<Column>
      columns;  // the ones that are written, as the table will have them; never the partition's
  // The rows that the draft starts with: none, the slice's own, or those of another partition of its table.
  std::optional<Partition> base;
  std::vector<std::string> key;  // what fold() and remove() match on; the engine may index it
  bool patched_later = false;    // later drafts will mostly change rows of this table, not replace them all
};

struct MergeRule {
  // Parallel to DraftPlan::columns: the increment's names for them.
  std::vector<std::string> columns;
  // The target's name of the column by which the newer row wins, NULL being oldest. Empty: the increment
  // wins.
  std::string version;
  bool increment_wins_ties = true;
};

struct FoldCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
};

// The rows that a reader is after: those in which the column is one of `among`, which may have NULL, or is at
// least `from`.
struct RowHint {
  Column column;
  std::vector<Value> among;
  Value from;  // unless NULL
};

struct KeyFault {
  bool null = false;  // otherwise repeated
  std::string key;    // for people: uid=7, region=NULL
};

// The next contents of one slice. Readers see the old rows until publish() commits, and the new ones after
// it, never none or some. Destroying it earlier, or killing the process, changes nothing.
class Draft {
 public:
  virtual ~Draft() = default;
  // The rows have DraftPlan::columns, and have been through a Conformer with their stored_forms().
  virtual void append(const RowBatch& rows) = 0;
  // Takes out the base's rows that have these keys. All calls come before the first append().
  virtual void remove(const RowBatch& keys) = 0;
  // Updates or inserts one row, the newest by version, for each key of an increment that has no KeyFault.
  virtual FoldCounts fold(const Slice& increment, const MergeRule& rule) = 0;
  // The rows as they would be published. Nothing is added after either call.
  virtual std::unique_ptr<RowReader> read(std::span<const std::string> columns) = 0;
  virtual std::string relation() = 0;  // the same as SQL that can follow FROM, for Warehouse::query()
  // Commits the rows, the table change and the receipt as one.
  virtual void publish(const Receipt& receipt) = 0;
};

// A sql node's statements, in one transaction where the engine has them.
class Script {
 public:
  struct Overwritten {
    std::int64_t rows = 0;
    bool created = false;
  };

  virtual ~Script() = default;
  // Returns the number of rows that it changed.
  virtual std::int64_t execute(const std::string& statement) = 0;
  // Replaces the slice with the result of `select`, which may read it. The result's columns go by position to
  // `columns`, or without them to all of the table's but the partition's. A missing table is created.
  virtual Overwritten overwrite(const Slice& slice, std::span<const std::string> columns,
                                const std::string& select) = 0;
  virtual void commit(std::span<const Receipt> receipts) = 0;
};

// The receipts of one warehouse. Reading it never creates it. Lists are in order of id.
class Ledger {
 public:
  virtual ~Ledger() = default;
  virtual std::vector<Receipt> of_table(const TableName& table) = 0;  // without their `sql`
  virtual std::vector<Receipt> with_token(const std::string& token) = 0;
  virtual std::vector<Receipt> after(std::int64_t id, std::size_t limit) = 0;
};

// One session on a warehouse, for one run at a time, on one thread. It has at most one Draft or Script at a
// time, and outlives it. These are primitives only: what may be replaced, and in what order, is decided in
// core/job.
class Warehouse {
 public:
  virtual ~Warehouse() = default;

  // The one spelling of a table's name that the other methods, and so the ledger, are given.
  virtual TableName resolve(const TableName& table) = 0;
  // Waits until no other session holds a slice that overlaps one of these, even that of a killed process
  // which is still committing, and holds them until the next publish, commit or drop, or until a draft is
  // abandoned. Then clears away what dead sessions had staged. A slice's table need not exist.
  virtual void lock(std::span<const Slice> slices) = 0;
  virtual Ledger& ledger() = 0;

  // Throws Error unless the user may load this table, or make it, and add receipts. It changes nothing.
  virtual void require_writable(const TableName& table) = 0;
  // All columns, the partition's too; nothing if there is no such table.
  virtual std::optional<std::vector<Column>> describe(const TableName& table) = 0;
  // The columns that a new table would get for these, as describe() would report them. Throws Error if their
  // names cannot stand side by side, or beside the partition's.
  virtual std::vector<Column> columns_for(std::span<const Column> columns, const Partition& partition) = 0;
  // For a Conformer between these parallel columns; empty for each that keeps any converted value as it is.
  // They may be used at any time while the session lasts, even during a draft or a read.
  virtual std::vector<StoredForm> stored_forms(std::span<const Column> source,
                                               std::span<const Column> target) = 0;
  // Stops counting at `limit`. The table exists; the partition need not.
  virtual std::int64_t count(const Slice& slice, std::optional<std::int64_t> limit) = 0;
  // Gives back the values that were appended.
  virtual std::unique_ptr<RowReader> read(const Slice& slice, std::span<const std::string> columns) = 0;
  // The same, but it may leave out the rows that the hint does not name, as the engine compares values.
  virtual std::unique_ptr<RowReader> read_hinted(const Slice& slice, std::span<const std::string> columns,
                                                 const RowHint& /*hint*/) {
    return read(slice, columns);
  }
  // A key with a NULL in it, or a repeated one. With `version`, repeats are no fault if the newest rows are
  // equal.
  virtual std::optional<KeyFault> find_key_fault(const Slice& slice, std::span<const std::string> key,
                                                 const std::string& version) = 0;

  // The caller has locked the slices that these three write.
  virtual std::unique_ptr<Draft> draft(const DraftPlan& plan) = 0;
  virtual std::unique_ptr<Script> script() = 0;
  virtual void drop(const Slice& partition, const Receipt& receipt) = 0;

  // A user's SELECT, which sees the open draft or script and can change nothing.
  virtual std::unique_ptr<RowReader> query(const std::string& select) = 0;
  // As Source::interrupt().
  virtual void interrupt() noexcept = 0;

  // For an engine whose sessions are dear to open. After a run that had no fault and no Script, lets go of
  // all that the run held or set. True if the session can then serve another.
  virtual bool release() noexcept { return false; }
  // After release(), makes it as if it had just been opened. False, or Error, if a new one is needed after
  // all.
  virtual bool renew(const SessionTime& /*time*/) { return false; }
};

}  // namespace daysync
