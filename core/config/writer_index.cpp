#include "core/config/writer_index.hpp"

#include <limits>

#include "core/text.hpp"

namespace daysync {

void WriterIndex::add(NodeIndex node, const TableUse& table) {
  const auto& name = table.slice.table;
  auto& writers = tables_[{lowercase(name.name), table.connection->address}][lowercase(name.schema)];
  writers.push_back({node, &table});
}

std::vector<const std::vector<WriterIndex::Writer>*> WriterIndex::groups(const TableUse& table,
                                                                         std::size_t most) const {
  std::vector<const std::vector<Writer>*> result;
  const auto& name = table.slice.table;
  const auto found = tables_.find({lowercase(name.name), table.connection->address});
  if (found == tables_.end()) return result;
  const auto& schemas = found->second;
  if (name.schema.empty()) {
    for (auto next = schemas.begin(); next != schemas.end() && result.size() < most; ++next)
      result.push_back(&next->second);
    return result;
  }
  for (const auto& schema : {lowercase(name.schema), std::string()}) {
    if (const auto writers = schemas.find(schema); writers != schemas.end())
      result.push_back(&writers->second);
  }
  return result;
}

std::vector<WriterIndex::Writer> WriterIndex::find(const TableUse& table) const {
  std::vector<Writer> result;
  for (const auto* group : groups(table, std::numeric_limits<std::size_t>::max())) {
    result.insert(result.end(), group->begin(), group->end());
  }
  return result;
}

const WriterIndex::Writer* WriterIndex::find_any(const TableUse& table) const {
  const auto found = groups(table, 1);
  return found.empty() ? nullptr : &found.front()->front();
}

}  // namespace daysync
