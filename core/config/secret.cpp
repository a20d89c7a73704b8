#include "core/config/secret.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/config/problems.hpp"
#include "core/config/text_file.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

std::string secret_from_environment(const std::string& variable, std::string_view owner,
                                    std::string_view key) {
  if (const char* value = std::getenv(variable.c_str())) return value;
  // A name in lower case may well be the secret itself, put there by mistake.
  const bool shown = std::ranges::none_of(variable, [](char c) { return c >= 'a' && c <= 'z'; });
  throw Error(ErrorCode::config,
              fmt::format("{}: the environment variable {} is not set", owner,
                          shown ? variable : fmt::format("that {}_env names", key)),
              "set it for the process that does the run, which is the daemon if one is up");
}

std::string secret_from_file(const std::filesystem::path& file, std::string_view owner,
                             std::string_view key) {
  try {
    auto secret = read_small_file(file);
    if (secret.ends_with('\n')) secret.resize(secret.size() - (secret.ends_with("\r\n") ? 2 : 1));
    if (secret.starts_with("\uFEFF")) secret.erase(0, 3);
    if (secret.contains('\0')) throw Error(ErrorCode::config, "it holds a NUL", "save it as UTF-8");
    return secret;
  } catch (const Error& error) {
    throw Error(ErrorCode::config, fmt::format("{}: {}_file {}: {}", owner, key, file.string(), error.what()),
                error.hint());
  }
}

}  // namespace

std::string Secret::read(std::string_view owner, std::string_view key) const {
  if (!env.empty()) return secret_from_environment(env, owner, key);
  return file.empty() ? written : secret_from_file(file, owner, key);
}

void check_variable_name(std::string_view name, std::string_view example) {
  if (lowercase(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos) return;
  refuse_setting("this is not the name of an environment variable",
                 fmt::format("give the name alone, with no $, like {}", example));
}

}  // namespace daysync
