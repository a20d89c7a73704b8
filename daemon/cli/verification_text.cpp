#include "daemon/cli/verification_text.hpp"

#include <fmt/format.h>

namespace daysync {
namespace {

std::string text_at(const Json& object, const char* name) {
  return object.at(name).get<std::string>();
}

std::int64_t count_at(const Json& object, const char* name) {
  return object.at(name).get<std::int64_t>();
}

std::string difference_line(const Json& difference) {
  std::string line = fmt::format("  {} {}", text_at(difference, "kind"), text_at(difference, "key"));
  std::string_view separator = ": ";
  for (const Json& cell : difference.at("columns")) {
    line += fmt::format("{}{} is {} in the source, {} in the target", separator, text_at(cell, "column"),
                        text_at(cell, "source"), text_at(cell, "target"));
    separator = "; ";
  }
  return line + "\n";
}

std::string comparison_text(const Json& result, const std::string& date) {
  const std::string state = text_at(result, "state");
  const std::string target = text_at(result, "target");
  const std::string source = text_at(result, "source");
  const std::int64_t rows = count_at(result, "source_rows");
  std::string text =
      state == "equal"
          ? fmt::format("{} equals {} in {} row{}\n", target, source, rows, rows == 1 ? "" : "s")
          : fmt::format("{} differs from {}: {} changed, {} missing, {} extra\n", target, source,
                        count_at(result, "changed"), count_at(result, "missing"), count_at(result, "extra"));
  for (const Json& difference : result.at("differences")) text += difference_line(difference);
  const std::int64_t all =
      count_at(result, "changed") + count_at(result, "missing") + count_at(result, "extra");
  if (all > std::ssize(result.at("differences"))) text += "  (not every row is listed)\n";
  if (result.at("holds") != date)
    text += fmt::format("  the target now holds {}\n", text_at(result, "holds"));
  const std::string reason = text_at(result, "reason");
  if (reason.empty()) return text;
  if (state == "moved_on") return text + "  the source has moved on: " + reason + "\n";
  return text + (state == "repaired" ? "  repaired: " : "  ") + reason + "\n";
}

}  // namespace

std::string render_verification(const Json& document) {
  const std::string date = text_at(document, "bizdate");
  std::string text;
  for (const Json& result : document.at("nodes")) {
    text += fmt::format("{} {}: ", text_at(result, "node"), date);
    text += result.at("state") == "failed" ? text_at(result, "reason") + "\n" : comparison_text(result, date);
    if (const std::string hint = text_at(result, "hint"); !hint.empty()) text += "  hint: " + hint + "\n";
  }
  return text;
}

}  // namespace daysync
