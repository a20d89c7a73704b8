#include "daemon/history/run_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace daysync {

RunLog::RunLog(const std::filesystem::path& file, const Zone& zone, Opening opening)
    : file_(::open(file.c_str(),
                   O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (opening == Opening::fresh ? O_TRUNC : 0),
                   0640)),
      zone_(zone) {}

void RunLog::write(std::string_view entry) const {
  if (file_) write_all(file_.get(), fmt::format("{} {}\n", zone_.wall_clock(wall_time()), entry));
}

std::optional<LogTail> read_log_tail(const std::filesystem::path& file, std::optional<std::int64_t> offset) {
  constexpr std::int64_t limit = 4 << 20;
  if (!std::filesystem::exists(file)) return std::nullopt;
  const Descriptor log = open_file(file, O_RDONLY);
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file));
  const std::int64_t begin = std::clamp<std::int64_t>(offset.value_or(size - limit), 0, size);
  const std::int64_t wanted = std::min(size - begin, limit);
  if (::lseek(log.get(), begin, SEEK_SET) < 0) throw_errno("read a run's log");
  LogTail tail{.truncated = !offset && begin > 0, .more = begin + wanted < size};
  while (std::ssize(tail.text) < wanted && read_available(log.get(), tail.text)) {
  }
  // Whole lines, so that no character is cut in two.
  if (const auto last = tail.text.rfind('\n'); last != std::string::npos) tail.text.resize(last + 1);
  tail.end = begin + std::ssize(tail.text);
  if (tail.truncated) tail.text.erase(0, tail.text.find('\n') + 1);
  return tail;
}

}  // namespace daysync
