#include "daemon/api/forecast.hpp"

#include <algorithm>
#include <vector>

namespace daysync {
namespace {

constexpr std::int64_t runs_looked_back_on = 8;

}  // namespace

// The median run, and of two the shorter, since a first load is longer than those that follow.
const std::optional<Forecast::Usual>& Forecast::usual(const std::string& node) {
  const auto [entry, added] = usual_.try_emplace(node);
  if (!added) return entry->second;
  std::vector<Usual> earlier;
  for (const Run& run : engine_.history().runs().latest({.node = node, .limit = runs_looked_back_on})) {
    if (run.state != to_string(Outcome::Kind::succeeded)) continue;
    const std::chrono::duration<double> taken = *run.ended_at - run.started_at;
    earlier.push_back({.seconds = std::max(taken.count(), 0.0), .rows = run.rows.value_or(0)});
  }
  std::ranges::sort(earlier, {}, &Usual::seconds);
  if (!earlier.empty()) entry->second = earlier[(earlier.size() - 1) / 2];
  return entry->second;
}

std::optional<double> Forecast::usual_seconds(const std::string& node) {
  const std::optional<Usual>& found = usual(node);
  return found ? std::optional(found->seconds) : std::nullopt;
}

std::optional<double> Forecast::seconds_left(const Run& run, double elapsed) {
  const std::optional<Usual>& earlier = usual(run.key.node);
  const Node* node = engine_.config().find(run.key.node);
  if (!earlier || node == nullptr) return std::nullopt;
  // The other kinds count several passes, each from 0. And the first few rows tell little of the pace.
  const bool one_pass = node->kind == NodeKind::full || node->kind == NodeKind::incremental;
  const std::int64_t rows = run.rows.value_or(0);
  if (one_pass && rows > earlier->rows / 20 && rows < earlier->rows)
    return elapsed * static_cast<double>(earlier->rows - rows) / static_cast<double>(rows);
  return elapsed < earlier->seconds ? std::optional(earlier->seconds - elapsed) : std::nullopt;
}

}  // namespace daysync
