#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace daysync {

// A file with no name, so that even a killed process leaves nothing behind. It is made on the first append().
// A full disk is ErrorCode::unavailable.
class ScratchFile {
 public:
  explicit ScratchFile(std::filesystem::path directory) : directory_(std::move(directory)) {}

  // Removes the name that a file had for a moment, if its process was killed just then. Safe at any time.
  static void sweep(const std::filesystem::path& directory);

  void append(std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> into) const;
  std::uint64_t size() const { return size_; }
  const std::filesystem::path& directory() const { return directory_; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void open();
  [[noreturn]] void fail(std::string_view action, int error) const;

  std::filesystem::path directory_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t size_ = 0;
};

}  // namespace daysync
