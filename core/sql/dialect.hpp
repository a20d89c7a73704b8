#pragma once

#include <string>
#include <string_view>

#include "core/data/slice.hpp"

namespace daysync {

// How an engine spells SQL, as far as core must read or write it.
struct Dialect {
  char name_quote = '"';
  bool backtick_names = false;      // `name`, as well as `name_quote`
  bool bracket_names = false;       // [name]
  bool double_quoted_text = false;  // "text" is a string
  bool backslash_escapes = false;   // in every string
  bool escape_strings = false;      // E'...'
  bool dollar_quotes = false;       // $tag$...$tag$
  bool nested_comments = false;
  // "# text" is a comment. The rest of that family's spelling comes with it: `--` needs a blank after it,
  // what
  // /*! */ holds is run, and &&, || and XOR are logical operators.
  bool hash_comments = false;
  bool folds_to_lowercase = false;  // an unquoted name means its lower case

  std::string quote(std::string_view name) const;
  std::string quote(const TableName& table) const;
  // A string literal. `text` has no NUL.
  std::string literal(std::string_view text) const;
};

}  // namespace daysync
