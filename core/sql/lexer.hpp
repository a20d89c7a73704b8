#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/dialect.hpp"

namespace daysync {

struct SqlToken {
  enum class Kind : std::uint8_t {
    word,         // a keyword or a name
    member,       // a word after a dot, which is never a keyword
    quoted_name,  // "a", `a` or [a]
    text,         // a string that has no escapes but the doubled quote
    coded_text,   // any other string
    number,
    symbol,
    hidden_code,  // /*! ... */
  };

  Kind kind = Kind::symbol;
  int line = 1;
  std::string_view text;  // as written; a view of the SQL
  std::size_t width = 1;  // of an opening bracket, how many tokens it spans with its partner

  // Whether it is this keyword, in any case, or this symbol.
  bool is(std::string_view spelling) const;
  bool is_any(std::initializer_list<std::string_view> spellings) const;
  bool is_name() const { return kind == Kind::word || kind == Kind::member || kind == Kind::quoted_name; }
  // What a `quoted_name` or `text` stands for.
  std::string unquoted() const;
  // The name as the engine's catalogue has it.
  std::string name(const Dialect& dialect) const;
};

using SqlTokens = std::span<const SqlToken>;

// Leaves out blanks and comments. Throws Error for a NUL, and for a quote, comment or bracket that does not
// close.
std::vector<SqlToken> tokenize_sql(std::string_view sql, const Dialect& dialect);

// The SQL from the first token to the last, with the comments between them.
std::string_view text_of(SqlTokens tokens);

// The value of a lone `text` token, in a place where no name can stand; so double quotes do on every engine.
std::optional<std::string> quoted_constant(SqlTokens tokens);

// Whether there is a token at `index`, and it is one of these.
bool token_at_is(SqlTokens tokens, std::size_t index, std::initializer_list<std::string_view> spellings);

[[noreturn]] void refuse_sql(int line, std::string_view cause, std::string hint = {});

}  // namespace daysync
