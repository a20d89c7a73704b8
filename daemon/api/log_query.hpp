#pragma once

#include <memory>

#include "daemon/api/reply.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// `logs`. With `offset` it replies once the log has grown past that, or the run has ended. So a client that
// follows a log loses nothing however slowly it reads, and costs nothing while the run is silent. Throws
// Error.
void query_logs(Engine& engine, const Json& request, const std::shared_ptr<Reply>& reply);

}  // namespace daysync
