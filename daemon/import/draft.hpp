#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "daemon/import/config_text.hpp"
#include "daemon/import/job.hpp"

namespace daysync::datax {

struct NamedJob {
  std::string name;  // that its node would like
  Job job;
};

struct ConfigDraft {
  ConfigText text;
  std::vector<std::string> nodes;
  std::vector<std::string> connections;
  std::vector<std::string> password_variables;
};

// The configuration for these jobs. `others` are the remarks that belong to none of them.
ConfigDraft draft_config(std::span<const NamedJob> jobs, std::span<const Remark> others,
                         const ImportSettings& settings);

}  // namespace daysync::datax
