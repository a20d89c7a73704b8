#pragma once

#include <vector>

#include "core/config/config.hpp"

namespace daysync {

struct ScriptTargets {
  std::vector<Slice> slices;  // of `insert overwrite`, with the parameters that depend on the date
  bool reads_a_target = false;
};

// Of a sql node. Throws Error for a fault in its script.
ScriptTargets find_script_targets(const Node& node, const Dialect& dialect);

}  // namespace daysync
