#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/time/bizdate.hpp"

namespace daysync {

// What a job must know of earlier instances, and no receipt can tell it.
struct Precedents {
  // The dates of a merge that a person has let it pass over.
  std::vector<BizDate> marked_done;
  // Of those that passed just before, under the schedule as it then was.
  std::optional<BizDate> first_off_day;
  // Its parents that are once nodes and have published.
  std::vector<std::pair<std::string, BizDate>> first_loads;
};

}  // namespace daysync
