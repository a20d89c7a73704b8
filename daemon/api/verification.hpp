#pragma once

#include <functional>

#include "core/config/config.hpp"
#include "daemon/json.hpp"

namespace daysync {

// Takes the arguments of `rerun`, and gives its reply.
using Rerun = std::function<Json(Json arguments)>;

// The command `verify`. It compares in this process, and repairs through `rerun`, so that a repair is a run
// like any other. Throws Error for a wrong request.
Json verify_nodes(const Config& config, const Json& request, const Rerun& rerun);

}  // namespace daysync
