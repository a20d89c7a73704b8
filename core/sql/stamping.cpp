#include "core/sql/stamping.hpp"

#include <algorithm>
#include <vector>

#include "core/error.hpp"
#include "core/sql/lexer.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// Whether the tokens begin with an expression that is the time, to the second or finer, and nothing more.
bool begins_with_the_time(SqlTokens tokens) {
  if (tokens.empty()) return false;
  const SqlTokens call = token_at_is(tokens, 1, {"("}) ? tokens.subspan(1, tokens[1].width) : SqlTokens();
  const std::size_t end = 1 + call.size();
  if (end < tokens.size() && !tokens[end].is_any({";", ",", "where", "end"})) return false;
  const auto mentions = [&](std::string_view text) {
    return std::ranges::any_of(call, [&](const SqlToken& token) { return token.text.contains(text); });
  };
  if (tokens[0].is("datetime")) return mentions("'now'") && !mentions("start of");
  if (tokens[0].is("strftime"))
    return mentions("'now'") && mentions("%Y") && (mentions("%S") || mentions("%f"));
  return tokens[0].is_any({"now", "current_timestamp", "localtimestamp", "sysdate", "utc_timestamp",
                           "clock_timestamp", "statement_timestamp", "transaction_timestamp"});
}

// The position of the column in an assignment that begins at `at`, or 0.
std::size_t assigned_column(SqlTokens tokens, std::size_t at, const Dialect& dialect,
                            std::string_view table) {
  if (!table.empty()) {
    const bool updates_table = tokens[at].is("update") && token_at_is(tokens, at + 2, {"set"}) &&
                               tokens[at + 1].is_name() &&
                               equal_ignoring_case(tokens[at + 1].name(dialect), table);
    return updates_table ? at + 3 : 0;
  }
  const bool begins_statement = at > 0 && tokens[at - 1].is_any({"set", "begin", ";", ","});
  return begins_statement && tokens[at].is("new") && token_at_is(tokens, at + 1, {"."}) ? at + 2 : 0;
}

// Whether what follows is just `WHERE a = NEW.a`, or several such, which the updated row always meets.
bool picks_the_updated_row(SqlTokens tokens) {
  auto at = static_cast<std::size_t>(
      std::ranges::find_if(tokens, [](const auto& token) { return token.is("where"); }) - tokens.begin());
  for (; token_at_is(tokens, at, {"where", "and"}); at += 6) {
    if (at + 6 >= tokens.size() || !tokens[at + 2].is("=") || !tokens[at + 3].is_any({"new", "old"}) ||
        !equal_ignoring_case(tokens[at + 1].text, tokens[at + 5].text)) {
      return false;
    }
  }
  return token_at_is(tokens, at, {";"});
}

// A later statement may take the time back.
bool is_assigned_in(SqlTokens tokens, std::string_view column, const Dialect& dialect) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].is_name() && equal_ignoring_case(tokens[at].name(dialect), column) &&
        token_at_is(tokens, at + 1, {"=", ":="}))
      return true;
  }
  return false;
}

}  // namespace

std::string column_stamped_by(std::string_view code, const Dialect& dialect, std::string_view table) {
  std::vector<SqlToken> all;
  try {
    all = tokenize_sql(code, dialect);
  } catch (const Error&) {
    return {};
  }
  const SqlTokens tokens = all;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const bool in_heading = tokens[at].is("if") && at > 0 && tokens[at - 1].is("trigger");
    if (!in_heading && tokens[at].is_any({"if", "case", "when", "of", "while", "loop", "leave", "return"}))
      return {};
    const std::size_t column = assigned_column(tokens, at, dialect, table);
    if (column == 0 || column + 2 >= tokens.size() || !tokens[column].is_name()) continue;
    const std::size_t sign = column + 1;
    if (tokens[sign].is_any({"=", ":="}) && begins_with_the_time(tokens.subspan(sign + 1)) &&
        (table.empty() || picks_the_updated_row(tokens.subspan(sign)))) {
      const std::string name = tokens[column].name(dialect);
      return is_assigned_in(tokens.subspan(sign), name, dialect) ? "" : name;
    }
  }
  return {};
}

}  // namespace daysync
