#pragma once

namespace daysync {

// Ends a driver's connection from any thread, and wakes whoever waits on it. The driver still closes the
// socket.
void hang_up_socket(int socket) noexcept;

}  // namespace daysync
