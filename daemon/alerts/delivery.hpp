#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/engine/active_run.hpp"

namespace daysync {

// One try at handing an alert_document() to a channel, in a worker of its own, so that no receiver can hold
// up the loop. `ended` is called from the loop, and may destroy the worker.
std::unique_ptr<Worker> start_delivery(WorkerSite site, const Config& config, const AlertChannel& channel,
                                       const std::string& document,
                                       std::function<void(const Outcome&)> ended);

}  // namespace daysync
