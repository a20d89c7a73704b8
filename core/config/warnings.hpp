#pragma once

#include <string>
#include <vector>

#include "core/config/node_draft.hpp"

namespace daysync {

// What is allowed, but is likely to lose rows or hold up others. The drafts are linked and have no problem.
std::vector<std::string> find_warnings(const std::vector<NodeDraft>& drafts, const Config& config);

}  // namespace daysync
