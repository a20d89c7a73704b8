#include "core/sql/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/sql/insert_overwrite.hpp"
#include "core/sql/lexer.hpp"

namespace daysync {
namespace {

bool creates_trigger(SqlTokens statement) {
  return token_at_is(statement, token_at_is(statement, 1, {"temp", "temporary"}) ? 2 : 1, {"trigger"});
}

// Whether the token at `index` opens the statements of a trigger or a function.
bool opens_body(SqlTokens statement, std::size_t index) {
  if (!statement.front().is("create") || !statement[index].is("begin")) return false;
  if (token_at_is(statement, index + 1, {"atomic"})) return !token_at_is(statement, index + 2, {"end"});
  return creates_trigger(statement) &&
         token_at_is(statement, index + 1,
                     {"select", "insert", "update", "delete", "replace", "with", "values"});
}

// How many of `tokens` make the first statement, without its semicolon.
std::size_t statement_length(SqlTokens tokens) {
  const SqlToken* body = nullptr;
  std::size_t index = 0;
  for (; index < tokens.size(); index += tokens[index].width) {
    if (body == nullptr) {
      if (tokens[index].is(";")) break;
      if (opens_body(tokens, index)) body = &tokens[index];
    } else if (tokens[index].is("end") && tokens[index - 1].is(";")) {
      body = nullptr;  // the END of a CASE never follows a semicolon
    }
  }
  if (body != nullptr) {
    refuse_sql(body->line, "BEGIN has no END", "end the last statement before END with a semicolon");
  }
  return index;
}

std::vector<SqlTokens> split_statements(SqlTokens tokens) {
  std::vector<SqlTokens> statements;
  while (!tokens.empty()) {
    const std::size_t length = statement_length(tokens);
    if (length > 0) statements.push_back(tokens.first(length));
    tokens = tokens.subspan(std::max<std::size_t>(length, 1));
  }
  return statements;
}

bool opens_transaction(SqlTokens statement) {
  return statement.front().is("begin") ||
         (statement.front().is("start") && token_at_is(statement, 1, {"transaction"}));
}

bool controls_transaction(SqlTokens statement) {
  const SqlToken& verb = statement.front();
  if (verb.is("rollback")) return !token_at_is(statement, 1, {"to"}) && !token_at_is(statement, 2, {"to"});
  if (verb.is("prepare")) {
    return token_at_is(statement, 1, {"transaction"}) && !token_at_is(statement, 2, {"as", "("});
  }
  return opens_transaction(statement) || verb.is_any({"commit", "end", "abort"});
}

// It asks for nothing, such as an isolation level, that would be lost if it were dropped.
bool has_no_options(SqlTokens statement) {
  return std::ranges::all_of(statement.subspan(1), [](const SqlToken& token) {
    return token.is_any({"transaction", "work", "deferred", "immediate", "exclusive"});
  });
}

}  // namespace

std::vector<Statement> parse_script(std::string_view script, const Dialect& dialect) {
  const std::vector<SqlToken> tokens = tokenize_sql(script, dialect);
  const std::vector<SqlTokens> parts = split_statements(tokens);
  std::vector<Statement> statements;
  for (const SqlTokens& part : parts) {
    const int line = part.front().line;
    if (!controls_transaction(part)) {
      statements.push_back({std::string(text_of(part)), line, parse_insert_overwrite(part, dialect)});
      continue;
    }
    const bool frames_script = (&part == &parts.front() && opens_transaction(part)) ||
                               (&part == &parts.back() && part.front().is_any({"commit", "end"}));
    if (!frames_script || !has_no_options(part)) {
      refuse_sql(
          line,
          fmt::format("\"{}\" cannot be used, since the whole script runs in one transaction", text_of(part)),
          "remove it, use SAVEPOINT and ROLLBACK TO, or split the script into two nodes");
    }
  }
  return statements;
}

std::string as_fragment(std::string_view sql, const Dialect& dialect) {
  std::vector<SqlToken> tokens = tokenize_sql(sql, dialect);
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  for (const SqlToken& token : tokens) {
    if (token.is(";")) {
      refuse_sql(token.line, "a semicolon begins a second statement, and only one is allowed here");
    }
  }
  return std::string(text_of(tokens));
}

}  // namespace daysync
