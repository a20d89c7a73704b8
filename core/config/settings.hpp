#pragma once

#include <optional>

#include "core/config/connections.hpp"

namespace daysync {

// The node keys that `defaults` may hold. A file's are laid over the main file's, and a node's over its
// file's.
struct Settings {
  Node node;  // its partition and connection are in `to`
  std::optional<NodeKind> kind;
  KeyList unreadable;  // their problems have been reported, and are not each node's
};

// The top level's `params`, `catch_up` and `defaults`.
void read_file_settings(Fields& top, const ConnectionReader& connections, Settings& settings);
void read_kind(Fields& fields, Settings& settings);
// All but `kind`.
void read_settings(Fields& fields, const ConnectionReader& connections, Node& node);

}  // namespace daysync
