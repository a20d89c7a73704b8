#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/config/node_draft.hpp"

namespace daysync {

// Finds the writers of a table, as TableUse::same_table_as() would, in time that grows only with the answer.
class WriterIndex {
 public:
  struct Writer {
    NodeIndex node = 0;
    const TableUse* table = nullptr;
  };

  // `table` must outlive the index.
  void add(NodeIndex node, const TableUse& table);
  std::vector<Writer> find(const TableUse& table) const;
  // One of those that find() would give, or null.
  const Writer* find_any(const TableUse& table) const;

 private:
  using BySchema = std::map<std::string, std::vector<Writer>>;
  std::vector<const std::vector<Writer>*> groups(const TableUse& table, std::size_t most) const;

  std::map<std::pair<std::string, std::string>, BySchema> tables_;  // by name and address
};

}  // namespace daysync
