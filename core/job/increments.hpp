#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/job/recipe.hpp"
#include "core/job/table_record.hpp"

namespace daysync {

// A date whose rows a merge needs and cannot have.
struct Gap {
  std::string reason;
  std::string command;  // that fills it
};

// The columns of the table that a merge reads, but for its partition's. Throws Error if there is no such
// table.
std::vector<Column> increment_columns(const TableRecord& from);

// The increments in the table that a merge reads.
class Increments {
 public:
  Increments(const Work& work, const TableRecord& table);

  // Those that the table holds, in order of date.
  const std::vector<const Receipt*>& held() const { return held_; }
  // Whether its rows are there to be folded. May ask the warehouse.
  bool available(const Receipt& increment) const;
  // A later increment that holds the rows of the job's date.
  const Receipt* later_covering() const;
  // Whether the table has room for one load only, and has not come to the job's date. The next load reaches
  // back.
  bool awaits_next_load() const;
  // The first date from `first` to the job's that no increment covers for which `usable` is true.
  std::optional<Gap> first_gap(BizDate first, const std::function<bool(const Receipt&)>& usable) const;

 private:
  bool expects(const Node& writer, BizDate date) const;
  Gap gap(const Node& writer, BizDate date) const;

  const Work& work_;
  const TableRecord& table_;
  std::vector<const Receipt*> held_;
  mutable std::map<std::int64_t, bool> available_;
};

}  // namespace daysync
