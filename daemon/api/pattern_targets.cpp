#include "daemon/api/pattern_targets.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace daysync {

RecurrenceTargets recurrence_targets(const Engine& engine, const Arguments& arguments, Recurrence wanted) {
  const std::vector<std::string> nodes = arguments.some_nodes();
  const std::set<std::string> named = arguments.named();
  const auto present = [&](const std::string& node) { return engine.scheduler().recurrence(node); };
  const auto file_parks = [&](const std::string& node) {
    return engine.config().find(node)->recurrence != Recurrence::normal;
  };
  const bool lifts_pauses = std::ranges::any_of(nodes, [&](const std::string& node) {
    return !named.contains(node) && !file_parks(node) && present(node) == Recurrence::paused;
  });
  RecurrenceTargets targets;
  for (const std::string& node : nodes) {
    const Recurrence now = present(node);
    const bool resumes =
        wanted == Recurrence::normal && !file_parks(node) && (now == Recurrence::paused || !lifts_pauses);
    if (named.contains(node) || now == Recurrence::normal || now == wanted || resumes) {
      targets.nodes.push_back(node);
    } else {
      targets.still_parked[std::string(to_string(now))].push_back(node);
    }
  }
  return targets;
}

std::vector<std::string> mark_done_targets(const Engine& engine, const Arguments& arguments, BizDate date) {
  std::vector<std::string> nodes = arguments.some_nodes();
  const std::set<std::string> named = arguments.named();
  const Instant now = wall_time();
  std::erase_if(nodes, [&](const std::string& node) {
    const State state = engine.scheduler().inspect({node, date}, now).state;
    return !named.contains(node) && state != State::failed && state != State::cancelled;
  });
  if (nodes.empty()) {
    throw Error(ErrorCode::usage,
                fmt::format("none of those nodes has failed or was cancelled on {}", date.compact()),
                "name each node to mark a date that could still run");
  }
  return nodes;
}

}  // namespace daysync
