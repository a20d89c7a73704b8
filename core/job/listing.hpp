#pragma once

#include <set>
#include <string>

#include "core/config/catalog.hpp"
#include "core/job/job.hpp"

// Finds the tables of a configuration's groups.
namespace daysync {

std::set<std::string> connections_to_list(const Config& config);

// New listings for the groups on one connection. A known table that is not there stays, as vanished. Throws
// Error.
Catalog list_groups(const Config& config, const std::string& connection, JobHost& host);
// What they are instead after a failure.
Catalog unlisted_groups(const Config& config, const std::string& connection, const std::string& failure,
                        const std::string& hint);

}  // namespace daysync
