#pragma once

#include <cstdint>
#include <string_view>

namespace daysync {

// With syslog's numbers.
enum class Severity : std::uint8_t { error = 3, warning = 4, info = 6 };

// Sends the daemon's own log to standard error, in the form that the journal or a terminal wants. Until
// then nothing is logged: other commands say what happened in their reply.
void open_service_log();
void service_log(Severity severity, std::string_view message);

}  // namespace daysync
