#pragma once

#include <fmt/format.h>

#include "core/text.hpp"
#include "tests/support/process.hpp"

namespace daysync::testing {

// The same command with a terminal of that size for its output, all of which then arrives as standard output.
inline Command on_terminal(Command command, int columns, int lines) {
  std::string script = fmt::format("stty cols {} rows {} -onlcr -echo; exec", columns, lines);
  for (const std::string& word : command.argv) script += " " + shell_word(word);
  command.argv = {"script", "--quiet", "--return", "--command", script, "/dev/null"};
  command.env.insert({{"TERM", "xterm"}, {"SHELL", "/bin/sh"}, {"NO_COLOR", std::nullopt}});
  return command;
}

}  // namespace daysync::testing
