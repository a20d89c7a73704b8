#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/slice.hpp"
#include "core/sql/dialect.hpp"

namespace daysync {

// [with ...] insert overwrite [table] T [partition (name=value, ...)] [(columns)] select ...
struct InsertOverwrite {
  Slice slice;
  std::vector<std::string> columns;
  std::string select;         // with any leading WITH; safe to put in brackets
  bool reads_target = false;  // the select names the table that it overwrites
};

struct Statement {
  std::string text;  // without its semicolon
  int line = 1;      // within the script
  std::optional<InsertOverwrite> overwrite;
};

// Splits a script whose parameters are expanded. A BEGIN that opens it and a COMMIT that ends it are dropped,
// since it runs in one transaction anyway. Throws Error for an open quote or comment, a malformed `insert
// overwrite`, and any other statement that would end that transaction.
std::vector<Statement> parse_script(std::string_view script, const Dialect& dialect);

// A user's condition, expression or query, made safe to put in brackets: no final semicolon or trailing
// comment. Throws Error if it has a second statement, or brackets or quotes that do not close.
std::string as_fragment(std::string_view sql, const Dialect& dialect);

}  // namespace daysync
