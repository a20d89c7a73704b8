#pragma once

#include <string_view>

#include "daemon/import/job_context.hpp"

namespace daysync::datax {

// The engine that a plugin speaks to, by its name or else by the JDBC URL of `connection`. Null if it is not
// ours.
const Connector* engine_of(const Plugin& plugin, const JobValue& connection, const ImportSettings& settings);

// Where `connection`, an entry of the plugin's list or else its parameters, leads: a JDBC URL or a
// datasource.
Address address_of(const Plugin& plugin, const JobValue& connection, const Connector& connector,
                   JobContext& job);

// The warehouse that the command line names. Throws Error.
Address warehouse_at(std::string_view url, const ImportSettings& settings);

}  // namespace daysync::datax
