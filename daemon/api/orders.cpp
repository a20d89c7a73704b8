#include "daemon/api/orders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/schedule/board.hpp"
#include "daemon/api/arguments.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/api/pattern_targets.hpp"
#include "daemon/api/submission_watch.hpp"
#include "daemon/connectors.hpp"
#include "daemon/system/service_log.hpp"
#include "daemon/system/systemd.hpp"

namespace daysync {
namespace {

constexpr std::int64_t most_retries = 1000;

// Replies once the runs that were cancelled have ended, so that it says how they did.
class CancelWatch final : public EngineObserver {
 public:
  CancelWatch(const Engine& engine, std::vector<InstanceKey> keys, std::shared_ptr<Reply> reply)
      : engine_(engine), keys_(std::move(keys)), reply_(std::move(reply)) {
    for (const InstanceKey& key : keys_) {
      if (const Run* run = engine.running(key)) runs_.insert(run->id);
    }
  }

  void on_run(const Run& run) override {
    if (run.ended_at) runs_.erase(run.id);
  }

  bool on_event() override {
    if (!runs_.empty()) return true;
    if (const auto& failure = engine_.failure()) {
      reply_->finish(error_document(*failure));
      return false;
    }
    Json instances = Json::array();
    for (const InstanceKey& key : keys_) {
      const auto instance = engine_.history().instances().find(key);
      if (instance) instances.push_back(instance_document(*instance, engine_));
    }
    reply_->finish({{"ok", true}, {"instances", std::move(instances)}});
    return false;
  }

