#include "core/config/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "core/config/limits.hpp"
#include "core/config/problems.hpp"

namespace daysync {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

[[noreturn]] void refuse_unreadable() {
  refuse_setting("cannot read the file: " + std::generic_category().message(errno),
                 "check the path, and that the user who runs daysync may read it");
}

std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.front() == '\xFE' ? 0 : 1;
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[i + high]) << 8 |
                                   static_cast<unsigned char>(bytes[i + 1 - high]));
  }
  if (bytes.size() % 2 != 0) refuse_setting("the file is UTF-16 that is cut short", "save it as UTF-8");
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    refuse_setting("the file is not valid UTF-16", "save it as UTF-8");
  }
}

}  // namespace

std::string read_small_file(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse_unreadable();
  std::string bytes;
  std::array<char, 8192> block{};
  while (const auto count = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), count);
    if (bytes.size() > config_limits::file_bytes) {
      refuse_setting(
          fmt::format("the file is larger than {} MiB", config_limits::file_bytes / config_limits::mebibyte),
          "check the path, or split the file");
    }
  }
  if (std::ferror(file.get()) != 0) refuse_unreadable();
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path) {
  auto bytes = read_small_file(path);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) bytes = from_utf16(bytes);
  std::string_view rest = bytes;
  while (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  std::string text;
  text.reserve(rest.size());
  char previous = 0;
  for (const char c : rest) {
    if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
    previous = c;
  }
  return text;
}

std::optional<std::size_t> find_non_text(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const auto offset = static_cast<std::size_t>(next - text.data());
    const auto code = utf::utf_traits<char>::decode(next, end);
    if (code == 0 || code == utf::illegal || code == utf::incomplete) return offset;
  }
  return std::nullopt;
}

int line_at(std::string_view text, std::size_t offset) {
  return static_cast<int>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

}  // namespace daysync
