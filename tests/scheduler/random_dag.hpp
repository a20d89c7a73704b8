#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <vector>

namespace daysync::testing {

// Seeded choices, the same on every machine.
class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  int below(std::size_t bound) { return static_cast<int>(engine_() % bound); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  template <typename Item>
  Item among(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937 engine_;
};

// Nodes n0, n1, ... of every kind and schedule.
class RandomDag {
 public:
  explicit RandomDag(Chance& chance);

  const std::vector<std::string>& names() const { return names_; }
  // The same nodes each time, with new `after`, `after_previous` and `recurrence`.
  std::string yaml(Chance& chance) const;

 private:
  struct Table {
    std::string connection;
    std::string name;
    bool partitioned = false;
    bool increment = false;
    bool loaded_once = false;
  };

  std::string random_job(Chance& chance, bool once);
  Table target(Chance& chance, const std::string& connection, bool once);

  std::vector<std::string> names_;
  std::vector<std::string> jobs_;
  std::vector<Table> tables_;
};

}  // namespace daysync::testing
