#pragma once

#include <string>

#include "daemon/json.hpp"

namespace daysync {

// The reply of `verify`, for people.
std::string render_verification(const Json& document);

}  // namespace daysync
