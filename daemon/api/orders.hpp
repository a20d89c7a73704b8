#pragma once

#include <memory>

#include "daemon/api/reply.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The commands that change something. They throw Error; those that take a reply finish it later.
Submission order_run(Engine& engine, const Json& request, bool rerun, const std::shared_ptr<Reply>& reply);
void order_cancel(Engine& engine, const Json& request, const std::shared_ptr<Reply>& reply);
Json order_recurrence(Engine& engine, const Json& request, Recurrence recurrence);
Json order_mark_done(Engine& engine, const Json& request);
Json order_reload(Engine& engine, const Json& request);

}  // namespace daysync
