#pragma once

#include <cstddef>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/sql/dialect.hpp"
#include "core/time/bizdate.hpp"

namespace daysync {

constexpr Dialect mysql_sql{.name_quote = '`',
                            .backtick_names = true,
                            .double_quoted_text = true,
                            .backslash_escapes = true,
                            .hash_comments = true};
constexpr Dialect postgres_sql{
    .escape_strings = true, .dollar_quotes = true, .nested_comments = true, .folds_to_lowercase = true};
constexpr Dialect sqlite_sql{.backtick_names = true, .bracket_names = true};

inline BizDate date_of(std::string_view text) {
  return BizDate::parse(text).value_or(BizDate());
}

// The message of the Error that `action` throws, and its hint after " | ".
template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what() + (error.hint().empty() ? "" : " | " + error.hint());
  }
  return "nothing was refused";
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

// The same choices on every machine.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(std::size_t bound) { return static_cast<int>(engine_() % bound); }
  std::string pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[below(choices.size())]);
  }

 private:
  std::mt19937 engine_;
};

}  // namespace daysync
