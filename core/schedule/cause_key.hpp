#pragma once

#include <string>
#include <string_view>

#include "core/config/config.hpp"

// The keys by which instances are put into one root cause, where no connector has named a shared fault.
namespace daysync::cause_key {

// For a fault that is this node's alone.
std::string of_node(std::string_view node, std::string_view reason);
// Equal for the nodes whose messages differ only in numbers and in the names of their own tables.
std::string of_failure(const Node& node, std::string_view reason);
// Whether one of those made it. Any other key is words for people, such as "rds cannot be reached".
bool is_derived(std::string_view key);

// A message without the numbers in it, which differ between two tries that fail for one reason.
std::string without_numbers(std::string_view message);

}  // namespace daysync::cause_key
