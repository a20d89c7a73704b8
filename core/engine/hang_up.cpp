#include "core/engine/hang_up.hpp"

#include <sys/socket.h>

namespace daysync {

// These fail only if the connection has ended already.
void hang_up_socket(int socket) noexcept {
  // Closing then resets it. Otherwise a server that waits for room to write keeps its locks for a minute.
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  ::shutdown(socket, SHUT_RDWR);
}

}  // namespace daysync
