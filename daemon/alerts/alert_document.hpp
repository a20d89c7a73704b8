#pragma once

#include "core/alerts/alert_policy.hpp"
#include "daemon/json.hpp"

namespace daysync {

// What a plain webhook and a command are given; its `text` is what the chat services are. `id` lets a
// receiver tell a repeat. docs/alerts.md describes it.
Json alert_document(const Alert& alert, const std::string& id, const Config& config, Instant now);

}  // namespace daysync
