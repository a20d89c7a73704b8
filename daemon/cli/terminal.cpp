#include "daemon/cli/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

std::string_view environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::of(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || environment_text("TERM") == "dumb") return {};
  return {.interactive = true,
          .colour = environment_text("NO_COLOR").empty(),
          .columns = size.ws_col > 0 ? size.ws_col : 80U,
          .lines = size.ws_row > 0 ? size.ws_row : 24U};
}

std::string Terminal::painted(std::string_view text, std::string_view state) const {
  static const std::map<std::string_view, std::string_view> codes{{"succeeded", "32"}, {"failed", "1;31"},
                                                                  {"cancelled", "31"}, {"running", "36"},
                                                                  {"waiting", "33"},   {"held", "33"}};
  if (!colour) return std::string(text);
  const auto found = codes.find(state);
  return fmt::format("\x1b[{}m{}\x1b[m", found == codes.end() ? "2" : found->second, text);
}

std::string shortened(std::string_view line, std::size_t columns) {
  constexpr std::string_view gap = "...";
  const std::size_t width = display_width(line);
  if (width <= columns || columns <= gap.size()) return std::string(clipped(line, columns));
  const std::size_t kept = columns - gap.size();
  // A wide character may straddle either cut.
  std::string_view tail = line.substr(clipped(line, width - (kept / 2)).size());
  if (display_width(tail) > kept / 2) tail.remove_prefix(clipped(tail, 2).size());
  return fmt::format("{}{}{}", clipped(line, kept - display_width(tail)), gap, tail);
}

std::string padded(std::string_view line, std::size_t columns) {
  const std::string text = shortened(line, columns);
  return text + std::string(columns - display_width(text), ' ');
}

}  // namespace daysync
