#pragma once

#include <string>
#include <vector>

#include "core/config/loader.hpp"
#include "daemon/json.hpp"

// What the commands that have no engine ask of the servers. Nothing is changed, there or in `state_dir`.
namespace daysync {

struct ServerChecks {
  LoadedConfig loaded;  // with the tables that there are now
  Json probes = Json::array();
  std::vector<std::string> warnings;
};

// Each server is tried before its nodes are, so one that is down costs one wait and one message.
ServerChecks check_servers(const Config& config, BizDate date);

// For a configuration that has groups. One whose source cannot say keeps its known tables, and gets a remark.
LoadedConfig with_present_tables(const Config& config);

}  // namespace daysync
