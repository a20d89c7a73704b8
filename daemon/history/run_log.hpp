#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/system/posix.hpp"

namespace daysync {

// The log file of one run, which its workers and the engine append to. A log that cannot be written fails
// no run.
class RunLog {
 public:
  enum class Opening : std::uint8_t { fresh, append };

  RunLog() = default;  // writes nowhere
  RunLog(const std::filesystem::path& file, const Zone& zone, Opening opening);
  void write(std::string_view entry) const;

 private:
  Descriptor file_;
  Zone zone_;
};

struct LogTail {
  std::string text;
  bool truncated = false;
  std::int64_t end = 0;  // where in the file the text stops
  bool more = false;     // a full measure was read, and the file goes on
};

// The last few megabytes, or as many from `offset` on; nothing if the file is gone.
std::optional<LogTail> read_log_tail(const std::filesystem::path& file,
                                     std::optional<std::int64_t> offset = {});

}  // namespace daysync
