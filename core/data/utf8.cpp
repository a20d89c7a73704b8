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
  constexpr std::size_t word = 8;
  while (!text.empty()) {
    const bool ascii = static_cast<unsigned char>(text.front()) < 0x80;
    const bool run = ascii && text.size() >= word && is_plain_ascii(text.substr(0, word));
    const std::size_t size = run ? word : (ascii ? 1 : utf8_character_size(text));
    if (size == 0) return std::nullopt;
    text.remove_prefix(size);
    length += run ? word : 1;
  }
  return length;
}

}  // namespace daysync
