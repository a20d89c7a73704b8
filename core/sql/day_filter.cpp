#include "core/sql/day_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/error.hpp"
#include "core/sql/lexer.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

bool is_bracketed(SqlTokens tokens) {
  return token_at_is(tokens, 0, {"("}) && tokens.front().width == tokens.size();
}

SqlTokens without_brackets(SqlTokens tokens) {
  while (is_bracketed(tokens)) tokens = tokens.subspan(1, tokens.size() - 2);
  return tokens;
}

struct Sides {
  SqlTokens left;
  SqlTokens right;
};

// Splits at the first of these symbols that is in no bracket.
std::optional<Sides> sides_of(SqlTokens tokens, std::initializer_list<std::string_view> symbols) {
  for (std::size_t index = 0; index < tokens.size(); index += tokens[index].width) {
    if (tokens[index].is_any(symbols)) {
      return Sides{without_brackets(tokens.first(index)), without_brackets(tokens.subspan(index + 1))};
    }
  }
  return std::nullopt;
}

bool is_column(SqlTokens tokens) {
  if (tokens.size() % 2 == 0) return false;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (index % 2 == 0 ? !tokens[index].is_name() : !tokens[index].is(".")) return false;
  }
  return !tokens.front().is_any({"null", "true", "false", "current_date", "current_time", "current_timestamp",
                                 "localtime", "localtimestamp", "utc_date", "utc_timestamp", "sysdate"});
}

// A column, formatted as year, month and day.
struct DayOfColumn {
  SqlTokens column;
  std::string_view separator;
};

std::optional<DayOfColumn> day_of_column(SqlTokens call) {
  if (!token_at_is(call, 0, {"date_format", "to_char", "strftime"}) || !is_bracketed(call.subspan(1))) {
    return std::nullopt;
  }
  const auto arguments = sides_of(call.subspan(2, call.size() - 3), {","});
  if (!arguments) return std::nullopt;
  const bool format_first = call.front().is("strftime");
  const SqlTokens column = format_first ? arguments->right : arguments->left;
  const auto format = quoted_constant(format_first ? arguments->left : arguments->right);
  if (!format || !is_column(column)) return std::nullopt;
  for (const std::string_view separator : {"", "-", "/"}) {
    if (call.front().is("to_char") ? lowercase(*format) == fmt::format("yyyy{0}mm{0}dd", separator)
                                   : *format == fmt::format("%Y{0}%m{0}%d", separator)) {
      return DayOfColumn{column, separator};
    }
  }
  return std::nullopt;
}

// The date, if it is written exactly as the format would write it, in quotes or not.
std::optional<BizDate> date_literal(SqlTokens tokens, std::string_view separator) {
  std::string text = quoted_constant(tokens).value_or(std::string(text_of(tokens)));
  if (text.size() != 8 + (2 * separator.size())) return std::nullopt;
  if (!separator.empty()) {
    if (text[4] != separator.front() || text[7] != separator.front()) return std::nullopt;
    text[4] = text[7] = '-';
  }
  return BizDate::parse(text);
}

// One level of a condition, cut at its logical operators.
struct Operands {
  std::vector<SqlTokens> list;
  bool only_anded = true;
};

// Has no operands if the level is not plainly a condition.
Operands operands_of(SqlTokens level, const Dialect& dialect) {
  Operands operands;
  std::size_t start = 0;
  std::size_t open_cases = 0;
  std::size_t open_betweens = 0;
  bool has_case = false;
  for (std::size_t index = 0; index < level.size(); index += level[index].width) {
    const SqlToken& token = level[index];
    const bool is_and = token.is("and") || (dialect.hash_comments && token.is("&&"));
    const bool is_or = token.is("or") || (dialect.hash_comments && token.is_any({"||", "xor"}));
    if (token.is("case")) {
      ++open_cases;
      has_case = true;
    } else if (open_cases > 0) {
      if (token.is("end")) --open_cases;
    } else if (token.is_any({"select", "where", "union", ",", ";", ":="}) || (has_case && token.is("end"))) {
      // A spare END shows that a column of that name was taken for the end of the CASE.
      return {};
    } else if (token.is("between")) {
      ++open_betweens;
    } else if (open_betweens > 0) {
      if (is_and) --open_betweens;
    } else if (is_and || is_or) {
      operands.list.push_back(level.subspan(start, index - start));
      operands.only_anded = operands.only_anded && is_and;
      start = index + 1;
    }
  }
  if (open_cases > 0 || open_betweens > 0) return {};
  operands.list.push_back(level.subspan(start));
  return operands;
}

