#pragma once

#include "core/config/node_draft.hpp"
#include "core/config/settings.hpp"

namespace daysync {

// Reads one entry of `nodes`, and reports all that is wrong with it by itself.
NodeDraft read_node(const YamlEntry& entry, const ConfigFile& file, const Settings& defaults,
                    const ConnectionReader& connections, Problems& problems);

}  // namespace daysync
