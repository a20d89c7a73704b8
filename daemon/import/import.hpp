#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "core/engine/connector.hpp"

namespace daysync {

// `daysync import`: writes `file`, which must not exist, from the jobs in the arguments' "paths". Contacts no
// server. Throws Error. docs/dataworks.md describes the arguments and the reply.
nlohmann::json import_jobs(const nlohmann::json& arguments, const std::filesystem::path& file,
                           std::span<const Connector* const> connectors);

std::string render_import(const nlohmann::json& document);

}  // namespace daysync
