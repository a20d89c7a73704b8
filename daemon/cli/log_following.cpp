#include "daemon/cli/log_following.hpp"

#include <unistd.h>

#include <thread>

#include "daemon/api/documents.hpp"
#include "daemon/cli/rendering.hpp"

namespace daysync {
namespace {

// An engine that ends may drop a request, as a foreground one does right after its last run.
Json call_past_an_ending(const Invocation& invocation, const std::function<Json(const Invocation&)>& call) {
  for (int tries = 0; tries < 50; ++tries) {
    try {
      Json reply = call(invocation);
      if (!reply.contains("error") || reply.at("error").at("code") != to_string(ErrorCode::unavailable))
        return reply;
    } catch (const Error& error) {
      if (!error.retryable()) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return call(invocation);
}

}  // namespace

Json follow_log(Invocation invocation, const std::function<Json(const Invocation&)>& call) {
  invocation.arguments.erase("follow");
  Json reply = call_past_an_ending(invocation, call);
  while (reply.value("more", false)) {
    if (!invocation.json && !write_all(STDOUT_FILENO, render_reply(invocation, reply).out)) return reply;
    invocation.arguments = {{"run", reply.at("run").at("run")}, {"offset", reply.at("offset")}};
    reply = call_past_an_ending(invocation, call);
  }
  if (invocation.json && invocation.arguments.erase("offset") > 0)
    reply = call_past_an_ending(invocation, call);
  if (reply.contains("run") && reply.at("run").at("state") == "running") {
    reply.update(error_document({ErrorCode::unavailable, "daysync died during the run",
                                 "its next start, run or rerun finds out whether it committed"}));
  }
  return reply;
}

}  // namespace daysync
