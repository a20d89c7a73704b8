#include "core/sql/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

bool is_sql_digit(char c) {
  return c >= '0' && c <= '9';
}

bool opens_sql_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool is_sql_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

class SqlLexer {
 public:
  SqlLexer(std::string_view sql, const Dialect& dialect) : rest_(sql), dialect_(dialect) {}

  std::vector<SqlToken> tokenize() && {
    if (const auto nul = rest_.find('\0'); nul != std::string_view::npos) {
      consume(nul);
      refuse_sql(line_, "it has a NUL byte", "save the file as UTF-8");
    }
    while (!rest_.empty()) read_next();
    if (!open_brackets_.empty()) {
      const SqlToken& bracket = tokens_[open_brackets_.back()];
      refuse_sql(bracket.line, fmt::format("\"{}\" is never closed", bracket.text));
    }
    return std::move(tokens_);
  }

 private:
  using Kind = SqlToken::Kind;

  char peek(std::size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  template <typename Predicate>
  std::size_t end_of_run(std::size_t index, Predicate belongs) const {
    while (index < rest_.size() && belongs(rest_[index])) ++index;
    return index;
  }

  void consume(std::size_t length) {
    line_ += static_cast<int>(std::ranges::count(rest_.substr(0, length), '\n'));
    rest_.remove_prefix(length);
  }

  void emit(Kind kind, std::size_t length) {
    tokens_.push_back({kind, line_, rest_.substr(0, length)});
    consume(length);
  }

  void read_next() {
    const char c = rest_.front();
    if (is_sql_blank(c)) {
      consume(1);
    } else if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
               rest_.starts_with(byte_order_mark)) {
      consume(byte_order_mark.size());  // files that were joined have one each
    } else if (at_line_comment()) {
      consume(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      read_block_comment();
    } else if (c == '\'' || (c == '"' && dialect_.double_quoted_text)) {
      read_string(0, dialect_.backslash_escapes);
    } else if (dialect_.escape_strings && (c == 'e' || c == 'E') && peek(1) == '\'') {
      read_string(1, true);
    } else if (c == '"' || c == dialect_.name_quote || (c == '`' && dialect_.backtick_names)) {
      emit(Kind::quoted_name, end_of_quoted(0, false));
    } else if (c == '[' && dialect_.bracket_names) {
      emit(Kind::quoted_name, end_of("]", 1, "the name that opens with ["));
    } else if (const auto tag = dollar_tag(); !tag.empty()) {
      emit(Kind::coded_text, end_of(tag, tag.size(), fmt::format("the string that opens with {}", tag)));
    } else if (is_sql_digit(c)) {
      emit(Kind::number, end_of_number());
    } else if (opens_sql_word(c)) {
      read_word();
    } else {
      read_symbol();
    }
  }

  bool at_line_comment() const {
    if (!dialect_.hash_comments) return rest_.starts_with("--");
    return peek(0) == '#' || (rest_.starts_with("--") && static_cast<unsigned char>(peek(2)) <= ' ');
  }

  void read_block_comment() {
    std::size_t end = 2;
    for (std::size_t depth = 1; depth > 0;) {
      if (end >= rest_.size()) refuse_sql(line_, "the comment that opens with /* is never closed");
      const auto pair = rest_.substr(end, 2);
      const bool opens = dialect_.nested_comments && pair == "/*";
      const bool closes = pair == "*/";
      if (opens) ++depth;
      if (closes) --depth;
      end += opens || closes ? 2 : 1;
    }
    if (dialect_.hash_comments && (rest_.starts_with("/*!") || rest_.starts_with("/*M!"))) {
      emit(Kind::hidden_code, end);
    } else {
      consume(end);
    }
  }

  void read_string(std::size_t prefix, bool escapes) {
    const std::size_t end = end_of_quoted(prefix, escapes);
    const bool coded = prefix > 0 || (escapes && rest_.substr(0, end).contains('\\'));
    emit(coded ? Kind::coded_text : Kind::text, end);
  }

  std::size_t end_of_quoted(std::size_t start, bool escapes) const {
    const char mark = rest_[start];
    for (std::size_t index = start + 1; index < rest_.size(); ++index) {
      if (rest_[index] == mark && peek(index + 1) != mark) return index + 1;
      if (rest_[index] == mark || (escapes && rest_[index] == '\\')) ++index;
    }
    refuse_sql(line_, fmt::format("the quote that opens with {} is never closed", mark));
  }

  std::size_t end_of(std::string_view closer, std::size_t from, std::string_view what) const {
    const auto found = rest_.find(closer, from);
    if (found == std::string_view::npos) refuse_sql(line_, fmt::format("{} is never closed", what));
    return found + closer.size();
  }

  std::string_view dollar_tag() const {
    if (!dialect_.dollar_quotes || peek(0) != '$' || is_sql_digit(peek(1))) return {};
    const std::size_t end = end_of_run(1, [](char c) { return opens_sql_word(c) || is_sql_digit(c); });
    return peek(end) == '$' ? rest_.substr(0, end + 1) : std::string_view();
  }

  std::size_t end_of_number() const {
    std::size_t end = end_of_run(0, is_sql_digit);
    if (peek(end) == '.') end = end_of_run(end + 1, is_sql_digit);
    const bool exponent = (peek(end) == 'e' || peek(end) == 'E') && is_sql_digit(peek(end + 1));
    return exponent ? end_of_run(end + 1, is_sql_digit) : end;
  }

  void read_word() {
    const bool after_dot = !tokens_.empty() && tokens_.back().is(".");
    emit(after_dot ? Kind::member : Kind::word,
         end_of_run(0, [](char c) { return opens_sql_word(c) || is_sql_digit(c) || c == '$'; }));
  }

  void read_symbol() {
    const auto pair = rest_.substr(0, 2);
    emit(Kind::symbol, pair == "||" || pair == "&&" || pair == "==" || pair == ":=" ? 2 : 1);
    const SqlToken& symbol = tokens_.back();
    if (symbol.is_any({"(", "["})) open_brackets_.push_back(tokens_.size() - 1);
    if (!symbol.is_any({")", "]"})) return;
    if (open_brackets_.empty() || tokens_[open_brackets_.back()].is("(") != symbol.is(")")) {
      refuse_sql(symbol.line, fmt::format("\"{}\" closes nothing", symbol.text));
    }
    tokens_[open_brackets_.back()].width = tokens_.size() - open_brackets_.back();
    open_brackets_.pop_back();
  }

  std::string_view rest_;
  Dialect dialect_;
  int line_ = 1;
  std::vector<SqlToken> tokens_;
  std::vector<std::size_t> open_brackets_;
};

}  // namespace

