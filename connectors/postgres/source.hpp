#pragma once

#include <memory>

#include "core/engine/connector.hpp"

namespace daysync::postgres {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionTime& time, SqlLog log);

}  // namespace daysync::postgres