 private:
  const Engine& engine_;
  std::vector<InstanceKey> keys_;
  std::shared_ptr<Reply> reply_;
  std::set<std::int64_t> runs_;
};

std::vector<InstanceKey> instances_to_cancel(const Engine& engine, const Arguments& arguments) {
  const std::vector<std::string> names = arguments.names();
  if (names.empty() != arguments.flag("all")) throw Error(ErrorCode::usage, "name some nodes, or give --all");
  const std::set<std::string_view> named(names.begin(), names.end());
  const std::optional<BizDate> date = arguments.date("date");
  std::set<std::string> found;
  std::vector<InstanceKey> keys;
  for (const Instance& instance : engine.history().instances().open_instances()) {
    if (!named.empty() && !named.contains(instance.key.node)) continue;
    found.insert(instance.key.node);
    if (date.value_or(instance.key.date) == instance.key.date) keys.push_back(instance.key);
  }
  // A run may outlast its node, across a reload.
  for (const std::string& name : names) {
    if (!found.contains(name)) engine.config().index_of(name);
  }
  return keys;
}

Json reload_file(Engine& engine) {
  constexpr const char* old_one_stays = "the daemon goes on with the configuration that it had";
  LoadedConfig loaded = load_config(engine.config().file, all_connectors());
  if (loaded.config && loaded.config->state_dir != engine.config().state_dir) {
    loaded.problems.push_back({.file = engine.config().file.string(),
                               .message = "state_dir cannot change while the daemon runs",
                               .hint = "stop the daemon, move the folder, and start it again"});
  }
  try {
    if (loaded.config && loaded.problems.empty()) engine.prepare_reload(*loaded.config);
  } catch (const Error& error) {
    loaded.problems.push_back(
        {.file = engine.config().file.string(), .message = error.what(), .hint = error.hint()});
  }
  if (!loaded.config || !loaded.problems.empty()) {
    for (const ConfigProblem& problem : loaded.problems) service_log(Severity::error, problem.text());
    service_log(Severity::error, fmt::format("not reloaded: {}", old_one_stays));
    return problems_document(loaded.problems, old_one_stays);
  }
  engine.reconfigure(std::make_shared<const Config>(std::move(*loaded.config)));
  const Config& config = engine.config();
  for (const std::string& warning : config.warnings) service_log(Severity::warning, warning);
  service_log(Severity::info,
              fmt::format("reloaded {} nodes from {}", config.nodes.size(), config.file.string()));
  return {{"ok", true},
          {"file", config.file.string()},
          {"nodes", config.nodes.size()},
          {"warnings", config.warnings}};
}

}  // namespace

Submission order_run(Engine& engine, const Json& request, bool rerun, const std::shared_ptr<Reply>& reply) {
  const Arguments arguments(request, engine.config(),
                            {"date", "to", "nodes", "only", "force", "repair", "retries", "wait", "progress",
                             "pulse", "failed", "watched"});
  const std::optional<BizDate> last = arguments.date("to");
  if (last && !arguments.date("date")) throw Error(ErrorCode::usage, "--to needs --date, the first date");
  const BizDate first = arguments.date("date").value_or(arguments.yesterday());
  const bool failed = arguments.flag("failed");
  if (failed && !rerun) throw Error(ErrorCode::usage, "only rerun takes --failed", "daysync rerun --failed");
  RunRequest run_request{
      .dates = failed && !arguments.date("date") ? all_dates : DateRange{first, last.value_or(first)},
      .rerun = rerun,
      .only = arguments.flag("only"),
      .force = arguments.flag("force"),
      .repair = arguments.flag("repair"),
      .retries = static_cast<int>(arguments.number("retries", 0, most_retries).value_or(0)),
      .failed = failed};
  const std::set<std::string> named = arguments.named();
  for (std::string& node : arguments.nodes())
    (named.contains(node) ? run_request.nodes : run_request.matched).push_back(std::move(node));
  const bool wait = arguments.flag("wait", true);
  const bool watched = arguments.flag("watched");
  const bool pulse = wait && arguments.flag("pulse");
  const bool progress = wait && (arguments.flag("progress") || pulse);
  if (!wait && !engine.is_daemon()) {
    throw Error(ErrorCode::conflict, "no daemon is running, so the runs cannot go on without this command",
                "leave out --no-wait, or start one: daysync serve");
  }

  Submission submission;
  engine.change([&](Scheduler& scheduler, Instant now) { submission = scheduler.submit(run_request, now); });
  const auto watch = std::make_shared<SubmissionWatch>(engine, submission, reply, progress);
  if (wait) {
    if (pulse) watch->keep_pulsing();
    if (watched) watch->show_to_a_person();
    engine.observe(watch);
  } else {
    Json document = watch->result();
    document["ok"] = true;
    reply->finish(document);
  }
  return submission;
}

void order_cancel(Engine& engine, const Json& request, const std::shared_ptr<Reply>& reply) {
  std::vector<InstanceKey> keys =
      instances_to_cancel(engine, Arguments(request, engine.config(), {"nodes", "date", "all"}));
  engine.cancel(keys);
  engine.observe(std::make_shared<CancelWatch>(engine, std::move(keys), reply));
}

Json order_recurrence(Engine& engine, const Json& request, Recurrence recurrence) {
  const auto targets = recurrence_targets(engine, Arguments(request, engine.config(), {"nodes"}), recurrence);
  const std::vector<std::string>& nodes = targets.nodes;
  engine.change([&](Scheduler& scheduler, Instant) {
    for (const std::string& node : nodes) scheduler.set_recurrence(node, recurrence);
  });
  const Config& config = engine.config();
  std::vector<NodeIndex> roots;
  for (const std::string& node : nodes) {
    service_log(Severity::info, fmt::format("{} is set to {} by command", node, to_string(recurrence)));
    // A once node that has succeeded satisfies its dependants for good.
    const NodeIndex index = config.index_of(node);
    const Instant now = wall_time();
    const InstanceKey key{.node = node, .date = config.zone.date_of(now) - 1};
    if (!config.nodes[index].schedule.once() || !engine.scheduler().inspect(key, now).ever_done) {
      roots.push_back(index);
    }
  }
  return {{"ok", true},
          {"nodes", nodes},
          {"still_parked", targets.still_parked},
          {"recurrence", to_string(recurrence)},
          {"descendants", node_names(config, config.descendants(roots))}};
}

Json order_mark_done(Engine& engine, const Json& request) {
  const Arguments arguments(request, engine.config(), {"nodes", "date", "reason"});
  const BizDate date = arguments.date("date").value_or(arguments.yesterday());
  const std::vector<std::string> nodes = mark_done_targets(engine, arguments, date);
  const std::string reason = arguments.text("reason").value_or("");
  engine.change([&](Scheduler& scheduler, Instant now) {
    for (const std::string& node : nodes) scheduler.mark_done({.node = node, .date = date}, reason, now);
  });
  Json instances = Json::array();
  for (const std::string& node : nodes) {
    const Instance instance = engine.scheduler().inspect({.node = node, .date = date}, wall_time());
    service_log(Severity::info, fmt::format("{}: {}", instance.key.text(), instance.reason));
    instances.push_back(instance_document(instance, engine));
  }
  return {{"ok", true}, {"instances", std::move(instances)}};
}

Json order_reload(Engine& engine, const Json& request) {
  const Arguments none(request, engine.config(), {});
  notify_systemd_of_reload();
  Json document = reload_file(engine);
  notify_systemd("READY=1");
  return document;
}

}  // namespace daysync
