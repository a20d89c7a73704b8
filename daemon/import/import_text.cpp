#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "core/config/problems.hpp"
#include "daemon/import/import.hpp"

namespace daysync {
namespace {

std::string amount(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Each text once, under its first few places. The written file has them all.
std::string grouped_remarks(std::string_view title, const nlohmann::json& remarks,
                            const nlohmann::json& file) {
  constexpr std::size_t most_places = 3;
  std::vector<std::string> texts;
  std::map<std::string, std::vector<std::string>> places;
  for (const auto& remark : remarks) {
    auto& list = places[remark.at("text")];
    if (list.empty()) texts.push_back(remark.at("text"));
    const std::string origin = Place{remark.at("file"), remark.at("line")}.text();
    list.push_back(remark.contains("config_line")
                       ? fmt::format("{} (from {})", Place{file, remark.at("config_line")}.text(), origin)
                       : origin);
  }
  std::string result = texts.empty() ? "" : fmt::format("\n{}\n", title);
  for (const auto& text : texts) {
    auto& list = places[text];
    const std::size_t more = file.is_null() || list.size() <= most_places ? 0 : list.size() - most_places;
    list.resize(list.size() - more);
    result += fmt::format("  {}{}\n    {}\n", fmt::join(list, ", "),
                          more == 0 ? "" : fmt::format(" and {} more", more), text);
  }
  return result;
}

}  // namespace

std::string render_import(const nlohmann::json& document) {
  const auto& file = document.at("file");
  std::string text = file.is_null() ? "No job could be imported, so nothing was written.\n"
                                    : fmt::format("Wrote {}: {} and {} from {}.\n", file.get<std::string>(),
                                                  amount(document.at("nodes").size(), "node"),
                                                  amount(document.at("connections").size(), "connection"),
                                                  amount(document.at("jobs"), "job"));
  text += grouped_remarks("What differs, or was not carried over:", document.at("notes"), file);
  text += grouped_remarks("Files that were skipped:", document.at("skipped"), file);
  text += grouped_remarks("Nothing runs until you fill in these keys, each marked TODO:", document.at("todo"),
                          file);
  if (file.is_null()) return text;
  text += "\nThe jobs did not say when they ran: each node runs daily at 00:30 until you set `schedule`.\n";
  if (const std::vector<std::string> variables = document.at("password_env"); !variables.empty())
    text += fmt::format("No password was written: set {}.\n", fmt::join(variables, ", "));
  return text + fmt::format("Next: {}\n", document.at("hint").get<std::string>());
}

}  // namespace daysync
