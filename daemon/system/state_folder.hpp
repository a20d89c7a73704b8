#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "daemon/system/posix.hpp"

namespace daysync {

// A path to the socket that fits in sockaddr_un, for as long as this lives.
struct SocketAddress {
  std::string path;
  Descriptor folder;
};

// The files of `state_dir`, and the two locks on it. A lock is held by every copy of its descriptor.
class StateFolder {
 public:
  explicit StateFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path history() const { return path_ / "history.db"; }
  std::filesystem::path socket() const { return path_ / "daysync.sock"; }
  std::filesystem::path log(std::int64_t run) const;
  SocketAddress socket_address() const;

  void create() const;
  // If root runs this and another user owns the folder, becomes that user, so that its files stay theirs.
  void become_owner() const;

  // Held by the one engine that runs jobs, and not by its workers. Nothing if it is taken.
  std::optional<Descriptor> try_own() const;
  // Says that the folder is taken, and by which process.
  Error taken() const;
  // Held by whoever writes the history, and by its workers until they are dead. Nothing if it is taken.
  std::optional<Descriptor> try_turn() const;
  Descriptor wait_for_turn() const;

 private:
  std::filesystem::path path_;
};

}  // namespace daysync
