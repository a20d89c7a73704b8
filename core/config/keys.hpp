#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"

// Every key that the loader knows. A test holds docs/configuration.md to these.
namespace daysync {

using KeyList = std::vector<std::string>;

const KeyList& top_level_keys();
const KeyList& included_file_keys();
const KeyList& connection_keys();
const KeyList& web_keys();
const KeyList& node_keys();
const KeyList& default_keys();
const KeyList& check_keys();
const KeyList& wait_for_keys();
const KeyList& alert_keys();

// In the order of their enums.
const KeyList& alert_kind_names();
const KeyList& kind_names();
const KeyList& recurrence_names();

bool kind_takes(NodeKind kind, std::string_view node_key);
// The names of the kinds that take the key.
KeyList kinds_taking(std::string_view node_key);

}  // namespace daysync
