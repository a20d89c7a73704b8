#pragma once

#include <string>

#include "core/config/config.hpp"

namespace daysync {

// Changes with what the node's rows depend on, and not with how its file is spelled or where that lies.
std::string job_hash_of(const Node& node, const Config& config);

}  // namespace daysync
