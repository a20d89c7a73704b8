#pragma once

#include <string>

#include "connectors/mysql/session.hpp"
#include "core/engine/source.hpp"

namespace daysync::mysql {

// As Source::condition_for. The server orders dates field by field, so one that the calendar lacks, such as
// 2016-11-00, lies in the window of the real day before it, where reading it is an error.
std::string window_condition(Session& session, const Window& window, const std::string& relation);

}  // namespace daysync::mysql
