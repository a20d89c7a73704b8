#include "daemon/cli/document_text.hpp"

#include <fmt/format.h>

namespace daysync {

std::string field(const Json& object, const char* name) {
  const Json& value = object.at(name);
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string joined(const Json& names) {
  return fmt::format("{}", fmt::join(names.get<std::vector<std::string>>(), ", "));
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t most = 5;
  if (names.size() <= most + 1) return joined(names);
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + most, ", "),
                     names.size() - most);
}

std::string counted(const Json& count, std::string_view noun) {
  return fmt::format("{} {}{}", count.dump(), noun, count == 1 ? "" : "s");
}

std::string with_commas(std::int64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string duration_text(const Json& seconds) {
  if (seconds.is_null()) return "";
  const auto whole = seconds.get<std::int64_t>();
  if (whole < 60) return fmt::format("{:.1f}s", seconds.get<double>());
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string key_of(const Json& instance) {
  return field(instance, "node") + " " + field(instance, "bizdate");
}

std::string hint_line(const Json& object, std::string_view indent) {
  const std::string hint = field(object, "hint");
  return hint.empty() ? "" : fmt::format("{}hint: {}\n", indent, hint);
}

std::string counts_line(const std::map<std::string, int>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts) parts.push_back(fmt::format("{} {}", count, state));
  return parts.empty() ? "Nothing to run.\n" : fmt::format("{}.\n", fmt::join(parts, ", "));
}

std::string paragraphs(std::initializer_list<std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  }
  return text;
}

}  // namespace daysync
