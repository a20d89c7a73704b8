#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "core/config/problems.hpp"
#include "core/config/table_group.hpp"

namespace daysync {

struct NodeMention {
  std::string name;
  int line = 0;
};

// A table as the DAG compares it.
struct TableUse {
  const Connection* connection = nullptr;
  Slice slice;  // expanded for the probe date
  int line = 0;
  bool declared = false;  // in `reads`

  std::string text() const { return connection->name() + "." + slice.table.text(); }
  bool same_table_as(const TableUse& other) const {
    return connection->address == other.connection->address && same_table(slice.table, other.slice.table);
  }
};

// A node as it was read, before it is linked with the others. One with problems has whatever was sound.
struct NodeDraft {
  Node node;
  Place place;
  std::vector<NodeMention> after;
  std::vector<NodeMention> after_previous;
  std::vector<TableUse> reads;
  std::vector<TableUse> writes;
  // Set if it stands for one node a table, or is such a node. Its first read is then that table.
  std::shared_ptr<const TableGroup> group;
};

}  // namespace daysync
