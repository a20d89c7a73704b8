#include "core/data/slice.hpp"

namespace daysync {

std::string to_string(const Partition& partition) {
  std::string text;
  for (const auto& [column, value] : partition) {
    text.append(text.empty() ? "" : "/").append(column).append("=").append(value);
  }
  return text;
}

std::string Slice::text() const {
  return partition.empty() ? table.text() : table.text() + " " + to_string(partition);
}

}  // namespace daysync
