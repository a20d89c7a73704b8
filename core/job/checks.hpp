#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/job/recipe.hpp"

// A node's `checks`, judged before its rows are published. Each function throws Error(check) if one fails.
namespace daysync {

// `receipt` is the one that the draft is about to be published with.
void check_draft(const Work& work, Draft& draft, const DraftPlan& plan, const std::vector<std::string>& key,
                 const Receipt& receipt);

// For a script that has run and not committed, with a receipt for each of its overwrites. Row counts are
// judged on every slice, a column on every slice that has it, and ${rows} is the last slice.
void check_overwrites(const Work& work, std::span<const Receipt> receipts);

}  // namespace daysync
