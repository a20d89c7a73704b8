#pragma once

#include "daemon/api/api.hpp"
#include "daemon/http/exchange.hpp"

namespace daysync {

// Serves the API's commands, /v1/events and /metrics, on whichever listener. The arguments must outlive it.
HttpHandler api_endpoints(EventLoop& loop, Engine& engine, Api& api);

}  // namespace daysync
