#include "connectors/sqlite/outer_joins.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

// The tokens after ON or USING, up to the next join or clause.
SqlTokens join_condition(SqlTokens rest) {
  std::size_t end = 0;
  while (end < rest.size() &&
         !rest[end].is_any({")", ",", ";", "join", "where", "group", "having", "window", "order", "limit",
                            "union", "except", "intersect", "returning"})) {
    end += rest[end].width;
  }
  return rest.first(end);
}

// The names on either side of an = that are bare, or belong to `table`.
std::vector<std::string> equated_columns(SqlTokens condition, const std::string& table) {
  std::vector<std::string> columns;
  for (std::size_t i = 0; i < condition.size(); ++i) {
    if (!condition[i].is_name() || token_at_is(condition, i + 1, {".", "("})) continue;
    const bool qualified = i >= 2 && condition[i - 1].is(".");
    if (qualified && !equal_ignoring_case(condition[i - 2].name(dialect), table)) continue;
    const std::size_t start = qualified ? i - 2 : i;
    if (start >= 2 && condition[start - 2].is_any({"<", ">", "!"})) continue;  // >= is two tokens
    if (token_at_is(condition, i + 1, {"=", "==", "is"}) ||
        (start > 0 && condition[start - 1].is_any({"=", "==", "is"}))) {
      columns.push_back(condition[i].name(dialect));
    }
  }
  return columns;
}

// `rest` follows the word JOIN.
OuterJoin read_outer_join(SqlTokens rest) {
  std::size_t at = token_at_is(rest, 1, {"."}) && rest.front().is_name() ? 3 : rest.front().width;
  OuterJoin join{.operand = rest.first(std::min(at, rest.size()))};
  if (token_at_is(rest, at, {"as"})) ++at;
  if (at < rest.size() && rest[at].is_name() && !rest[at].is_any({"on", "using"}))
    join.alias = rest[at++].name(dialect);
  if (!token_at_is(rest, at, {"on", "using"})) return join;
  const SqlTokens condition = join_condition(rest.subspan(at + 1));
  if (rest[at].is("on")) {
    join.columns = equated_columns(condition, join.name());
  } else if (!condition.empty()) {
    for (const SqlToken& token : condition.first(condition.front().width)) {
      if (token.is_name()) join.columns.push_back(token.name(dialect));
    }
  }
  return join;
}

}  // namespace

std::vector<OuterJoin> find_outer_joins(SqlTokens statement) {
  std::vector<OuterJoin> joins;
  for (std::size_t i = 0; i < statement.size(); ++i) {
    if (!statement[i].is_any({"full", "right"})) continue;
    const std::size_t join = token_at_is(statement, i + 1, {"outer"}) ? i + 2 : i + 1;
    if (token_at_is(statement, join, {"join"}) && join + 1 < statement.size()) {
      joins.push_back(read_outer_join(statement.subspan(join + 1)));
    }
  }
  return joins;
}

}  // namespace daysync::sqlite
