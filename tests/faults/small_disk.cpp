#include "small_disk.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

constexpr std::uintmax_t roomy_size = std::uintmax_t{1} << 30U;
bool has_own_mounts = false;

bool resize_disk(const std::filesystem::path& folder, std::uintmax_t size) {
  return mount(nullptr, folder.c_str(), nullptr, MS_REMOUNT, fmt::format("size={}", size).c_str()) == 0;
}

}  // namespace

void SmallDisk::allow_if_permitted() {
  has_own_mounts =
      unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

bool SmallDisk::allowed() {
  return has_own_mounts;
}

SmallDisk::SmallDisk(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directory(folder_);
  struct stat parent{};
  if (stat(folder_.parent_path().c_str(), &parent) != 0 ||
      mount("tmpfs", folder_.c_str(), "tmpfs", 0,
            fmt::format("size={},mode=0700,uid={}", roomy_size, parent.st_uid).c_str()) != 0) {
    throw Error(ErrorCode::internal, "cannot mount a tmpfs on " + folder_.string());
  }
}

SmallDisk::~SmallDisk() {
  umount2(folder_.c_str(), MNT_DETACH);
}

// It is refused if the files have grown since they were measured. A size of 0 would mean no limit.
void SmallDisk::fill() const {
  const bool filled = eventually([&] {
    const auto space = std::filesystem::space(folder_);
    return resize_disk(folder_, std::max<std::uintmax_t>(space.capacity - space.free, 1));
  });
  if (!filled) throw Error(ErrorCode::internal, "cannot shrink " + folder_.string());
}

void SmallDisk::make_room() const {
  if (!resize_disk(folder_, roomy_size))
    throw Error(ErrorCode::internal, "cannot enlarge " + folder_.string());
}

}  // namespace daysync::testing
