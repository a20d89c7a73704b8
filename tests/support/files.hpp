#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace daysync::testing {

// A new, empty folder, removed with all that it holds.
class TempDirectory {
 public:
  TempDirectory();
  ~TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  // Creates or replaces the file `name`, with its folders, and returns its full path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

// The full path of one of the project's own files, such as "etc/example/day1.sql".
std::filesystem::path checkout_path(const std::filesystem::path& relative);

}  // namespace daysync::testing
