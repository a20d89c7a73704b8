#pragma once

#include <filesystem>

namespace daysync::testing {

// A tmpfs on a folder, which can be made to run out of space. Only where this process may mount one.
class SmallDisk {
 public:
  // Gives the process mounts of its own, which go with it. Call it before starting any thread or server.
  static void allow_if_permitted();
  static bool allowed();

  // It belongs to the owner of the folder's parent.
  explicit SmallDisk(std::filesystem::path folder);
  ~SmallDisk();
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;

  void fill() const;
  void make_room() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace daysync::testing
