#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/json.hpp"

namespace daysync {

inline constexpr const char* program_summary =
    "Copies business tables into a date-partitioned warehouse every night";
inline constexpr const char* program_notes =
    "Dates: 20161114, 2016-11-14, yesterday, today.\n"
    "Nodes: names, or patterns such as 'ods_*'.\n"
    "Exit 0: done. 1: a run or check failed, or could not finish. 2: bad usage or configuration.\n";

struct OptionSpec {
  enum class Takes : std::uint8_t { nothing, value, nodes };

  const char* spelling;
  const char* argument;  // its name in the API
  const char* help;
  Takes takes = Takes::nothing;
  const char* placeholder = "";
  bool flag_value = true;

  bool positional() const { return spelling[0] != '-'; }
  // The short one first.
  std::vector<std::string> spellings() const;
};

struct CommandSpec {
  std::string name;
  const char* help;
  std::vector<OptionSpec> options;
  const char* examples;
};

// The parser, --help, completion and the man page are all made from these.
const std::vector<CommandSpec>& command_specs();
const std::vector<OptionSpec>& common_options();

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
