#include "core/data/utf8.hpp"

#include <boost/nowide/utf/utf.hpp>

namespace daysync {

std::size_t utf8_character_size(std::string_view text) {
  namespace utf = boost::nowide::utf;
  const char* next = text.data();
  const utf::code_point character = utf::utf_traits<char>::decode(next, text.data() + text.size());
  return character == utf::illegal || character == utf::incomplete ? 0 : next - text.data();
}

std::optional<std::size_t> utf8_length(std::string_view text) {
  std::size_t length = 0;
  for (; !text.empty(); ++length) {
    const std::size_t size = utf8_character_size(text);
    if (size == 0) return std::nullopt;
    text.remove_prefix(size);
  }
  return length;
}

}  // namespace daysync
