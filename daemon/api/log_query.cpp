#include "daemon/api/log_query.hpp"

#include <fmt/format.h>
#include <sys/inotify.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/text.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/api/queries.hpp"

namespace daysync {
namespace {

Run run_for_logs(const Engine& engine, const Arguments& arguments) {
  RunTable& runs = engine.history().runs();
  const std::vector<std::string> nodes = nodes_with_history(engine, arguments);
  const std::optional<BizDate> date = arguments.date("date");
  if (const auto id = arguments.number("run", 1, std::numeric_limits<std::int64_t>::max())) {
    std::optional<Run> run = runs.find(*id);
    if (!run) throw Error(ErrorCode::usage, fmt::format("there is no run {}", *id), "daysync history");
    if ((!nodes.empty() && std::ranges::count(nodes, run->key.node) == 0) ||
        date.value_or(run->key.date) != run->key.date) {
      throw Error(ErrorCode::usage, fmt::format("run {} is of {}", *id, run->key.text()), "daysync history");
    }
    return std::move(*run);
  }
  if (nodes.empty()) throw Error(ErrorCode::usage, "name a node, or a run with --run");
  std::vector<Run> latest;
  for (const std::string& node : nodes)
    std::ranges::move(runs.latest({.node = node, .date = date}), std::back_inserter(latest));
  if (!latest.empty())
    return std::ranges::max(latest, {}, [](const Run& run) { return std::tie(run.started_at, run.id); });
  throw Error(
      ErrorCode::conflict,
      fmt::format("the history has no run of {}{}", nodes.front(), date ? " for " + date->compact() : ""),
      fmt::format("daysync why {}{}", date ? "--date " + date->compact() + " " : "",
                  shell_word(nodes.front())));
}

bool is_under_way(const Engine& engine, const Run& run) {
  const Run* running = engine.running(run.key);
  return running != nullptr && running->id == run.id;
}

Json log_document(const Engine& engine, const Run& run, std::optional<std::int64_t> offset) {
  const std::filesystem::path file = engine.folder().log(run.id);
  const std::optional<LogTail> tail = run.rebuilt() ? std::nullopt : read_log_tail(file, offset);
  if (!tail) {
    throw Error(ErrorCode::conflict, fmt::format("the log of run {} ({}) is gone", run.id, run.key.text()),
                "its receipt has the SQL: daysync history --json " + shell_word(run.key.node));
  }
  return {{"ok", true},
          {"run", run_document(run, engine.config().zone)},
          {"file", file.string()},
          {"log", tail->text},
          {"truncated", tail->truncated},
          {"offset", tail->end},
          {"more", tail->more || is_under_way(engine, run)}};
}

class LogWatch final : public EngineObserver {
 public:
  LogWatch(const Engine& engine, Run run, std::int64_t offset, std::shared_ptr<Reply> reply)
      : engine_(engine),
        run_(std::move(run)),
        offset_(offset),
        reply_(std::move(reply)),
        changes_(checked(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "watch a run's log")) {
    checked(::inotify_add_watch(changes_.get(), engine.folder().log(run_.id).c_str(), IN_MODIFY),
            "watch a run's log");
    reading_ = engine.loop().when_readable(changes_, [this] {
      std::string events;
      read_available(changes_.get(), events);
      look();
    });
    look();
  }

  void on_run(const Run& /*run*/) override {}
  bool on_event() override {
    if (!is_under_way(engine_, run_)) look();
    return reply_ && !reply_->abandoned();
  }

 private:
  void look() {
    if (!reply_) return;
    Json document;
    try {
      document = log_document(engine_, engine_.history().runs().find(run_.id).value_or(run_), offset_);
      if (document.at("offset") == offset_ && document.at("more") == true && !reply_->abandoned()) return;
    } catch (const std::exception& exception) {
      document = error_document(as_error(exception));
    }
    reading_.reset();
    changes_ = {};
    std::exchange(reply_, nullptr)->finish(document);
  }

  const Engine& engine_;
  Run run_;
  std::int64_t offset_;
  std::shared_ptr<Reply> reply_;  // null once it is finished
  Descriptor changes_;
  EventLoop::Subscription reading_;
};

}  // namespace

void query_logs(Engine& engine, const Json& request, const std::shared_ptr<Reply>& reply) {
  const Arguments arguments(request, engine.config(), {"nodes", "date", "run", "offset"});
  const Run run = run_for_logs(engine, arguments);
  const auto offset = arguments.number("offset", 0, std::numeric_limits<std::int64_t>::max());
  const Json document = log_document(engine, run, offset);
  if (offset && document.at("offset") == *offset && document.at("more") == true) {
    engine.observe(std::make_shared<LogWatch>(engine, run, *offset, reply));
  } else {
    reply->finish(document);
  }
}

}  // namespace daysync
