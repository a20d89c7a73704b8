#include "daemon/cli/instances_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "daemon/cli/document_text.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr std::size_t longest_run_table = 20;
constexpr std::size_t most_commands_listed = 10;
constexpr std::size_t most_causes_listed = 5;

using Alike = std::vector<const Json*>;

std::string rest_line(std::string_view count, const Json& first) {
  return fmt::format("{}; to list them: daysync status --date {}\n", count, field(first, "bizdate"));
}

// What a person can do about the instances in these states.
std::string advice(std::string_view heading, const Json& instances, const std::set<std::string>& states) {
  Alike advised;
  for (const Json& instance : instances) {
    if (states.contains(field(instance, "state")) && !field(instance, "hint").empty())
      advised.push_back(&instance);
  }
  if (advised.empty()) return "";
  std::string text = fmt::format("{}:\n", heading);
  for (const Json* instance : advised | std::views::take(most_commands_listed))
    text += fmt::format("  {}: {}\n", key_of(*instance), field(*instance, "hint"));
  if (advised.size() <= most_commands_listed) return text;
  return text + rest_line(fmt::format("  and {} more", advised.size() - most_commands_listed),
                          *advised[most_commands_listed]);
}

std::string left_alone_text(const Json& instances) {
  return fmt::format("{} done already, and left alone. To do one again: {}\n", instances.size(),
                     field(instances.front(), "hint"));
}

// No name has a space, and a date has eight digits.
bool waits_for_one_of(const Json& instance, const std::set<std::string>& keys) {
  constexpr std::string_view opening = "waits for ";
  const std::string reason = field(instance, "reason");
  return instance.at("state") == "waiting" && reason.starts_with(opening) &&
         keys.contains(reason.substr(opening.size(), reason.find(' ', opening.size()) + 9 - opening.size()));
}

std::string cause_text(std::string_view state, const Alike& alike) {
  const Json& first = *alike.front();
  const std::string reason = printable_line(field(first, "reason"));
  if (alike.size() == 1)
    return fmt::format("{} {}: {}\n{}", key_of(first), state, reason, hint_line(first, "  "));
  std::set<std::string> dates;
  std::set<std::string> seen;
  std::vector<std::string> nodes;
  for (const Json* instance : alike) {
    dates.insert(field(*instance, "bizdate"));
    if (seen.insert(field(*instance, "node")).second) nodes.push_back(field(*instance, "node"));
  }
  const std::string when = dates.size() == 1 ? "on " + *dates.begin()
                                             : fmt::format("from {} to {}", *dates.begin(), *dates.rbegin());
  return fmt::format("{} {} {}: {}\n  {}\n{}", alike.size(), state, when, reason, some_of(nodes),
                     hint_line(first, "  "));
}

// The causes that hold up the most.
std::string causes_text(std::string_view state, const std::map<std::string, Alike>& by_reason) {
  std::vector<const Alike*> causes;
  causes.reserve(by_reason.size());
  for (const auto& [reason, alike] : by_reason) causes.push_back(&alike);
  std::ranges::stable_sort(causes, std::greater{}, [](const Alike* alike) { return alike->size(); });
  std::string text;
  std::size_t unlisted = 0;
  for (std::size_t i = 0; i < causes.size(); ++i) {
    if (i < most_causes_listed) {
      text += cause_text(state, *causes[i]);
    } else {
      unlisted += causes[i]->size();
    }
  }
  if (unlisted == 0) return text;
  return text + rest_line(fmt::format("{} more {} for other reasons", unlisted, state),
                          *causes[most_causes_listed]->front());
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

std::string trouble_by_cause(const Json& instances) {
  std::set<std::string> listed;
  for (const Json& instance : instances) listed.insert(key_of(instance));
  std::map<std::string, std::map<std::string, Alike>> by_state;  // and then by reason
  std::size_t behind = 0;
  for (const Json& instance : instances) {
    if (waits_for_one_of(instance, listed)) {
      ++behind;
    } else if (!instance.at("changed_at").is_null()) {  // else nothing has asked for it yet
      by_state[field(instance, "state")][field(instance, "reason")].push_back(&instance);
    }
  }
  std::string text;
  if (behind > 0) text = fmt::format("{} waiting for other nodes.\n", behind);
  for (const char* state : {"waiting", "held", "cancelled", "failed"}) {
    if (by_state.contains(state)) text = paragraphs({text, causes_text(state, by_state.at(state))});
  }
  return text;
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
                       advice_on_trouble(instances)});
  }
  std::string totals = counts_line(counts);
  if (rows > 0) totals.insert(totals.size() - 1, fmt::format(" {} rows.", with_commas(rows)));
  return paragraphs({totals,
                     left_alone.size() > most_commands_listed ? left_alone_text(left_alone)
                                                              : advice("Left alone", left_alone, any_state),
                     not_rewritten, trouble_by_cause(instances)});
}

}  // namespace daysync
