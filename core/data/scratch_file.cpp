#include "core/data/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "core/error.hpp"

namespace daysync {

namespace {

constexpr std::string_view scratch_prefix = "daysync-spill-";

}  // namespace

void ScratchFile::sweep(const std::filesystem::path& directory) {
  std::error_code ignored;  // what is left is empty, and the next run tries again
  for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
    if (entry.path().filename().string().starts_with(scratch_prefix)) std::filesystem::remove(entry, ignored);
  }
}

void ScratchFile::open() {
  std::string path = directory_ / fmt::format("{}XXXXXX", scratch_prefix);
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail("create", errno);
  const bool nameless = ::unlink(path.c_str()) == 0 || errno == ENOENT;  // another run may have swept it
  file_.reset(nameless ? ::fdopen(descriptor, "w+") : nullptr);
  if (!file_) {
    const int error = errno;
    ::close(descriptor);
    fail("create", error);
  }
}

void ScratchFile::append(std::string_view bytes) {
  if (!file_) open();
  while (!bytes.empty()) {
    const auto written =
        ::pwrite(::fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail("write", errno);
    bytes.remove_prefix(written);
    size_ += written;
  }
}

void ScratchFile::read(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const auto got = ::pread(::fileno(file_.get()), into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail("read", got == 0 ? EIO : errno);
    into = into.subspan(got);
    offset += got;
  }
}

void ScratchFile::fail(std::string_view action, int error) const {
  const std::string message = fmt::format("cannot {} a scratch file in {}: {}", action, directory_.string(),
                                          std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
    throw Error(ErrorCode::unavailable, message, "free some space on that disk",
                {SharedFault::Kind::full, directory_.string()});
  }
  const bool may_pass = error == EMFILE || error == ENFILE || error == ENOMEM || error == EIO;
  throw Error(may_pass ? ErrorCode::unavailable : ErrorCode::config, message);
}

}  // namespace daysync
