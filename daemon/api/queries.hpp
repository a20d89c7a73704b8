#pragma once

#include "daemon/api/arguments.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The commands that change nothing. They throw Error.
Json query_status(const Engine& engine, const Json& request);
Json query_history(const Engine& engine, const Json& request);
Json query_why(const Engine& engine, const Json& request);

// As Arguments::nodes(), but a node that has left the configuration still has its history.
std::vector<std::string> nodes_with_history(const Engine& engine, const Arguments& arguments);

}  // namespace daysync
