#pragma once

#include <memory>

#include "daemon/api/reply.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// The command `test-alert`. It replies once each channel has answered.
void order_test_alert(Engine& engine, const Json& request, const std::shared_ptr<Reply>& reply);

}  // namespace daysync
