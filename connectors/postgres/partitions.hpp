#pragma once

#include <cstdint>
#include <string>

#include "connectors/postgres/table.hpp"

namespace daysync::postgres {

// Where a table keeps the rows of a slice.
struct Placement {
  enum class Kind : std::uint8_t {
    rows,     // among other rows, or in a table that is no partition
    leaf,     // in one partition, which holds no others
    missing,  // in a partition that has yet to be made
  };

  Kind kind = Kind::rows;
  Table parent;      // of the leaf, or the deepest one that exists; with `rows`, the table itself
  Partition levels;  // the values that lead from `parent` to the leaf; none for a DEFAULT partition
  TableName leaf;
  std::string leaf_oid;
};

// Finds partitions by their bounds, never by their names. Throws Error if the table lacks a partition column.
Placement place(Session& session, const Table& table, const Partition& partition);

// A table partitioned by the first of `partition`, or with no values one that has room for a DEFAULT
// partition alone.
std::string partition_clause(const Partition& partition);

// Makes `table` the partition at `placement`, and any levels between them. Blocks no reader.
void attach_partition(Session& session, const Placement& placement, const Slice& slice,
                      const TableName& table);
// The same with a new, empty table.
void create_partition(Session& session, const Placement& placement, const Slice& slice);
// Drops the leaf, and the level above it if that is ours and is left empty.
void drop_partition(Session& session, const Placement& placement);

// Whether we may make partitions of `parent`, and it has no trigger, foreign key, identity, policy or
// publication that rows would get past by being attached.
bool takes_attached_rows(Session& session, const Table& parent);
// Whether the leaf can be dropped with nothing lost but its rows: nothing depends on it, and it has no
// index, constraint or option of its own.
bool is_disposable(Session& session, const Placement& placement);
// Whether `table` has every grant that the leaf has.
bool has_grants_of_leaf(Session& session, const Placement& placement, const TableName& table);

}  // namespace daysync::postgres
