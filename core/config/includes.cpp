#include "core/config/includes.hpp"

#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <span>
#include <system_error>

#include "core/config/problems.hpp"
#include "core/config/scalars.hpp"

namespace daysync {
namespace {

std::string escaped_for_glob(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("*?[]\\").contains(c)) result += '\\';
    result += c;
  }
  return result;
}

// A folder that is missing has no matches, but one that cannot be read may hide some.
int stops_glob(const char* /*path*/, int error) {
  return error == ENOENT || error == ENOTDIR ? 0 : 1;
}

}  // namespace

std::vector<std::filesystem::path> match_include(const std::string& pattern,
                                                 const std::filesystem::path& directory) {
  const auto path = resolve_path(pattern, directory);
  if (pattern.contains("**"))
    refuse_setting("** is not supported", "give a pattern for each depth, like jobs/*/*.yaml");
  if (pattern.contains('\\')) refuse_setting(cited(pattern) + " has a backslash", "separate folders with /");
  if (pattern.find_first_of("*?[") == std::string::npos) {
    std::error_code error;
    if (std::filesystem::is_regular_file(path, error)) return {pattern};
    refuse_setting(cited(pattern) + " is not a file",
                   "paths are relative to this file; for a folder, write folder/*.yaml");
  }
  const bool relative = !pattern.starts_with('/');
  const auto prefix = relative ? (directory / "").string() : "";
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  const int status =
      glob((escaped_for_glob(prefix) + pattern).c_str(), GLOB_MARK | GLOB_NOSORT, stops_glob, &found);
  if (status != 0 && status != GLOB_NOMATCH) {
    refuse_setting("cannot read a folder of " + cited(pattern),
                   "check that the user who runs daysync may read it");
  }
  std::vector<std::filesystem::path> files;
  for (const std::string_view match : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!match.ends_with('/')) files.emplace_back(match.substr(prefix.size()));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace daysync
