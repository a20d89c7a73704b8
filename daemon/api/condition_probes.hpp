#pragma once

#include "core/config/config.hpp"
#include "daemon/json.hpp"
#include "daemon/worker/password_mask.hpp"

namespace daysync {

// For `check --connect`: asks each distinct `wait_for` once, and adds the result to `probes`. It passes over
// the connections that have failed a probe already.
void probe_conditions(const Config& config, BizDate date, Json& probes);

// For `plan`; null if the node has none.
Json condition_document(const PasswordMask& mask, const Node& node, BizDate date);

}  // namespace daysync
