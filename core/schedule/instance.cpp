#include "core/schedule/instance.hpp"

#include <algorithm>
#include <array>

namespace daysync {
namespace {

constexpr std::array<std::string_view, 9> state_names{"waiting", "held",    "running", "succeeded", "kept",
                                                      "passed",  "skipped", "failed",  "cancelled"};

}  // namespace

std::string_view to_string(State state) {
  return state_names.at(static_cast<std::size_t>(state));
}

std::optional<State> parse_state(std::string_view text) {
  const auto* found = std::ranges::find(state_names, text);
  if (found == state_names.end()) return std::nullopt;
  return static_cast<State>(found - state_names.begin());
}

}  // namespace daysync
