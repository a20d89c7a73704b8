// Preloaded into the real binary, this stops it at each step that touches a server or a file, so that a test
// can break that very step. Each function does its work through another of libc's, which is not replaced.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "notice.hpp"

namespace daysync::testing {
namespace {

bool is_network(int descriptor) {
  int domain = 0;
  socklen_t size = sizeof domain;
  return getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 && domain == AF_INET;
}

bool send_notice(int channel, CallNotice notice) {
  iovec content{&notice, sizeof notice};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &content, .msg_iovlen = 1};
  if (notice.call == Call::send || notice.call == Call::receive) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &notice.descriptor, sizeof(int));
  }
  return sendmsg(channel, &message, MSG_NOSIGNAL) > 0;
}

// False, with errno set, if the call is to fail.
bool may(Call call, int descriptor, const void* bytes = nullptr, std::size_t size = 0) {
  const char* path = std::getenv(tripwire_variable);
  if (path == nullptr) return true;
  const int earlier_error = errno;
  CallNotice notice{.call = call, .descriptor = descriptor, .size = size};
  if (bytes != nullptr) std::memcpy(notice.head.data(), bytes, std::min(size, notice.head.size()));
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);

  int error = 0;
  const int channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (syscall(SYS_connect, channel, &address, sizeof address) == 0 && send_notice(channel, notice)) {
    while (read(channel, &error, sizeof error) < 0 && errno == EINTR) {
    }
  }
  close(channel);
  errno = error == 0 ? earlier_error : error;
  return error == 0;
}

}  // namespace

int tripped_connect(int descriptor, const sockaddr* address, socklen_t size) __asm__("connect");
ssize_t tripped_send(int descriptor, const void* bytes, std::size_t size, int flags) __asm__("send");
ssize_t tripped_recv(int descriptor, void* bytes, std::size_t size, int flags) __asm__("recv");
ssize_t tripped_write(int descriptor, void* bytes, std::size_t size) __asm__("write");
ssize_t tripped_pread(int descriptor, void* bytes, std::size_t size, off64_t offset) __asm__("pread64");
ssize_t tripped_pwrite64(int descriptor, void* bytes, std::size_t size, off64_t offset) __asm__("pwrite64");
ssize_t tripped_pwrite(int descriptor, void* bytes, std::size_t size, off_t offset) __asm__("pwrite");
int tripped_fsync(int descriptor) __asm__("fsync");
int tripped_fdatasync(int descriptor) __asm__("fdatasync");
int tripped_unlink(const char* path) __asm__("unlink");
int tripped_nanosleep(const timespec* time, timespec* left) __asm__("nanosleep");

// Loopback's buffers would take a small table whole, and its query would be over before it could be killed.
int tripped_connect(int descriptor, const sockaddr* address, socklen_t size) {
  constexpr int segment = 1400;
  constexpr int window = 32768;
  if (is_network(descriptor) &&
      (setsockopt(descriptor, IPPROTO_TCP, TCP_MAXSEG, &segment, sizeof segment) != 0 ||
       setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &window, sizeof window) != 0)) {
    return -1;
  }
  return static_cast<int>(syscall(SYS_connect, descriptor, address, size));
}

ssize_t tripped_send(int descriptor, const void* bytes, std::size_t size, int flags) {
  if (is_network(descriptor) && !may(Call::send, descriptor, bytes, size)) return -1;
  return sendto(descriptor, bytes, size, flags, nullptr, 0);
}

ssize_t tripped_recv(int descriptor, void* bytes, std::size_t size, int flags) {
  const ssize_t received = recvfrom(descriptor, bytes, size, flags, nullptr, nullptr);
  if (received > 0 && is_network(descriptor) && !may(Call::receive, descriptor, bytes, received)) return -1;
  return received;
}

ssize_t tripped_write(int descriptor, void* bytes, std::size_t size) {
  const iovec content{bytes, size};
  return may(Call::write, descriptor, bytes, size) ? writev(descriptor, &content, 1) : -1;
}

ssize_t tripped_pread(int descriptor, void* bytes, std::size_t size, off64_t offset) {
  const iovec content{bytes, size};
  return may(Call::read, descriptor) ? preadv64(descriptor, &content, 1, offset) : -1;
}

ssize_t tripped_pwrite64(int descriptor, void* bytes, std::size_t size, off64_t offset) {
  const iovec content{bytes, size};
  return may(Call::write, descriptor, nullptr, size) ? pwritev64(descriptor, &content, 1, offset) : -1;
}

ssize_t tripped_pwrite(int descriptor, void* bytes, std::size_t size, off_t offset) {
  return tripped_pwrite64(descriptor, bytes, size, offset);
}

int tripped_fsync(int descriptor) {
  return may(Call::sync, descriptor) ? static_cast<int>(syscall(SYS_fsync, descriptor)) : -1;
}

int tripped_fdatasync(int descriptor) {
  return tripped_fsync(descriptor);
}

int tripped_unlink(const char* path) {
  return may(Call::unlink, -1, path, std::strlen(path)) ? unlinkat(AT_FDCWD, path, 0) : -1;
}

int tripped_nanosleep(const timespec* time, timespec* left) {
  if (!may(Call::sleep, -1)) return -1;
  errno = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
  return errno == 0 ? 0 : -1;
}

}  // namespace daysync::testing
