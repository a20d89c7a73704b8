#pragma once

#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// What depends on what. Neither changes anything. They throw Error.
Json query_dag(const Engine& engine, const Json& request);
// The instances that `rerun` would open now.
Json query_rerun_preview(const Engine& engine, const Json& request);

}  // namespace daysync
