#include "daemon/cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/config/loader.hpp"
#include "daemon/cli/execution.hpp"
#include "daemon/connectors.hpp"
#include "daemon/embedded.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {

EmbeddedFiles completion_scripts();

namespace {

// What the words before the cursor have settled.
struct TypedSoFar {
  const CommandSpec* command = nullptr;
  const OptionSpec* awaiting_value = nullptr;
  Invocation invocation;

  std::vector<const OptionSpec*> options() const {
    std::vector<const OptionSpec*> all;
    if (command != nullptr) {
      for (const OptionSpec& option : command->options) all.push_back(&option);
    }
    for (const OptionSpec& option : common_options()) all.push_back(&option);
    return all;
  }

  const OptionSpec* option_spelt(std::string_view word) const {
    for (const OptionSpec* option : options()) {
      if (!option->positional() && std::ranges::count(option->spellings(), word) > 0) return option;
    }
    return nullptr;
  }

  void take(std::string_view word) {
    if (awaiting_value != nullptr) {
      if (word == "=") return;  // bash splits --date=today in three
      const char* home = std::getenv("HOME");
      if (std::string_view(std::exchange(awaiting_value, nullptr)->argument) != "config") return;
      invocation.config =
          word.starts_with("~/") && home != nullptr ? home + std::string(word.substr(1)) : std::string(word);
    } else if (const OptionSpec* option = option_spelt(word.substr(0, word.find('=')))) {
      if (option->takes != OptionSpec::Takes::nothing) awaiting_value = option;
      if (const auto equals = word.find('='); equals != std::string_view::npos) take(word.substr(equals + 1));
    } else if (command == nullptr) {
      const auto found = std::ranges::find(command_specs(), word, &CommandSpec::name);
      if (found != command_specs().end()) command = &*found;
    }
  }
};

class Candidates {
 public:
  explicit Candidates(std::string_view begun) : begun_(begun) {}

  void offer(std::string_view word, std::string_view meaning = "") {
    if (word.starts_with(begun_) && printable_line(word) == word)
      text_ += fmt::format("{}\t{}\n", word, meaning);
  }

  void offer_values(const OptionSpec& option, const Invocation& invocation) {
    const std::string_view kind = option.positional() ? option.spelling : option.placeholder;
    if (kind == "NODE") {
      offer_nodes(invocation);
    } else if (kind == "DATE") {
      for (const char* date : {"yesterday", "today"}) offer(date);
    } else if (kind == "SHELL") {
      for (const EmbeddedFile& script : completion_scripts())
        offer(script.name.substr(script.name.find('.') + 1));
    } else if (kind == "FILE" || kind == "PATH") {
      text_ = ":files\n";
    }
  }

  const std::string& text() const { return text_; }

 private:
  void offer_nodes(const Invocation& invocation) {
    try {
      const LoadedConfig loaded = load_config(find_config_file(invocation), all_connectors());
      if (!loaded.config) return;
      std::set<std::string_view> groups;
      for (const Node& node : loaded.config->nodes) {
        if (!node.group.empty() && groups.insert(node.group).second) offer(node.group, "group");
        if (node.name != node.group) offer(node.name, to_string(node.kind));
      }
    } catch (const Error&) {
      text_.clear();  // a Tab is no time for a complaint, and the command will make it
    }
  }

  std::string_view begun_;
  std::string text_;
};

}  // namespace

std::string completion_script(std::string_view shell) {
  for (const EmbeddedFile& script : completion_scripts()) {
    if (script.name == fmt::format("daysync.{}", shell)) return std::string(script.content);
  }
  throw Error(ErrorCode::usage, "name a shell: bash, zsh or fish");
}

std::string completions(std::span<char* const> words) {
  if (words.empty()) return "";
  TypedSoFar typed;
  for (const char* word : words.first(words.size() - 1)) typed.take(word);
  const std::string_view begun = words.back();
  Candidates candidates(begun);
  if (typed.awaiting_value != nullptr) {
    candidates.offer_values(*typed.awaiting_value, typed.invocation);
  } else if (begun.starts_with('-')) {
    for (const OptionSpec* option : typed.options()) {
      if (!option->positional()) candidates.offer(option->spellings().back(), option->help);
    }
    candidates.offer("--help", "Print the options, with examples");
  } else if (typed.command == nullptr) {
    for (const CommandSpec& command : command_specs()) candidates.offer(command.name, command.help);
  } else {
    for (const OptionSpec& option : typed.command->options) {
      if (option.positional()) candidates.offer_values(option, typed.invocation);
    }
  }
  return candidates.text();
}

}  // namespace daysync
