#pragma once

#include <compare>
#include <string>
#include <vector>

namespace daysync {

struct TableName {
  std::string schema;  // empty for the connection's default
  std::string name;

  std::string text() const { return schema.empty() ? name : schema + "." + name; }
  auto operator<=>(const TableName&) const = default;
};

struct PartitionValue {
  std::string column;
  std::string value;

  auto operator<=>(const PartitionValue&) const = default;
};
using Partition = std::vector<PartitionValue>;

// ds=20161114/region=eu, for people.
std::string to_string(const Partition& partition);

// What one publish replaces: a partition, or the whole table if `partition` is empty.
struct Slice {
  TableName table;
  Partition partition;

  std::string text() const;
  auto operator<=>(const Slice&) const = default;
};

}  // namespace daysync
