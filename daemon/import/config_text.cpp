#include "daemon/import/config_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "core/config/text_file.hpp"
#include "core/text.hpp"
#include "daemon/import/placeholders.hpp"

namespace daysync::datax {
namespace {

constexpr std::size_t comment_width = 100;

bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' || c == '\x7F';
}

std::string yaml_quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string yaml_scalar(std::string_view text) {
  const bool plain = !text.empty() &&
                     (std::isalnum(static_cast<unsigned char>(text.front())) != 0 ||
                      among(text.substr(0, 1), "_ $ (") || text == identifier_from(text)) &&
                     !text.ends_with(' ') && !text.ends_with(':') && !text.contains(": ") &&
                     !text.contains('#') && std::ranges::none_of(text, is_control) &&
                     lowercase(text) != "null" && !find_non_text(text);
  return plain ? std::string(text) : yaml_quoted(text);
}

std::string yaml_flow_item(std::string_view text) {
  return text.find_first_of(",[]{}:?") == std::string_view::npos ? yaml_scalar(text) : yaml_quoted(text);
}

}  // namespace

void ConfigText::line(std::string_view text) {
  text_.append(text.empty() ? 0 : indent_, ' ').append(text) += '\n';
  ++lines_;
}

void ConfigText::section(std::string_view name) {
  indent_ = 0;
  line("");
  line(fmt::format("{}:", name));
  indent_ = 2;
}

void ConfigText::entry(std::string_view name) {
  indent_ = 2;
  line(yaml_scalar(name) + ":");
  indent_ = 4;
}

void ConfigText::comment(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, is_control, ' ');
  while (const auto offset = find_non_text(safe)) safe[*offset] = '?';
  std::string_view lead = "# ";
  for (std::string_view rest = safe; !rest.empty(); lead = "#   ") {
    const auto end =
        rest.size() <= comment_width ? rest.size() : std::min(rest.rfind(' ', comment_width), rest.size());
    line(fmt::format("{}{}", lead, rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

void ConfigText::comment(const Remark& remark) {
  comment(remark.place.text() + ": " + remark.text);
}

void ConfigText::set(std::string_view key, std::string_view value) {
  const bool block = value.contains('\n') && trimmed(value) == value &&
                     std::ranges::none_of(value, [](char c) { return is_control(c) && c != '\n'; });
  line(fmt::format("{}: {}", yaml_scalar(key), block ? "|-" : yaml_scalar(value)));
  for (std::size_t at = 0; block && at < value.size();) {
    const auto end = std::min(value.find('\n', at), value.size());
    line(fmt::format("  {}", value.substr(at, end - at)));
    at = end + 1;
  }
}

void ConfigText::set(std::string_view key, std::span<const std::string> items) {
  if (items.size() == 1 && !items.front().contains(',')) {
    set(key, items.front());
    return;
  }
  std::vector<std::string> written;
  for (const auto& item : items) written.push_back(yaml_flow_item(item));
  line(fmt::format("{}: [{}]", key, fmt::join(written, ", ")));
}

void ConfigText::set_columns(std::span<const MappedColumn> columns) {
  if (std::ranges::all_of(columns, [](const auto& column) { return column.expression.empty(); })) {
    std::vector<std::string> names;
    for (const auto& column : columns) names.push_back(column.name);
    set("columns", names);
    return;
  }
  line("columns:");
  for (const auto& column : columns) {
    line(fmt::format("  - {}{}", yaml_scalar(column.name),
                     column.expression.empty() ? "" : ": " + yaml_scalar(column.expression)));
  }
}

void ConfigText::leave_blank(std::string_view key, std::span<const Remark> remarks,
                             std::string_view suggestion) {
  for (const Remark& remark : remarks) comment("TODO " + remark.place.text() + ": " + remark.text);
  line(fmt::format("{}:{}{}", yaml_scalar(key), suggestion.empty() ? "" : "  # then write: ", suggestion));
  for (const Remark& remark : remarks) blanks_.push_back({lines_, remark});
}

}  // namespace daysync::datax
