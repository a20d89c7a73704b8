#include "daemon/system/posix.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace daysync {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void throw_errno(std::string_view action) {
  const int number = errno;
  const bool may_pass = number == EAGAIN || number == ENOMEM || number == ENOSPC || number == EDQUOT ||
                        number == EMFILE || number == ENFILE || number == EIO;
  throw Error(may_pass ? ErrorCode::unavailable : ErrorCode::rejected,
              fmt::format("cannot {}: {}", action, std::generic_category().message(number)));
}

int checked(int result, std::string_view action) {
  if (result < 0) throw_errno(action);
  return result;
}

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  return {ErrorCode::internal, exception.what()};
}

Descriptor open_file(const std::filesystem::path& path, int flags) {
  const std::string action = "open " + path.string();
  return Descriptor(checked(::open(path.c_str(), flags | O_CLOEXEC, 0640), action));
}

void create_file(const std::filesystem::path& path, std::string_view bytes) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  if (write_all(file.get(), bytes) && ::fsync(file.get()) == 0) return;
  const int cause = errno;
  ::unlink(path.c_str());
  errno = cause;
  throw_errno("write " + path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::string next = path.string() + ".new";
  ::unlink(next.c_str());
  create_file(next, bytes);
  checked(::rename(next.c_str(), path.c_str()), "replace " + path.string());
}

Pipe open_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  Pipe pipe{Descriptor(ends[0]), Descriptor(ends[1])};
  checked(::fcntl(ends[0], F_SETFL, O_NONBLOCK), "make a pipe");
  return pipe;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool read_available(int descriptor, std::string& buffer) {
  std::array<char, 65536> block;
  const ssize_t size = ::read(descriptor, block.data(), block.size());
  if (size < 0) return errno == EAGAIN || errno == EINTR;
  buffer.append(block.data(), size);
  return size > 0;
}

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signals) sigaddset(&set, number);
  return set;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
}

Instant wall_time() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
}

}  // namespace daysync