class DayFilterSearch {
 public:
  DayFilterSearch(std::string_view condition, const Dialect& dialect)
      : condition_(condition), dialect_(dialect) {}

  // Levels wait in a list, so brackets may nest to any depth.
  std::vector<DayFilter> search(SqlTokens tokens) && {
    pending_.push_back({tokens, true});
    while (!pending_.empty()) {
      const Level level = pending_.back();
      pending_.pop_back();
      const Operands operands = operands_of(level.tokens, dialect_);
      for (const SqlTokens operand : operands.list) examine(operand, level.conjunct && operands.only_anded);
    }
    std::ranges::sort(found_, {}, &DayFilter::begin);
    return std::move(found_);
  }

 private:
  struct Level {
    SqlTokens tokens;
    bool conjunct;
  };

  void examine(SqlTokens operand, bool conjunct) {
    // Unlike NOT, ! binds more tightly than a comparison.
    while (token_at_is(operand, 0, {"not"}) ||
           (token_at_is(operand, 0, {"!"}) && is_bracketed(operand.subspan(1)))) {
      operand = operand.subspan(1);
      conjunct = false;
    }
    if (is_bracketed(operand)) {
      pending_.push_back({without_brackets(operand), conjunct});
    } else if (const auto sides = sides_of(operand, {"=", "=="})) {
      match(operand, sides->left, sides->right, conjunct);
      match(operand, sides->right, sides->left, conjunct);
    }
  }

  void match(SqlTokens comparison, SqlTokens call, SqlTokens literal, bool conjunct) {
    const auto day = day_of_column(call);
    const auto date = day ? date_literal(literal, day->separator) : std::nullopt;
    if (!day || !date) return;
    const std::string_view text = text_of(comparison);
    const auto begin = static_cast<std::size_t>(text.data() - condition_.data());
    found_.push_back({begin, begin + text.size(), column_sql(day->column), day->column.back().name(dialect_),
                      *date, conjunct});
  }

  // Backticks become the engine's own quotes where it has none.
  std::string column_sql(SqlTokens column) const {
    const bool reads_backticks = dialect_.backtick_names || dialect_.name_quote == '`';
    std::string sql;
    for (const SqlToken& token : column) {
      const bool foreign = token.text.front() == '`' && !reads_backticks;
      sql += foreign ? dialect_.quote(token.unquoted()) : std::string(token.text);
    }
    return sql;
  }

  std::string_view condition_;
  Dialect dialect_;
  std::vector<Level> pending_;
  std::vector<DayFilter> found_;
};

}  // namespace

std::vector<DayFilter> find_day_filters(std::string_view condition, const Dialect& dialect) {
  Dialect with_backticks = dialect;
  with_backticks.backtick_names = true;
  std::vector<SqlToken> tokens;
  try {
    tokens = tokenize_sql(condition, with_backticks);
  } catch (const Error&) {
    return {};  // as_fragment() is what reports broken SQL
  }
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  const auto hides_code = [](const SqlToken& token) { return token.kind == SqlToken::Kind::hidden_code; };
  if (std::ranges::any_of(tokens, hides_code)) return {};
  return DayFilterSearch(condition, dialect).search(tokens);
}

}  // namespace daysync
