#include "daemon/import/placeholders.hpp"

#include <algorithm>
#include <cctype>

#include "core/config/limits.hpp"
#include "core/config/probe.hpp"
#include "core/config/text_file.hpp"
#include "core/text.hpp"
#include "daemon/import/job_file.hpp"

namespace daysync::datax {
namespace {

struct Placeholder {
  std::string_view name;
  std::size_t length = 0;
};

bool in_identifier(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// Such as DolphinScheduler's $[this_day(yyyy-MM-dd)], which daysync would send as text.
Placeholder foreign_date_at(std::string_view text) {
  text = text.substr(0, parameter_length(text));
  if (text.empty() || std::isalpha(static_cast<unsigned char>(text[2])) == 0) return {};
  const Placeholder whole{text.substr(2, text.size() - 3), text.size()};
  try {
    return expand_parameters(text, {probe_date, {}}) == text ? whole : Placeholder{};
  } catch (const Error&) {
    return whole;
  }
}

Placeholder placeholder_at(std::string_view text) {
  text = text.substr(0, config_limits::name_bytes);
  if (text.size() < 2) return {};
  if (text.starts_with("$[")) return foreign_date_at(text);
  const bool dollar = text.front() == '$';
  if (text[1] != '{') {
    if (!dollar || std::isdigit(static_cast<unsigned char>(text[1])) != 0) return {};
    const auto name =
        text.substr(1, std::find_if_not(text.begin() + 1, text.end(), in_identifier) - text.begin() - 1);
    return {name, name.size() + 1};
  }
  const std::string_view closer = text.front() == '{' ? "}}" : "}";
  const auto end = text.find(closer);
  if (end == std::string_view::npos) return {};
  const auto name = trimmed(text.substr(2, end - 2));
  // '{{1,2}}' and '{{a,b}}' are PostgreSQL's arrays.
  const bool array = name.empty() || std::isalpha(static_cast<unsigned char>(name.front())) == 0 ||
                     (name.contains(',') && !name.contains('('));
  if (name.find_first_of("\n{") != std::string_view::npos || (!dollar && array)) return {};
  return {name, end + closer.size()};
}

}  // namespace

std::string replace_placeholders(
    std::string_view text, const std::function<std::optional<std::string>(std::string_view)>& replacement) {
  std::string result;
  for (auto at = text.find_first_of("$#{"); at != std::string_view::npos; at = text.find_first_of("$#{")) {
    const auto [name, length] = placeholder_at(text.substr(at));
    const auto value = name.empty() ? std::nullopt : replacement(name);
    const auto end = at + (name.empty() ? 1 : length);
    result += text.substr(0, value ? at : end);
    result += value.value_or("");
    text.remove_prefix(end);
    if (result.size() > config_limits::file_bytes)
      throw JobError(0, "the placeholders make the job too large");
  }
  return result += text;
}

bool has_placeholder(std::string_view text) {
  return replace_placeholders(text, [](std::string_view) { return std::optional<std::string>(""); }) != text;
}

std::optional<std::string> built_in_for(std::string_view placeholder) {
  if (among(placeholder, "bizdate bdp.system.bizdate system.biz.date")) return "bizdate";
  if (among(placeholder, "cyctime bdp.system.cyctime system.datetime")) return "cyctime";
  if (among(placeholder, "gmtdate system.biz.curdate")) return "gmtdate";
  if (placeholder == "bizmonth") return "bizmonth";
  return std::nullopt;
}

std::string param_name_for(std::string_view placeholder) {
  // ${dt-1} and ${dt+1} are two.
  std::string spelt;
  for (std::size_t i = 0; i < placeholder.size(); ++i) {
    const char c = placeholder[i];
    const bool minus = c == '-' && trimmed(placeholder.substr(i + 1)).find_first_of("0123456789") == 0;
    spelt += c == '+' ? " plus " : minus ? " minus " : std::string(1, c);
  }
  const std::string name = built_in_for(placeholder).value_or(identifier_from(spelt));
  return name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0 ? "arg" + name : name;
}

std::string identifier_from(std::string_view text) {
  const bool unicode = !find_non_text(text);
  std::string name;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    // Room is left for suffixes, and no character is cut.
    if (name.size() >= config_limits::name_bytes - 30 && (byte & 0xC0) != 0x80) break;
    if (in_identifier(c) || (unicode && byte >= 0x80)) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  while (name.ends_with('_') && !text.ends_with('_')) name.pop_back();
  return name;
}

}  // namespace daysync::datax
