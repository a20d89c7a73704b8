#include "daemon/system/terminal_text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace daysync {
namespace {

struct Glyph {
  std::size_t bytes = 1;
  int columns = -1;  // negative if it must not reach a terminal
};

// Texts are UTF-8 whatever the user's locale says.
locale_t utf8_locale() {
  static const auto utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return utf8;
}

Glyph first_glyph(std::string_view text) {
  if (text.front() >= ' ' && text.front() <= '~') return {.columns = 1};
  const auto previous = ::uselocale(utf8_locale());
  wchar_t character = 0;
  std::mbstate_t state{};
  const std::size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
  const bool reorders_text =
      (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
  Glyph glyph;
  if (bytes != 0 && bytes <= text.size()) {
    glyph = {.bytes = bytes, .columns = reorders_text ? -1 : ::wcwidth(character)};
  }
  ::uselocale(previous);
  return glyph;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Glyph glyph = first_glyph(text);
    if (glyph.columns >= 0 || text.front() == '\n' || text.front() == '\t') {
      result += text.substr(0, glyph.bytes);
    } else if (!text.starts_with("\r\n")) {
      result += "\uFFFD";
    }
    text.remove_prefix(glyph.bytes);
  }
  return result;
}

std::string printable_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

std::size_t display_width(std::string_view line) {
  std::size_t width = 0;
  while (!line.empty()) {
    const Glyph glyph = first_glyph(line);
    width += std::max(glyph.columns, 0);
    line.remove_prefix(glyph.bytes);
  }
  return width;
}

std::string_view clipped(std::string_view line, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t width = 0; end < line.size();) {
    const Glyph glyph = first_glyph(line.substr(end));
    width += std::max(glyph.columns, 0);
    if (width > columns) break;
    end += glyph.bytes;
  }
  return line.substr(0, end);
}

bool matches_pattern(const std::string& pattern, const std::string& text) {
  const auto previous = ::uselocale(utf8_locale());
  const bool matches = ::fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
  ::uselocale(previous);
  return matches;
}

}  // namespace daysync
