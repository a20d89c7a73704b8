#include "daemon/worker/password_mask.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "core/error.hpp"

namespace daysync {
namespace {

std::string if_readable(const std::function<std::string()>& read) {
  try {
    return read();
  } catch (const Error&) {
    return "";  // what this process cannot read, it cannot leak
  }
}

// A short password turns up inside other words by chance, and a mask there would give it away.
bool is_chance_match(std::string_view text, std::size_t begin, std::size_t size) {
  constexpr std::size_t distinctive_size = 8;
  const auto is_word_byte = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  if (size >= distinctive_size) return false;
  const bool follows_option = text.substr(0, begin).ends_with("-p");  // as mysql takes it
  return is_word_byte(begin + size) || (begin > 0 && is_word_byte(begin - 1) && !follows_option);
}

std::string without_password(std::string_view text, std::string_view password) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = text.find(password); at != std::string_view::npos;
       at = text.find(password, std::max(at + 1, copied))) {
    if (is_chance_match(text, at, password.size())) continue;
    result.append(text.substr(copied, at - copied)).append("***");
    copied = at + password.size();
  }
  return result.append(text.substr(copied));
}

}  // namespace

PasswordMask::PasswordMask(const Config& config) {
  for (const auto& [name, connection] : config.connections) {
    passwords_.push_back(
        if_readable([&kept = connection] { return kept.endpoint_with_password().password.value_or(""); }));
  }
  for (const AlertChannel& channel : config.alerts) {
    passwords_.push_back(if_readable([&] { return channel.read_url(); }));
    passwords_.push_back(if_readable([&] { return channel.read_secret(); }));
  }
  if (config.web) passwords_.push_back(if_readable([&] { return config.web->token(); }));
  std::erase(passwords_, "");
  std::ranges::sort(passwords_, std::greater{}, [](const std::string& text) { return text.size(); });
}

std::string PasswordMask::apply(std::string_view text) const {
  std::string result(text);
  for (const std::string& password : passwords_) result = without_password(result, password);
  return result;
}

}  // namespace daysync
