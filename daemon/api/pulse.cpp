#include "daemon/api/pulse.hpp"

#include <algorithm>

#include "daemon/api/documents.hpp"

namespace daysync {
namespace {

// Each pulse looks at them all, on the thread that starts the runs.
constexpr std::size_t most_instances_forecast = 3000;

template <typename Duration>
double in_seconds(Duration duration) {
  return std::max(std::chrono::duration<double>(duration).count(), 0.0);
}

}  // namespace

void Pulse::note(const Run& run) {
  if (run.ended_at) {
    running_.erase(run.key);
    ended_.insert(run.key);
    if (run.state == to_string(Outcome::Kind::failed)) failed_.insert(run.key);
  } else if (running_.insert(run.key).second) {
    ended_.erase(run.key);
    failed_.erase(run.key);
  }
}

Json Pulse::document(const InstanceKey& unfinished) {
  const Instant now = wall_time();
  Json runs = Json::array();
  for (const InstanceKey& key : running_) {
    const Run& run = *engine_.running(key);
    const double elapsed = in_seconds(now - run.started_at);
    Json& document = runs.emplace_back(run_document(run, engine_.config().zone));
    document["seconds"] = elapsed;
    document["seconds_left"] = or_null(forecast_.seconds_left(run, elapsed));
    document["usual_seconds"] = or_null(forecast_.usual_seconds(key.node));
  }
  // The oldest first, so that a long run keeps its line.
  std::ranges::sort(runs.get_ref<Json::array_t&>(), {}, [](const Json& run) { return run.value("run", 0L); });
  Json waiting;
  if (runs.empty() && engine_.config().find(unfinished.node) != nullptr)
    waiting = instance_document(engine_.scheduler().why(unfinished, now).back(), engine_);
  const std::optional<double> seconds_left = seconds_left_for_all(runs);
  return {{"pulse", true},
          {"ended", ended_.size()},
          {"failed", failed_.size()},
          {"total", instances_.size()},
          {"seconds", in_seconds(std::chrono::steady_clock::now() - began_)},
          {"seconds_left", or_null(seconds_left)},
          {"runs", std::move(runs)},
          {"waiting", std::move(waiting)}};
}

// If as many go on running side by side as do now.
std::optional<double> Pulse::seconds_left_for_all(const Json& runs) {
  if (runs.empty() || instances_.size() > most_instances_forecast) return std::nullopt;
  double longest = 0;
  double sum = 0;
  const auto add = [&](double seconds) {
    longest = std::max(longest, seconds);
    sum += seconds;
  };
  for (const Json& run : runs) {
    const Json& usual = run.at("usual_seconds");
    const Json& left = run.at("seconds_left");
    // Among many short runs, one is always a moment overdue.
    if (left.is_null() && (usual.is_null() || run.at("seconds") > usual.get<double>() + 2))
      return std::nullopt;
    if (!left.is_null()) add(left);
  }
  for (const InstanceKey& key : instances_) {
    if (running_.contains(key) || engine_.config().find(key.node) == nullptr ||
        !engine_.scheduler().can_go_on(key))
      continue;
    const std::optional<double> usual = forecast_.usual_seconds(key.node);
    if (!usual) return std::nullopt;
    if (engine_.config().find(key.node)->wait_for &&
        engine_.history().instances().find(key).value_or(Instance{}).unmet_since)
      return std::nullopt;
    add(*usual);
  }
  return std::max(longest, sum / static_cast<double>(runs.size()));
}

}  // namespace daysync
