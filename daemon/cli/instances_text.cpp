#include "daemon/cli/instances_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "daemon/cli/cause_text.hpp"
#include "daemon/cli/document_text.hpp"
#include "daemon/cli/table.hpp"

namespace daysync {
namespace {

constexpr std::size_t longest_run_table = 20;
constexpr std::size_t most_commands_listed = 10;

// What a person can do about the instances in these states.
std::string advice(std::string_view heading, const Json& instances, const std::set<std::string>& states) {
  std::vector<const Json*> advised;
  for (const Json& instance : instances) {
    if (states.contains(field(instance, "state")) && !field(instance, "hint").empty())
      advised.push_back(&instance);
  }
  if (advised.empty()) return "";
  std::string text = fmt::format("{}:\n", heading);
  for (const Json* instance : advised | std::views::take(most_commands_listed))
    text += fmt::format("  {}: {}\n", key_of(*instance), field(*instance, "hint"));
  if (advised.size() <= most_commands_listed) return text;
  return text + fmt::format("  and {} more; to list them: daysync status --date {}\n",
                            advised.size() - most_commands_listed,
                            field(*advised[most_commands_listed], "bizdate"));
}

std::string left_alone_text(const Json& instances) {
  return fmt::format("{} done already, and left alone. To do one again: {}\n", instances.size(),
                     field(instances.front(), "hint"));
}

}  // namespace

std::string instance_table(const Json& instances) {
  TextTable table({"NODE", "DATE", "STATE", "ROWS", "REASON"});
  for (const Json& instance : instances) {
    std::string state = field(instance, "state");
    for (const char* mark : {"provisional", "late"}) {
      if (instance.at(mark).get<bool>()) state += fmt::format(", {}", mark);
    }
    table.add({field(instance, "node"), field(instance, "bizdate"), state, field(instance, "rows"),
               field(instance, "reason")});
  }
  return table.text();
}

std::string advice_on_trouble(const Json& instances) {
  return advice("To go on", instances, {"failed", "cancelled", "waiting", "held"});
}

std::string render_run(const Json& document) {
  const Json& instances = document.at("instances");
  const Json& left_alone = document.at("left_alone");
  std::map<std::string, int> counts;
  std::int64_t rows = 0;
  for (const Json& instance : instances) {
    ++counts[field(instance, "state")];
    if (instance.at("state") == "succeeded" && !instance.at("rows").is_null())
      rows += instance.at("rows").get<std::int64_t>();
  }
  const std::string not_rewritten = advice("Not rewritten", instances, {"kept", "passed", "skipped"});
  const std::set<std::string> any_state{"succeeded", "kept", "passed", "skipped"};
  if (instances.size() + left_alone.size() <= longest_run_table) {
    Json listed = instances;
    listed.insert(listed.end(), left_alone.begin(), left_alone.end());
    return paragraphs({instance_table(listed), counts_line(counts),
                       advice("Left alone", left_alone, any_state), not_rewritten,
                       chief_causes_text(document.at("causes"))});
  }
  std::string totals = counts_line(counts);
  if (rows > 0) totals.insert(totals.size() - 1, fmt::format(" {} rows.", with_commas(rows)));
  return paragraphs({totals,
                     left_alone.size() > most_commands_listed ? left_alone_text(left_alone)
                                                              : advice("Left alone", left_alone, any_state),
                     not_rewritten, chief_causes_text(document.at("causes"))});
}

}  // namespace daysync
