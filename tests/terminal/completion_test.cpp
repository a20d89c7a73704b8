#include <fmt/format.h>

#include <sstream>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

// What each shell's script offers for the line in $LINE, a word a line.
constexpr const char* bash_driver = R"sh(
source <(daysync completion bash)
read -ra COMP_WORDS <<<"$LINE"
[[ $LINE != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_daysync daysync
for word in "${COMPREPLY[@]}"; do eval "echo $word"; done
)sh";

// Its completion system runs only in an interactive shell, which is given a real Tab.
constexpr const char* zsh_driver = R"sh(
mkdir -p functions && daysync completion zsh >functions/_daysync
cat >.zshrc <<'END'
fpath=($PWD/functions $fpath); autoload -U compinit; compinit -u -D
compadd() { local -a found; if (( $@[(I)-[ADO]] )); then builtin compadd "$@"; return; fi
  builtin compadd -O found "$@"; print -rl -- $found >>offered }
comppostfuncs=(exit)
zstyle ':completion:*' verbose no
END
: >offered
zmodload zsh/zpty
ZDOTDIR=$PWD zpty shell zsh -d -i
zpty -wn shell "$LINE"$'\t'
zpty -r shell >/dev/null
grep . offered | sort -u
)sh";

constexpr const char* fish_driver =
    "daysync completion fish | source; complete --do-complete $LINE | cut -f 1";

Lines lines_of(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line.substr(0, line.find('\t')));
  return lines;
}

class Completion : public ::testing::TestWithParam<std::string> {
 protected:
  Lines offers(const std::string& line) const {
    const std::string& shell = GetParam();
    Command command = project.command({});
    command.argv = {shell, "-c", shell == "bash" ? bash_driver : shell == "zsh" ? zsh_driver : fish_driver};
    command.env["LINE"] = line;
    command.env["HOME"] = project.folder().path();
    command.env["LC_ALL"] = "C.UTF-8";
    command.env["PATH"] = fmt::format("{}:{}", std::filesystem::path(DAYSYNC_BINARY).parent_path().string(),
                                      std::getenv("PATH"));
    return lines_of(run_process(command).out);
  }

  DaemonProject project;
};

INSTANTIATE_TEST_SUITE_P(Shells, Completion, ::testing::Values("bash", "zsh", "fish"),
                         [](const auto& shell) { return shell.param; });

TEST_P(Completion, OffersCommandsOptionsDatesAndNodes) {
  using ::testing::UnorderedElementsAre;
  project.define("  ods_a: {kind: shell, command: x}\n  ods_用户: {kind: shell, command: x}\n");
  project.folder().write("other.yaml", "nodes: {'x$(>hit)': {kind: shell, command: x}}");
  EXPECT_THAT(offers("daysync --json res"), UnorderedElementsAre("resume"));
  EXPECT_THAT(offers("daysync logs --f"), UnorderedElementsAre("--follow"));
  EXPECT_THAT(offers("daysync run --date "), UnorderedElementsAre("today", "yesterday"));
  EXPECT_THAT(offers("daysync run -d today ods"), UnorderedElementsAre("ods_a", "ods_用户"));
  EXPECT_THAT(offers("daysync -c ~/other.yaml why "), UnorderedElementsAre("x$(>hit)"));
  EXPECT_FALSE(project.has("hit"));
  EXPECT_FALSE(project.has("state"));
}

TEST(ManPage, IsCleanRoffWithEveryOptionThatHelpAndCompletionKnow) {
  const DaemonProject project;
  const std::string page = project.out({"manual"});
  EXPECT_THAT(run_process({.argv = {"mandoc", "-T", "lint", "-W", "warning"}, .input = page}).out,
              ::testing::MatchesRegex("[^\n]*missing date[^\n]*\n"));
  const std::string text =
      output_of({.argv = {"sh", "-c", "mandoc -T ascii | sed 's/.\b//g'"}, .input = page});
  const Lines commands = lines_of(project.out({"--complete", ""}));
  ASSERT_THAT(commands, ::testing::IsSupersetOf({"serve", "mark-done", "completion"}));
  for (const std::string& command : commands) {
    const std::size_t heading = text.find("\n   " + command + "\n");
    ASSERT_NE(heading, std::string::npos) << command;
    const std::string entry = text.substr(heading, text.find("    daysync " + command, heading) - heading);
    const std::string help = project.out({command, "--help"});
    for (const std::string& option : lines_of(project.out({"--complete", command, "-"}))) {
      EXPECT_THAT(help, HasSubstr(option));
      if (option != "--help" && option != "--json" && option != "--config") {
        EXPECT_THAT(entry, HasSubstr(option));
      }
    }
  }
}

}  // namespace
}  // namespace daysync::testing
