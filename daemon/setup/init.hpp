#pragma once

#include <filesystem>

#include "daemon/json.hpp"

namespace daysync {

// `daysync init`: writes `file`, which must not exist, for the request's `from` and `to`. With neither,
// writes the example and its data. The reply has a `message`, and for a `hint` the commands to go on with.
// Throws Error.
Json init_file(const std::filesystem::path& file, const Json& request);

}  // namespace daysync
