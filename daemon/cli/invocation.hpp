#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "daemon/json.hpp"

namespace daysync {

// What the command line asks for.
struct Invocation {
  std::string command;  // also "help" or "version", with `text`
  std::string text;
  Json arguments = Json::object();  // as the API takes them
  std::optional<std::string> config;
  bool json = false;
};

// Throws Error(usage), by when `config` and `json` are set as far as can be told.
void parse_command_line(std::span<char* const> words, Invocation& invocation);
bool is_command(std::string_view word);

}  // namespace daysync
