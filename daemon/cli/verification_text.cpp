#include "daemon/cli/verification_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/cli/document_text.hpp"

namespace daysync {
namespace {

constexpr std::size_t few_nodes = 10;

std::int64_t count_at(const Json& object, const char* name) {
  return object.at(name).get<std::int64_t>();
}

std::string difference_line(const Json& difference) {
  std::string line = fmt::format("  {} {}", field(difference, "kind"), field(difference, "key"));
  std::string_view separator = ": ";
  for (const Json& cell : difference.at("columns")) {
    line += fmt::format("{}{} is {} in the source, {} in the target", separator, field(cell, "column"),
                        field(cell, "source"), field(cell, "target"));
    separator = "; ";
  }
  return line + "\n";
}

std::string comparison_text(const Json& result, const std::string& date) {
  const std::string state = field(result, "state");
  const std::string target = field(result, "target");
  const std::string source = field(result, "source");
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
  if (result.at("holds") != date) text += fmt::format("  the target now holds {}\n", field(result, "holds"));
  const std::string reason = field(result, "reason");
  if (reason.empty()) return text;
  if (state == "moved_on") return text + "  the source has moved on: " + reason + "\n";
  return text + (state == "repaired" ? "  repaired: " : "  ") + reason + "\n";
}

}  // namespace

std::string render_verification(const Json& document) {
  const std::string date = field(document, "bizdate");
  std::string text;
  // What needs a look comes last, where a terminal leaves it in sight.
  std::vector<Json> results = document.at("nodes");
  std::ranges::stable_partition(results, [](const Json& result) { return result.at("state") == "equal"; });
  std::map<std::string, int> counts;
  for (const Json& result : results) {
    ++counts[field(result, "state")];
    text += fmt::format("{} {}: ", field(result, "node"), date);
    text += result.at("state") == "failed" ? field(result, "reason") + "\n" : comparison_text(result, date);
    if (const std::string hint = field(result, "hint"); !hint.empty()) text += "  hint: " + hint + "\n";
  }
  return results.size() > few_nodes ? paragraphs({text, counts_line(counts)}) : text;
}

}  // namespace daysync
