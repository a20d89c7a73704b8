#include "daemon/api/documents.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace daysync {

Json time_document(std::optional<Instant> instant, const Zone& zone) {
  if (!instant) return nullptr;
  std::string text = zone.wall_clock(std::chrono::floor<std::chrono::seconds>(*instant));
  std::ranges::replace(text, ' ', 'T');
  const auto minutes = zone.offset_at(*instant) / std::chrono::minutes(1);
  return fmt::format("{}{}{:02}:{:02}", text, minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
}

Json error_document(const Error& error) {
  return {{"ok", false},
          {"error", {{"code", to_string(error.code())}, {"message", error.what()}, {"hint", error.hint()}}}};
}

Json problems_document(const std::vector<ConfigProblem>& problems, const std::string& hint) {
  Json document = error_document(
      {ErrorCode::config,
       fmt::format("the configuration has {} problem{}", problems.size(), problems.size() == 1 ? "" : "s"),
       hint});
  for (const ConfigProblem& problem : problems) {
    document["problems"].push_back({{"file", problem.file},
                                    {"line", problem.line},
                                    {"message", problem.message},
                                    {"hint", problem.hint}});
  }
  return document;
}

Json instance_document(const Instance& instance, const Engine& engine) {
  const Zone& zone = engine.config().zone;
  const Run* running = engine.running(instance.key);
  const bool configured = engine.config().find(instance.key.node) != nullptr;
  // A status has thousands of these, and an initialiser list would make an array of each field first.
  Json::object_t fields;
  const auto add = [&](const char* name, Json value) {
    fields.emplace_hint(fields.end(), name, std::move(value));
  };
  add("bizdate", instance.key.date.compact());
  add("changed_at", instance.changed_at == Instant{} ? Json() : time_document(instance.changed_at, zone));
  add("hint", instance.hint);
  add("late", instance.late);
  add("marked_done", instance.marked_done);
  add("node", instance.key.node);
  add("provisional", instance.provisional);
  add("reason", instance.reason);
  add("recurrence", configured ? Json(to_string(engine.scheduler().recurrence(instance.key.node))) : Json());
  add("retry_at", time_document(instance.retry_at, zone));
  add("rows", or_null(running != nullptr ? running->rows : instance.rows));
  add("state", to_string(instance.state));
  return fields;
}

Json run_document(const Run& run, const Zone& zone) {
  const std::chrono::duration<double> taken = run.ended_at.value_or(run.started_at) - run.started_at;
  return {{"run", run.id},
          {"node", run.key.node},
          {"bizdate", run.key.date.compact()},
          {"try", run.try_number},
          {"trigger", run.trigger},
          {"state", run.state},
          {"reason", run.reason},
          {"rows", or_null(run.rows)},
          {"started_at", time_document(run.started_at, zone)},
          {"ended_at", time_document(run.ended_at, zone)},
          {"seconds", run.ended_at ? Json(std::max(taken.count(), 0.0)) : Json()},
          {"job_hash", run.job_hash}};
}

Json notice_document(const Notice& notice) {
  return {{"node", notice.node.empty() ? Json() : Json(notice.node)},
          {"message", notice.message},
          {"hint", notice.hint}};
}

Json stale_config_notices(const Engine& engine) {
  Json notices = Json::array();
  struct stat file{};
  if (!engine.is_daemon() || ::stat(engine.config().file.c_str(), &file) != 0) return notices;
  const auto changed_at = std::chrono::sys_seconds(std::chrono::seconds(file.st_mtim.tv_sec)) +
                          std::chrono::microseconds(file.st_mtim.tv_nsec / 1000);
  if (changed_at > engine.configured_at() && changed_at <= wall_time()) {
    notices.push_back(
        notice_document({.message = engine.config().file.string() + " has changed since the daemon read it",
                         .hint = "daysync reload"}));
  }
  return notices;
}

Json status_notices(const Engine& engine) {
  Json notices = stale_config_notices(engine);
  for (const Notice& notice : engine.notices()) notices.push_back(notice_document(notice));
  for (const Notice& notice : engine.alerting().notices()) notices.push_back(notice_document(notice));
  if (engine.role() == Engine::Role::reading && !engine.history().runs().running().empty()) {
    notices.push_back(
        notice_document({.message = "daysync died during the runs that are shown as running",
                         .hint = "the next start, run or rerun finds out whether they committed"}));
  }
  return notices;
}

Json daemon_document(const Engine& engine) {
  if (!engine.is_daemon() && engine.role() != Engine::Role::foreground) return nullptr;
  const char* mode = engine.role() == Engine::Role::scheduling ? "scheduling" : "serving";
  return {{"pid", ::getpid()},
          {"mode", engine.is_daemon() ? mode : "foreground"},
          {"version", DAYSYNC_VERSION},
          {"config", engine.config().file.string()}};
}

Json with_table_remarks(Json notices, const Config& config) {
  for (const auto& [node, message, hint] : config.remarks) {
    // A node's own outcome says the same.
    if (config.find(node) == nullptr) notices.push_back(notice_document({node, message, hint}));
  }
  return notices;
}

std::vector<std::string> warnings_and_remarks(const Config& config) {
  std::vector<std::string> warnings = config.warnings;
  for (const auto& [node, message, hint] : config.remarks)
    warnings.push_back(fmt::format("{}: {}{}{}", node, message, hint.empty() ? "" : "; ", hint));
  return warnings;
}

Json node_names(const Config& config, const std::vector<NodeIndex>& nodes) {
  Json names = Json::array();
  for (const NodeIndex node : nodes) names.push_back(config.nodes[node].name);
  return names;
}

}  // namespace daysync
