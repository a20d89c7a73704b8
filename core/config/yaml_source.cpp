#include "core/config/yaml_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/config/limits.hpp"
#include "core/config/text_file.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::vector<std::string_view> first_lines(std::string_view text, int count) {
  std::vector<std::string_view> lines;
  while (!text.empty() && std::cmp_less(lines.size(), count)) {
    const auto end = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return lines;
}

// What follows `key: ` or `- `.
std::string_view value_on(std::string_view line) {
  line = trimmed(line);
  if (const auto colon = line.find(": "); colon != nowhere) return trimmed(line.substr(colon + 2));
  return line.starts_with("- ") ? trimmed(line.substr(2)) : std::string_view{};
}

bool opens_quote(std::string_view value) {
  return value.starts_with('"') || value.starts_with('\'');
}

std::optional<YamlFault> fault_in_layout(std::string_view line, int number) {
  const auto indent = line.substr(0, line.find_first_not_of(" \t"));
  const auto content = trimmed(line);
  if (content.empty() || content.starts_with('#')) return std::nullopt;
  if (indent.find('\t') != nowhere) {
    return YamlFault{number, "this line is indented with a tab", "YAML indents with spaces only"};
  }
  if (content.starts_with("\u00A0") || content.starts_with("\u3000")) {
    return YamlFault{number, "this line is indented with a no-break or full-width space", "use plain spaces"};
  }
  if (content.starts_with("```")) {
    return YamlFault{number, "this line is a Markdown fence", "keep only what is between the fences"};
  }
  if (content.find(":\u00A0") != nowhere || content.find(":\u3000") != nowhere) {
    return YamlFault{number, "a no-break or full-width space follows the colon", "use a plain space"};
  }
  if (content.find("\uFF1A") < content.find_first_of(":#")) {
    return YamlFault{number, "this line has a full-width colon", "write \": \" after a key"};
  }
  const auto colon = content.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  if (colon != nowhere && colon > 0 && content[colon] == ':' && colon + 1 < content.size() &&
      content.substr(colon + 1, 1).find_first_of(" \t:") == nowhere) {
    return YamlFault{number, "a space is missing after the colon", "write \"key: value\""};
  }
  return std::nullopt;
}

std::optional<YamlFault> fault_in_value(std::string_view line, int number, std::string_view reported) {
  const auto value = value_on(line);
  const auto has = [](std::string_view text, std::string_view part) { return text.find(part) != nowhere; };
  const std::string quote_it = "put the whole value in quotes, or on a line of its own after \"key: |\"";
  if (has(reported, "flow") && (has(line, "${") || has(line, "$["))) {
    return YamlFault{number, "a parameter inside [...] or {...} needs quotes",
                     "write it as in [\"ds=${bizdate}\"]"};
  }
  if (has(reported, "escape") || has(reported, "hex number")) {
    return YamlFault{number, "a backslash inside double quotes starts an escape that YAML does not know",
                     "use single quotes, or double the backslash"};
  }
  if (has(reported, "anchor") || has(reported, "alias")) {
    return YamlFault{number, "a value that begins with * or & must name an anchor, defined above", quote_it};
  }
  if (opens_quote(value)) {
    const auto rest = trimmed(value.substr(end_of_yaml_quote(value, 0).value_or(value.size())));
    if (!rest.empty() && !rest.starts_with('#')) {
      return YamlFault{number, "the value goes on after its closing quote", quote_it};
    }
  } else if (value.find_first_of("`@%") == 0) {
    return YamlFault{number, "a value cannot begin with `, @ or %", quote_it};
  } else if (has(reported, "map value") && has(value, ": ") && value.find_first_of("[{") != 0) {
    return YamlFault{number, "the value holds \": \", which YAML takes for another key", quote_it};
  }
  return std::nullopt;
}

}  // namespace

YamlFault unclosed_quote_fault(int line) {
  return {line, "a quote opens here and is not closed",
          "close it, and indent any further lines of the value"};
}

YamlFault nesting_fault(int line) {
  return {line, fmt::format("lists and maps are nested more than {} deep", config_limits::nesting),
          "look for brackets that are not closed"};
}

YamlFault size_fault(int line) {
  return {line,
          fmt::format("the file stands for more than {} values or {} MiB", config_limits::values,
                      config_limits::expanded_bytes / config_limits::mebibyte),
          "each alias counts as all that its anchor holds"};
}

std::optional<YamlFault> screen_yaml(std::string_view text) {
  if (const auto offset = find_non_text(text)) {
    return YamlFault{line_at(text, *offset), "this line is not UTF-8 text", "save the file as UTF-8"};
  }
  // Brackets in quotes count too, hence the margin. The exact limits are kept while the tree is built.
  constexpr std::size_t most_open = 100 * config_limits::nesting;
  std::size_t open = 0;
  std::size_t separators = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      return YamlFault{line_at(text, i), fmt::format("this line has the control character U+{:04X}", int{c}),
                       "remove it"};
    }
    if ((c == '[' || c == '{') && ++open > most_open) return nesting_fault(line_at(text, i));
    if ((c == ']' || c == '}') && open > 0) --open;
    if (c == ',' && ++separators > config_limits::values) return size_fault(line_at(text, i));
  }
  return std::nullopt;
}

YamlFault explain_yaml_error(std::string_view text, int line, std::string_view reported) {
  reported = reported.substr(0, reported.find(':'));  // what follows is from the file
  const auto lines = first_lines(text, line);
  const int last = static_cast<int>(lines.size());
  // yaml-cpp notices an open quote only at the next quote, and a bad key only at the next key.
  for (int number = last; number >= 1; --number) {
    const auto value = value_on(lines[number - 1]);
    if (opens_quote(value) && !end_of_yaml_quote(value, 0)) {
      const auto open = static_cast<std::size_t>(value.data() - text.data());
      if (line_at(text, end_of_yaml_quote(text, open).value_or(text.size())) >= last)
        return unclosed_quote_fault(number);
      break;
    }
  }
  if (last >= 1) {
    if (auto fault = fault_in_layout(lines[last - 1], last)) return *fault;
    if (auto fault = fault_in_value(lines[last - 1], last, reported)) return *fault;
  }
  if (last >= 2) {
    if (auto fault = fault_in_layout(lines[last - 2], last - 1)) return *fault;
  }
  if (reported.find("flow") != nowhere) {
    return {last, "a [ or { on or before this line is not closed properly",
            "close it, and put quotes around items that hold commas, brackets or \" #\""};
  }
  return {last, fmt::format("this is not valid YAML ({})", reported),
          "keys of one map must be indented alike, and each is followed by \": \""};
}

std::optional<std::size_t> end_of_yaml_quote(std::string_view text, std::size_t open) {
  const char quote = text[open];
  for (std::size_t i = open + 1; i < text.size(); ++i) {
    if (quote == '"' ? text[i] == '\\' : text.substr(i, 2) == "''") {
      ++i;
    } else if (text[i] == quote) {
      return i + 1;
    }
  }
  return std::nullopt;
}

}  // namespace daysync
