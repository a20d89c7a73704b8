#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace daysync::testing {

// Names the socket on which a test listens for notices. While nobody listens, every call goes through.
constexpr const char* tripwire_variable = "DAYSYNC_TEST_TRIPWIRE";

// Each is announced before it is made, but for `receive`: its bytes have come, and can still be lost.
enum class Call : std::uint8_t { send, receive, read, write, sync, unlink, sleep };

// Sent on a connection of its own, with a copy of the socket that the call is about, if any. The caller waits
// until the test hangs up, and fails if the test has first answered with an errno.
struct CallNotice {
  Call call = Call::send;
  int descriptor = -1;
  std::size_t size = 0;
  std::array<char, 512> head{};  // the first bytes, or the path to unlink
};

}  // namespace daysync::testing
