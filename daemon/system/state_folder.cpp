#include "daemon/system/state_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

namespace daysync {
namespace {

constexpr const char* owner_lock_name = "owner.lock";
constexpr const char* turn_lock_name = "turn.lock";

void create_closed_folder(const std::filesystem::path& path) {
  constexpr mode_t mode = 0750;
  const std::string action = "create the folder " + path.string();
  if (::mkdir(path.c_str(), mode) == 0) {
    checked(::chmod(path.c_str(), mode), action);
  } else if (errno != EEXIST) {
    throw_errno(action);
  }
}

std::optional<Descriptor> try_lock_file(const std::filesystem::path& path) {
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw_errno("lock " + path.string());
  return std::nullopt;
}

}  // namespace

std::filesystem::path StateFolder::log(std::int64_t run) const {
  return path_ / "logs" / fmt::format("{}.log", run);
}

SocketAddress StateFolder::socket_address() const {
  const std::filesystem::path direct = socket();
  if (direct.native().size() < sizeof(sockaddr_un::sun_path) - 1) return {.path = direct};
  Descriptor folder = open_file(path_, O_PATH | O_DIRECTORY);
  std::string path = fmt::format("/proc/self/fd/{}/{}", folder.get(), direct.filename().string());
  return {.path = std::move(path), .folder = std::move(folder)};
}

void StateFolder::create() const {
  std::error_code reported_below;
  std::filesystem::create_directories((path_ / "").parent_path().parent_path(), reported_below);
  create_closed_folder(path_);
  create_closed_folder(log(0).parent_path());
}

void StateFolder::become_owner() const {
  struct stat folder{};
  if (::geteuid() != 0 || ::stat(path_.c_str(), &folder) != 0 || folder.st_uid == 0) return;
  const std::string action = "become the owner of " + path_.string();
  const passwd* user = ::getpwuid(folder.st_uid);
  const gid_t group = user != nullptr ? user->pw_gid : folder.st_gid;
  if (user != nullptr) {
    checked(::setenv("HOME", user->pw_dir, 1), action);
    checked(::setenv("USER", user->pw_name, 1), action);
    checked(::setenv("LOGNAME", user->pw_name, 1), action);
  }
  checked(user != nullptr ? ::initgroups(user->pw_name, group) : ::setgroups(0, nullptr), action);
  checked(::setgid(group), action);
  checked(::setuid(folder.st_uid), action);
}

std::optional<Descriptor> StateFolder::try_own() const {
  auto lock = try_lock_file(path_ / owner_lock_name);
  // The number is only for a message, so a full disk need not stop anything here.
  if (lock && ::ftruncate(lock->get(), 0) == 0) write_all(lock->get(), fmt::format("{}\n", ::getpid()));
  return lock;
}

Error StateFolder::taken() const {
  pid_t pid = 0;
  std::ifstream(path_ / owner_lock_name) >> pid;
  return {ErrorCode::conflict,
          fmt::format("another daysync{} is already running on {}",
                      pid > 0 ? fmt::format(" (pid {})", pid) : "", path_.string()),
          "wait for it to end, or stop it"};
}

std::optional<Descriptor> StateFolder::try_turn() const {
  return try_lock_file(path_ / turn_lock_name);
}

Descriptor StateFolder::wait_for_turn() const {
  Descriptor file = open_file(path_ / turn_lock_name, O_RDWR | O_CREAT);
  checked(::flock(file.get(), LOCK_EX), "lock the state folder");
  return file;
}

}  // namespace daysync
