#pragma once

#include <string>
#include <vector>

#include "core/config/loader.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The parts that several replies share. docs/commands.md describes them.
Json time_document(std::optional<Instant> instant, const Zone& zone);  // RFC 3339, in the business zone
Json error_document(const Error& error);
Json problems_document(const std::vector<ConfigProblem>& problems, const std::string& hint = {});
Json instance_document(const Instance& instance, const Engine& engine);
Json run_document(const Run& run, const Zone& zone);
Json notice_document(const Notice& notice);
// Holds a notice if the daemon is running an older configuration than the file's.
Json stale_config_notices(const Engine& engine);
Json status_notices(const Engine& engine);
Json daemon_document(const Engine& engine);
// `notices`, and after them those on the groups' tables.
Json with_table_remarks(Json notices, const Config& config);
std::vector<std::string> warnings_and_remarks(const Config& config);
Json node_names(const Config& config, const std::vector<NodeIndex>& nodes);

}  // namespace daysync
