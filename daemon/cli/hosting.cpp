#include "daemon/cli/hosting.hpp"

#include <fmt/format.h>

#include <utility>

#include "daemon/api/api.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/http/endpoints.hpp"
#include "daemon/http/server.hpp"
#include "daemon/system/service_log.hpp"
#include "daemon/system/systemd.hpp"
#include "daemon/web/site.hpp"

namespace daysync {
namespace {

class LocalReply final : public Reply {
 public:
  explicit LocalReply(ProgressHandler handler = {}) : handler_(std::move(handler)) {}

  void progress(const Json& event) override { handler_(event); }
  void finish(const Json& document) override { document_ = document; }
  bool abandoned() const override { return false; }
  const std::optional<Json>& document() const { return document_; }

 private:
  ProgressHandler handler_;
  std::optional<Json> document_;
};

// The line that `systemctl status` shows.
class SystemdStatus final : public EngineObserver {
 public:
  explicit SystemdStatus(const Engine& engine) : engine_(engine) {}

  void on_run(const Run& run) override {
    if (run.state == to_string(Outcome::Kind::failed)) last_failure_ = "; last failure: " + run.key.text();
  }

  bool on_event() override {
    std::string status =
        fmt::format("STATUS={} nodes, {} running{}{}", engine_.config().nodes.size(), engine_.running_count(),
                    last_failure_, engine_.stopping() ? "\nSTOPPING=1" : "");
    if (status != sent_) notify_systemd(status);
    sent_ = std::move(status);
    return true;
  }

 private:
  const Engine& engine_;
  std::string last_failure_;
  std::string sent_;
};

// The locks outlast the engine and its workers.
std::unique_ptr<Engine> start_engine(EventLoop& loop, std::shared_ptr<const Config> config, Descriptor turn,
                                     Engine::Role role) {
  auto history = History::open_to_write(StateFolder(config->state_dir).history());
  return std::make_unique<Engine>(loop, std::move(config), std::move(history), std::move(turn), role);
}

Json await_reply(EventLoop& loop, Api& api, const Invocation& invocation, const ProgressHandler& progress) {
  const auto reply = std::make_shared<LocalReply>(progress);
  api.call(invocation.command, invocation.arguments, reply);
  loop.run_until([&] { return reply->document().has_value(); });
  return reply->document().value_or(Json());
}

bool hangup_is_ignored() {
  struct sigaction action{};
  return ::sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

std::optional<Json> run_in_foreground(const std::shared_ptr<const Config>& config,
                                      const Invocation& invocation, const ProgressHandler& progress) {
  const StateFolder folder(config->state_dir);
  const std::optional<Descriptor> ownership = folder.try_own();
  if (!ownership) return std::nullopt;
  EventLoop loop;
  const auto engine = start_engine(loop, config, folder.wait_for_turn(), Engine::Role::foreground);
  Api api(*engine);
  const auto signals = loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [&](int number) {
    if (number == SIGINT) api.cancel_foreground_run();
    if (number == SIGTERM || (number == SIGHUP && !hangup_is_ignored())) engine->stop();
  });
  Server server(loop, folder, api_endpoints(loop, *engine, api));
  Json document = await_reply(loop, api, invocation, progress);
  loop.run_until([&] { return engine->stopping() || engine->alerting().settled(); });
  for (const Notice& notice : engine->alerting().notices())
    document["notices"].push_back(notice_document(notice));
  engine->stop();
  loop.run_until([&] { return engine->stopped(); });
  server.close();
  return document;
}

}  // namespace

void serve(std::shared_ptr<const Config> config, bool schedule) {
  const StateFolder folder(config->state_dir);
  folder.create();
  const std::optional<Descriptor> ownership = folder.try_own();
  if (!ownership) throw folder.taken();
  open_service_log();
  if (!folder.try_turn()) service_log(Severity::info, "waiting for an earlier daysync or its workers to end");
  Descriptor turn = folder.wait_for_turn();
  for (const std::string& warning : config->warnings) service_log(Severity::warning, warning);

  EventLoop loop;
  int stop_signal = 0;
  std::unique_ptr<Api> api;
  const auto signals = loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [&](int number) {
    if (number == SIGHUP) {
      api->call("reload", Json::object(), std::make_shared<LocalReply>());
    } else {
      stop_signal = number;
    }
  });
  // Before the engine, so that a port which is taken stops the daemon with no run begun.
  HttpHandler endpoints;
  const auto web = std::make_shared<WebSite>(loop, std::ref(endpoints));
  web->configure(config->web);
  const auto engine = start_engine(loop, std::move(config), std::move(turn),
                                   schedule ? Engine::Role::scheduling : Engine::Role::serving);
  api = std::make_unique<Api>(*engine);
  endpoints = api_endpoints(loop, *engine, *api);
  Server server(loop, folder, endpoints);
  engine->observe(web);
  service_log(Severity::info, fmt::format("daysync {} is serving {} nodes on {}", DAYSYNC_VERSION,
                                          engine->config().nodes.size(), folder.socket().string()));
  notify_systemd("READY=1");
  engine->observe(std::make_shared<SystemdStatus>(*engine));
  const Watchdog watchdog(loop);

  loop.run_until([&] { return stop_signal != 0 || engine->stopping(); });
  service_log(Severity::info, "stopping");
  engine->stop();
  loop.run_until([&] { return engine->stopped(); });
  server.close();
  web->close();
  if (const auto& failure = engine->failure()) throw Error(*failure);
  service_log(Severity::info, "stopped");
}

std::optional<Json> call_in_process(const std::shared_ptr<const Config>& config, const Invocation& invocation,
                                    const ProgressHandler& progress) {
  const StateFolder folder(config->state_dir);
  const std::optional<Access> access = access_for(invocation.command);
  EventLoop loop;
  std::unique_ptr<Engine> engine;
  if (auto history = access == Access::read ? History::open_to_read(folder.history()) : nullptr) {
    engine = std::make_unique<Engine>(loop, config, std::move(history), Descriptor(), Engine::Role::reading);
  } else {
    folder.create();
    if (access == Access::run) return run_in_foreground(config, invocation, progress);
    std::optional<Descriptor> turn = folder.try_turn();
    if (!turn) return std::nullopt;
    engine = start_engine(loop, config, std::move(*turn), Engine::Role::editing);
  }
  Api api(*engine);
  return await_reply(loop, api, invocation, progress);
}

}  // namespace daysync
