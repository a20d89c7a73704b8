#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/config/config.hpp"

namespace daysync {

struct ConfigProblem {
  std::string file;
  int line = 0;  // 0 if it concerns the whole file
  std::string message;
  std::string hint;

  std::string text() const;  // file:line: message, and a second line with the hint
};

struct LoadedConfig {
  std::optional<Config> config;  // only if there is no problem
  std::vector<ConfigProblem> problems;
  // Also known for most files with problems, so that commands still find a running daemon.
  std::optional<std::filesystem::path> state_dir;
};

// Reads the file and those that it includes, and reports every problem in them. It contacts no server and
// reads no password, so groups get the tables that `state_dir` remembers. The connectors must outlive the
// result.
LoadedConfig load_config(const std::filesystem::path& file, std::span<const Connector* const> connectors);

}  // namespace daysync
