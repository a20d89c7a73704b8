#include "daemon/cli/cause_text.hpp"

#include <fmt/format.h>

#include <ranges>
#include <vector>

#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr std::size_t most_names_on_a_line = 5;
constexpr std::size_t longest_cause_line = 400;

std::string cause_line(std::string_view label, const std::string& text) {
  if (text.empty()) return "";
  const std::string line = printable_line(text);
  const std::string_view shown = clipped(line, longest_cause_line);
  return fmt::format("  {}{}{}\n", label, shown, shown.size() < line.size() ? "..." : "");
}

std::string tally_line(std::string_view verb, const Json& tally) {
  const std::size_t count = tally.at("nodes");
  if (count == 0) return "";
  std::vector<std::string> names = tally.at("names");
  if (count > most_names_on_a_line) {
    names.resize(most_names_on_a_line);
    names.emplace_back("...");
  }
  return cause_line(fmt::format("{} {} node{}: ", verb, count, count == 1 ? "" : "s"),
                    fmt::format("{}", fmt::join(names, ", ")));
}

}  // namespace

std::string cause_text(const Json& cause) {
  std::string text = cause.at("title");
  if (const Json &first = cause.at("first_date"), &last = cause.at("last_date"); !first.is_null()) {
    text += fmt::format(" ({}{})", first.get<std::string>(),
                        first == last ? "" : " to " + last.get<std::string>());
  }
  text += '\n' + cause_line("", cause.at("reason"));
  // The title names a single node itself.
  if (const Json& struck = cause.at("struck");
      struck.at("nodes") != 1 || !text.starts_with(struck.at("names").at(0).get<std::string>() + " ")) {
    text += tally_line(cause.at("kind") == "failed" ? "fails" : "stops", struck);
  }
  return text + tally_line("retrying", cause.at("retrying")) + tally_line("blocks", cause.at("blocked")) +
         cause_line("hint: ", cause.at("hint")) + cause_line("to go on: ", cause.at("mend"));
}

std::string causes_text(const Json& causes) {
  if (causes.empty()) return "";
  if (causes.size() == 1) return "Root cause: " + cause_text(causes.front());
  std::string text = fmt::format("{} root causes:\n", causes.size());
  for (const Json& cause : causes) text += '\n' + cause_text(cause);
  return text;
}

std::string chief_causes_text(const Json& causes) {
  constexpr std::ptrdiff_t most = 5;
  if (std::ssize(causes) <= most) return causes_text(causes);
  std::string text =
      fmt::format("{} of {} root causes; `daysync why` lists them all:\n", most, causes.size());
  for (const Json& cause : causes | std::views::take(most)) text += '\n' + cause_text(cause);
  return text;
}

}  // namespace daysync
