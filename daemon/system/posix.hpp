#pragma once

#include <csignal>
#include <exception>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "core/time/zone.hpp"

namespace daysync {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor reader;  // never blocks
  Descriptor writer;
};

// Throws "cannot `action`: ..." with errno's text.
[[noreturn]] void throw_errno(std::string_view action);
// Passes on the result of a system call, or throws if it is negative.
int checked(int result, std::string_view action);
// For a boundary that reports whatever was thrown.
Error as_error(const std::exception& exception);

// Both are closed on exec. A file that is created is closed to other users but its group.
Descriptor open_file(const std::filesystem::path& path, int flags);
Pipe open_pipe();

// Both sync the bytes, and leave no half-written file. The first refuses one that exists.
void create_file(const std::filesystem::path& path, std::string_view bytes);
void replace_file(const std::filesystem::path& path, std::string_view bytes);

bool write_all(int descriptor, std::string_view bytes);
// Appends some of what is there to read. False at the end of the stream.
bool read_available(int descriptor, std::string& buffer);

sigset_t signal_set(std::initializer_list<int> signals);
// "exited with status 3" or "was killed by signal 9 (Killed)".
std::string describe_wait_status(int status);

Instant wall_time();

}  // namespace daysync
