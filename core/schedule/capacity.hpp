#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/schedule/board.hpp"

namespace daysync {

// The runs under way, and whether another may join them.
class Capacity {
 public:
  explicit Capacity(const Board& board) : board_(board) {}

  void add(Slot slot);
  void remove(const InstanceKey& key) { runs_.erase(key); }
  bool contains(const InstanceKey& key) const { return runs_.contains(key); }
  bool idle() const { return runs_.empty(); }
  bool has_free_worker() const { return std::cmp_less(runs_.size(), board_.config().workers); }
  // What keeps a ready instance from starting now.
  std::optional<std::string> obstacle(Slot slot) const;
  std::optional<std::string> connection_obstacle(const Node& node) const;

 private:
  struct Run {
    std::shared_ptr<const Config> config;  // a reload may have changed or removed its node since
    const Node* node = nullptr;
    std::vector<TableRef> writes;
  };

  const Board& board_;
  std::map<InstanceKey, Run> runs_;
};

}  // namespace daysync
