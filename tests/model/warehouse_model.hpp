#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace daysync::testing {

// Days are numbers here; a table with no partitions keeps its rows under `whole`.
inline constexpr int whole = -1;

struct ModelRow {
  int day = 0;                               // of its cursor
  std::map<std::string, std::string> cells;  // a missing one is NULL
};
using ModelRows = std::map<int, ModelRow>;  // by id

struct ModelTable {
  std::set<std::string> columns;  // apart from id and ds
  std::map<int, ModelRows> slices;
  int newest = -1;
};

// What the manual says that each node of `nodes` leaves in the warehouse. Each writes the table of its own
// name, but for `seed`, which loads `delta_merge`.
class WarehouseModel {
 public:
  static const char* const nodes;

  // Plays one run. Returns its state, or nothing where `succeeded`, `kept` and `passed` would all be right.
  std::optional<std::string> play(const std::string& node, int day, const ModelTable& source);
  const std::map<std::string, ModelTable>& tables() const { return tables_; }

 private:
  std::string copy(const std::string& name, int slice, int day, const ModelTable& source);
  std::string log(int day, const ModelTable& source);
  std::string delta(int day, const ModelTable& source);
  std::optional<std::string> log_merge(int day);
  std::optional<std::string> log_snapshot(int day);
  void delta_merge(int day);
  void report(int day);
  bool log_has_gap(int first, int last) const;
  int newest(const std::string& name) const;

  std::map<std::string, ModelTable> tables_;
  int history_day_ = -1;
  std::set<int> unmerged_logs_;
  int delta_first_day_ = 0;
  bool delta_is_newer_than_seed_ = false;
};

}  // namespace daysync::testing
