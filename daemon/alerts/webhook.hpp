#pragma once

#include <chrono>

#include "core/config/alert_channel.hpp"
#include "core/job/outcome.hpp"
#include "core/time/zone.hpp"
#include "daemon/json.hpp"

namespace daysync {

// Posts an alert_document() in the channel's format. It blocks, so it is for a worker. Neither the outcome
// nor an Error that it throws holds any of the URL.
Outcome post_alert(const AlertChannel& channel, const Json& document, Instant now);

// How long to leave between two messages, so as to stay within the service's limit.
std::chrono::milliseconds pause_between_alerts(AlertChannel::Kind kind);

}  // namespace daysync
