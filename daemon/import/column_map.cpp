#include "daemon/import/column_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "daemon/import/sql_pieces.hpp"

namespace daysync::datax {
namespace {

struct SelectItem {
  SqlTokens expression;
  std::string name;        // of the result; empty if only the server knows
  bool is_column = false;  // the expression is just the column of that name
};

bool is_column_reference(SqlTokens tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i % 2 == 0 ? !tokens[i].is_name() : !tokens[i].is(".")) return false;
  }
  return tokens.size() % 2 == 1 &&
         !tokens.front().is_any({"null", "true", "false", "current_date", "current_time", "current_timestamp",
                                 "localtime", "localtimestamp", "current_user"});
}

// Whether the last token is an alias with no AS.
bool ends_with_bare_alias(SqlTokens tokens) {
  if (tokens.size() < 2 || !tokens.back().is_name() || tokens.back().kind == SqlToken::Kind::member)
    return false;
  const SqlTokens rest = tokens.first(tokens.size() - 1);
  if (tokens.back().is_any({"isnull", "notnull"}) || rest.front().is_any({"not", "binary", "distinct"}))
    return false;
  const bool call = rest.size() > 2 && rest.front().is_name() && rest[1].width == rest.size() - 1;
  return call || is_column_reference(rest) || constant_of(rest) ||
         (rest.size() == 1 && rest.front().is("null")) ||
         (rest.front().is("case") && rest.back().is("end") && !tokens.back().is("end"));
}

SelectItem select_item(SqlTokens tokens, const Dialect& dialect) {
  const bool with_as = tokens.size() > 2 && tokens[tokens.size() - 2].is("as");
  if (with_as || ends_with_bare_alias(tokens)) {
    const SqlToken& alias = tokens.back();
    return {tokens.first(tokens.size() - (with_as ? 2 : 1)),
            alias.kind == SqlToken::Kind::text ? alias.unquoted() : alias.name(dialect)};
  }
  if (!is_column_reference(tokens)) return {tokens};
  return {tokens, tokens.back().name(dialect), true};
}

// The list of the SELECT that names a query's columns. Empty if it is not found.
SqlTokens select_list_of(SqlTokens query) {
  while (token_at_is(query, 0, {"("})) query = query.subspan(1, query.front().width - 2);
  std::size_t begin = 0;
  while (begin < query.size() && !query[begin].is("select")) begin += query[begin].width;
  if (begin++ == query.size()) return {};
  if (token_at_is(query, begin, {"distinct", "all"})) ++begin;
  std::size_t end = begin;
  while (end < query.size() && !query[end].is_any({"from", "union"})) end += query[end].width;
  return query.subspan(begin, end - begin);
}

class ColumnMapper {
 public:
  ColumnMapper(Extract& extract, const std::vector<std::string>& targets, const JobValue& origin,
               JobContext& job)
      : extract_(extract),
        targets_(targets),
        origin_(origin),
        job_(job),
        query_(!extract.query.empty()),
        sql_(query_ ? extract.query : extract.select_list),
        tokens_(tokenize_sql(sql_, extract.dialect())) {
    for (const SqlTokens item : split_tokens(query_ ? select_list_of(tokens_) : tokens_, ","))
      items_.push_back(select_item(item, extract.dialect()));
  }

  ColumnMap map() {
    const bool unlisted = std::ranges::any_of(items_, [](const SelectItem& item) {
      return item.expression.empty() || item.expression.back().is("*");
    });
    if (unlisted && !query_ && items_.size() > 1)
      throw JobError(origin_.line, "the reader has * or a gap among its columns");
    if (unlisted || targets_.empty()) {
      job_.note(origin_,
                "with *, the job paired columns by position, and the node pairs them by name: if the names "
                "differ, write `columns`");
    }
    if (unlisted) return by_name();
    if (!targets_.empty() && targets_.size() != items_.size()) {
      job_.decide(origin_, fmt::format("the reader has {} columns and the writer {}: write `columns`",
                                       items_.size(), targets_.size()));
      return by_name();
    }
    return query_ && !targets_.empty() && !names_tell_apart() ? renamed_query() : paired();
  }

 private:
  bool names_tell_apart() const {
    std::set<std::string> names{""};
    return std::ranges::all_of(
        items_, [&](const SelectItem& item) { return names.insert(lowercase(item.name)).second; });
  }

  // Of a union, each part may have another.
  std::optional<std::string> constant_at(std::size_t i) const {
    return is_union_ ? std::nullopt : constant_of(items_[i].expression);
  }

  ColumnMap by_name() const {
    ColumnMap map{.implied = targets_.empty()};
    for (const auto& name : targets_) map.columns.push_back({name});
    return map;
  }

  ColumnMap renamed_query() {
    ColumnMap map = by_name();
    map.implied = true;
    std::vector<std::string> quoted;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      map.columns[i].constant = constant_at(i);
      quoted.push_back(extract_.dialect().quote(targets_[i]));
    }
    extract_.query =
        fmt::format("with job_rows ({}) as (\n{}\n) select * from job_rows", fmt::join(quoted, ", "), sql_);
    if (extract_.dialect().hash_comments)
      job_.note(origin_,
                "the query's columns get the writer's names through WITH, which MySQL 5 lacks: there, name "
                "each with AS");
    return map;
  }

  ColumnMap paired() {
    ColumnMap map{.implied = query_};
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const SelectItem& item = items_[i];
      MappedColumn column{.name = targets_.empty() ? item.name : targets_[i], .constant = constant_at(i)};
      if (column.name.empty()) {
        job_.decide(origin_,
                    fmt::format("the writer has *, so column {} has no name: give it the target's", i + 1));
        column.name = fmt::format("column_{}", i + 1);
      }
      if (query_ ? column.name != item.name : column.name != item.name || !item.is_column)
        column.expression =
            query_ ? extract_.dialect().quote(item.name) : std::string(text_of(item.expression));
      map.implied = map.implied && (column.expression.empty() || targets_.empty());
      map.columns.push_back(std::move(column));
    }
    return map;
  }

  Extract& extract_;
  const std::vector<std::string>& targets_;
  const JobValue& origin_;
  JobContext& job_;
  bool query_;
  std::string sql_;
  std::vector<SqlToken> tokens_;
  bool is_union_ = split_tokens(tokens_, "union").size() > 1;
  std::vector<SelectItem> items_;
};

}  // namespace

ColumnMap map_columns(Extract& extract, const std::vector<std::string>& targets, const JobValue& origin,
                      JobContext& job) {
  return ColumnMapper(extract, targets, origin, job).map();
}

}  // namespace daysync::datax