bool SqlToken::is(std::string_view spelling) const {
  return (kind == Kind::word || kind == Kind::symbol) && text.size() == spelling.size() &&
         equal_ignoring_case(text, spelling);
}

bool SqlToken::is_any(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [this](std::string_view spelling) { return is(spelling); });
}

std::string SqlToken::unquoted() const {
  std::string result;
  for (std::size_t index = 1; index + 1 < text.size(); ++index) {
    result += text[index];
    if (text[index] == text.back()) ++index;
  }
  return result;
}

std::string SqlToken::name(const Dialect& dialect) const {
  if (kind == Kind::quoted_name) return unquoted();
  return dialect.folds_to_lowercase ? lowercase(text) : std::string(text);
}

std::vector<SqlToken> tokenize_sql(std::string_view sql, const Dialect& dialect) {
  return SqlLexer(sql, dialect).tokenize();
}

std::string_view text_of(SqlTokens tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().text.data(), tokens.back().text.data() + tokens.back().text.size()};
}

std::optional<std::string> quoted_constant(SqlTokens tokens) {
  if (tokens.size() != 1) return std::nullopt;
  const SqlToken& token = tokens.front();
  const bool quoted = token.kind == SqlToken::Kind::text ||
                      (token.kind == SqlToken::Kind::quoted_name && token.text.front() == '"');
  return quoted ? std::optional(token.unquoted()) : std::nullopt;
}

bool token_at_is(SqlTokens tokens, std::size_t index, std::initializer_list<std::string_view> spellings) {
  return index < tokens.size() && tokens[index].is_any(spellings);
}

void refuse_sql(int line, std::string_view cause, std::string hint) {
  throw Error(ErrorCode::config, fmt::format("line {} of the SQL: {}", line, cause), std::move(hint));
}

}  // namespace daysync
