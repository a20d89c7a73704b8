#include "core/error.hpp"

#include <array>
#include <utility>

namespace daysync {

std::string_view to_string(ErrorCode code) {
  constexpr std::array names{"usage",  "config",   "unavailable", "rejected", "bad_value",
                             "schema", "conflict", "check",       "internal"};
  return names.at(static_cast<std::size_t>(code));
}

Error::Error(ErrorCode code, const std::string& message, std::string hint, SharedFault shared)
    : std::runtime_error(message), code_(code), hint_(std::move(hint)), shared_(std::move(shared)) {}

}  // namespace daysync
