#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "daemon/json.hpp"
#include "daemon/system/state_folder.hpp"

namespace daysync {

using ProgressHandler = std::function<void(const Json& event)>;

// The reply of the engine that listens in the folder; nothing if none does. Throws Error.
std::optional<Json> call_through_socket(const StateFolder& folder, std::string_view command,
                                        const Json& arguments, const ProgressHandler& progress);

}  // namespace daysync
