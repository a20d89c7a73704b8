#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace daysync {

// A setting that is written out as `KEY`, or kept where `KEY_env` or `KEY_file` says.
struct Secret {
  std::string written;
  std::string env;
  std::filesystem::path file;

  bool given() const { return !written.empty() || !env.empty() || !file.empty(); }
  // As it is now. `owner` is like "connection rds". Throws Error(config).
  std::string read(std::string_view owner, std::string_view key) const;
};

// Throws Error(config), which suggests `example`.
void check_variable_name(std::string_view name, std::string_view example);

}  // namespace daysync
