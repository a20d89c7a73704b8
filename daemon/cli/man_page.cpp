#include "daemon/cli/man_page.hpp"

#include <fmt/format.h>

#include <array>
#include <sstream>

#include "core/text.hpp"
#include "daemon/cli/invocation.hpp"

namespace daysync {
namespace {

constexpr const char* man_page_ending = R"(.SH ENVIRONMENT
.TP
.B DAYSYNC_CONFIG
The configuration, unless \fB\-c\fR names one.
.TP
.B NO_COLOR
If it is set and not empty, nothing is coloured.
.SH FILES
.TP
.I /etc/daysync/daysync.yaml
The configuration, if there is no other.
.TP
.IB STATE_DIR /daysync.sock
The daemon's API.
.TP
.IB STATE_DIR /logs/
A log for each run.
.SH SEE ALSO
The manual, in \fIshare/doc/daysync\fR under the prefix that daysync is installed in.
)";

// As one line of text that prints as it is, and can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    const auto special = std::string_view("\\-'`\"").find(c);
    line += special == std::string_view::npos
                ? std::string(1, c)
                : std::array{"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq"}.at(special);
  }
  return line;
}

std::string option_entries(const std::vector<OptionSpec>& options) {
  std::string text;
  for (const OptionSpec& option : options) {
    const std::string names = roff(fmt::format("{}", fmt::join(option.spellings(), ", ")));
    text += fmt::format(".TP\n\\f{}{}\\fR", option.positional() ? 'I' : 'B', names);
    if (!option.positional() && *option.placeholder != '\0')
      text += fmt::format(" \\fI{}\\fR", option.placeholder);
    text += fmt::format("\n{}.\n", roff(option.help));
  }
  return text;
}

std::string command_entry(const CommandSpec& command) {
  std::string text = fmt::format(".SS {}\n{}.\n{}.PP\n.RS\n.EX\n", roff(command.name), roff(command.help),
                                 option_entries(command.options));
  std::istringstream examples(command.examples);
  for (std::string line; std::getline(examples, line);) text += roff(trimmed(line)) + "\n";
  return text + ".EE\n.RE\n";
}

}  // namespace

std::string man_page() {
  std::string text = fmt::format(
      ".TH DAYSYNC 1 \"\" \"daysync {}\"\n.nh\n.ad l\n.SH NAME\ndaysync \\- {}\n.SH SYNOPSIS\n"
      "\\fBdaysync\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fINODE\\fR]...\n.SH DESCRIPTION\n"
      "One YAML file names the connections and the nodes. A node runs once for each business date, and any\n"
      "date can be run again.\n",
      DAYSYNC_VERSION, roff(lowercase(program_summary)));
  std::istringstream notes(program_notes);
  for (std::string line; std::getline(notes, line);) text += fmt::format(".PP\n{}\n", roff(line));
  text += ".SH OPTIONS\nThese may come before or after any command.\n" + option_entries(common_options());
  text += ".SH COMMANDS\n";
  for (const CommandSpec& command : command_specs()) text += command_entry(command);
  return text + man_page_ending;
}

}  // namespace daysync
