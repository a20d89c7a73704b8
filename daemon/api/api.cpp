#include "daemon/api/api.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "daemon/api/documents.hpp"
#include "daemon/api/grid.hpp"
#include "daemon/api/log_query.hpp"
#include "daemon/api/orders.hpp"
#include "daemon/api/outlook.hpp"
#include "daemon/api/queries.hpp"
#include "daemon/api/test_alert.hpp"

namespace daysync {
namespace {

struct ApiCall {
  Engine& engine;
  const Json& request;
  const std::shared_ptr<Reply>& reply;
  std::optional<Submission>& submission;
};

struct ApiCommand {
  std::string_view name;
  Access access;
  void (*answer)(const ApiCall& call);
};

template <auto command, auto... settings>
void answer_at_once(const ApiCall& call) {
  call.reply->finish(command(call.engine, call.request, settings...));
}

template <bool rerun>
void answer_run(const ApiCall& call) {
  call.submission = order_run(call.engine, call.request, rerun, call.reply);
}

// The reply waits for the groups' tables, so that it counts them and the next command knows them.
void answer_reload(const ApiCall& call) {
  Json document = order_reload(call.engine, call.request);
  if (!document.at("ok").get<bool>() || !call.engine.config().blueprint) {
    call.reply->finish(document);
    return;
  }
  call.engine.when_ready(
      [&engine = call.engine, document, reply = call.reply]() mutable {
        document["nodes"] = engine.config().nodes.size();
        document["warnings"] = warnings_and_remarks(engine.config());
        reply->finish(document);
      },
      true);
}

void answer_test_alert(const ApiCall& call) {
  order_test_alert(call.engine, call.request, call.reply);
}

void answer_cancel(const ApiCall& call) {
  order_cancel(call.engine, call.request, call.reply);
}

constexpr auto api_commands = std::to_array<ApiCommand>({
    {"status", Access::read, answer_at_once<query_status>},
    {"grid", Access::read, answer_at_once<query_grid>},
    {"dag", Access::read, answer_at_once<query_dag>},
    {"rerun-preview", Access::edit, answer_at_once<query_rerun_preview>},
    {"history", Access::read, answer_at_once<query_history>},
    {"logs", Access::read, [](const ApiCall& call) { query_logs(call.engine, call.request, call.reply); }},
    {"why", Access::read, answer_at_once<query_why>},
    {"run", Access::run, answer_run<false>},
    {"rerun", Access::run, answer_run<true>},
    {"pause", Access::edit, answer_at_once<order_recurrence, Recurrence::paused>},
    {"skip", Access::edit, answer_at_once<order_recurrence, Recurrence::skip_execution>},
    {"dry-run", Access::edit, answer_at_once<order_recurrence, Recurrence::dry_run>},
    {"resume", Access::edit, answer_at_once<order_recurrence, Recurrence::normal>},
    {"cancel", Access::edit, answer_cancel},
    {"mark-done", Access::edit, answer_at_once<order_mark_done>},
    {"test-alert", Access::edit, answer_test_alert},
    {"reload", Access::daemon, answer_reload},
});

const ApiCommand* find_api_command(std::string_view name) {
  const auto* found = std::ranges::find(api_commands, name, &ApiCommand::name);
  return found == api_commands.end() ? nullptr : found;
}

}  // namespace

std::optional<Access> access_for(std::string_view command) {
  const ApiCommand* found = find_api_command(command);
  return found == nullptr ? std::nullopt : std::optional(found->access);
}

void Api::call(std::string_view command, Json request, const std::shared_ptr<Reply>& reply) {
  const std::optional<Access> access = access_for(command);
  const bool needs_daemon =
      access == Access::daemon || (access == Access::run && std::exchange(asked_to_run_, true));
  if (needs_daemon && !engine_.is_daemon()) {
    reply->finish(error_document(engine_.folder().taken()));
    return;
  }
  engine_.when_ready([this, name = std::string(command), arguments = std::move(request),
                      reply] { dispatch(name, arguments, reply); },
                     access == Access::run);
}

void Api::dispatch(std::string_view command, const Json& request, const std::shared_ptr<Reply>& reply) {
  try {
    const ApiCommand* found = find_api_command(command);
    if (found == nullptr) throw Error(ErrorCode::usage, "there is no such command");
    if (const auto& failure = engine_.failure()) throw Error(*failure);
    found->answer({.engine = engine_, .request = request, .reply = reply, .submission = foreground_run_});
    if (engine_.is_daemon()) foreground_run_.reset();
  } catch (const std::exception& exception) {
    Json document = error_document(as_error(exception));
    document["notices"] = stale_config_notices(engine_);
    reply->finish(document);
  }
}

void Api::cancel_foreground_run() {
  if (!foreground_run_ || engine_.stopping()) {
    engine_.stop();
    return;
  }
  std::vector<InstanceKey> open;
  for (const InstanceKey& key : foreground_run_->instances) {
    const auto instance = engine_.history().instances().find(key);
    if (instance && is_open(instance->state)) open.push_back(key);
  }
  engine_.cancel(open);
}

}  // namespace daysync
