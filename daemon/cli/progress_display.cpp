#include "daemon/cli/progress_display.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "daemon/system/posix.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr std::chrono::seconds row_count_interval(10);
constexpr const char* erase_line = "\r\x1b[K";

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay()
    : terminal_(::isatty(STDERR_FILENO) == 1),
      next_row_count_(std::chrono::steady_clock::now() + row_count_interval) {}

ProgressDisplay::~ProgressDisplay() {
  if (terminal_ && shown_) write_all(STDERR_FILENO, erase_line);
}

void ProgressDisplay::show(const Json& event) {
  shown_ = true;
  const std::string state = event.at("state");
  const bool has_rows = !event.at("rows").is_null();
  std::string line = fmt::format("{} {} {}", event.at("node").get<std::string>(),
                                 event.at("bizdate").get<std::string>(), state);
  if (state == "running" && has_rows) line += fmt::format(", {} rows", event.at("rows").dump());
  if (state == "failed") line += ": " + event.at("reason").get<std::string>();
  line = printable_line(line);

  if (terminal_) {
    running_[event.at("run")] = line;
    if (state != "running") running_.erase(event.at("run").get<std::int64_t>());
    if (state == "failed") write_all(STDERR_FILENO, erase_line + line + "\n");
    redraw(event);
    return;
  }
  if (state == "running" && has_rows) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_row_count_) return;
    next_row_count_ = now + row_count_interval;
  }
  write_all(STDERR_FILENO, line + "\n");
}

void ProgressDisplay::redraw(const Json& event) const {
  std::string line = fmt::format("[{}/{}]", event.at("ended").dump(), event.at("total").dump());
  for (const auto& [run, text] : running_) line += "  " + text;
  write_all(STDERR_FILENO, fmt::format("{}{}", erase_line, clipped(line, terminal_columns() - 1)));
}

}  // namespace daysync
