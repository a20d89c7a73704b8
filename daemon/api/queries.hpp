#pragma once

#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The commands that change nothing. They throw Error.
Json query_status(const Engine& engine, const Json& request);
Json query_history(const Engine& engine, const Json& request);
Json query_logs(const Engine& engine, const Json& request);
Json query_why(const Engine& engine, const Json& request);

}  // namespace daysync
