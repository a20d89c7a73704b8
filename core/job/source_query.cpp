#include "core/job/source_query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/job/recipe.hpp"
#include "core/sql/day_filter.hpp"
#include "core/sql/statements.hpp"

namespace daysync {
namespace {

const Connection& source_connection(const Job& job) {
  return job.config.connections.at(job.node.from.connection);
}

std::string fragment_on(const Job& job, const std::string& sql, BizDate date) {
  return as_fragment(job.node.expand(sql, date), source_connection(job).connector->dialect);
}

struct PlacedFilter {
  DayFilter filter;
  bool is_cursor = false;
};

// A day filter is a cursor if it bounds the rows, and moves with the business date.
std::vector<PlacedFilter> day_filters_of(const Job& job) {
  if (job.node.where.empty()) return {};
  const Dialect& dialect = source_connection(job).connector->dialect;
  const auto today = find_day_filters(fragment_on(job, job.node.where, job.date), dialect);
  const auto tomorrow = find_day_filters(fragment_on(job, job.node.where, job.date + 1), dialect);
  std::vector<PlacedFilter> placed;
  placed.reserve(today.size());
  for (std::size_t i = 0; i < today.size(); ++i) {
    const bool moves = today.size() == tomorrow.size() && tomorrow[i].date == today[i].date + 1;
    placed.push_back({today[i], moves && today[i].conjunct && job.node.kind == NodeKind::incremental});
  }
  return placed;
}

DayEdge edge_of(BizDate date, const Zone& business, const Zone& column_zone) {
  const Instant instant = business.instant_of(date);
  // Digits in the business zone belong to the date that they spell, even if daylight saving skips them.
  const bool same_zone = business.name() == column_zone.name();
  return {date, same_zone ? date.iso() + " 00:00:00" : column_zone.wall_clock(instant), instant};
}

}  // namespace

SourceQuery::SourceQuery(const Job& job, DateSpan span, Source* source)
    : job_(job),
      connection_(source_connection(job)),
      dialect_(connection_.connector->dialect),
      source_(source) {
  const Node& node = job.node;
  if (node.query.empty()) {
    const TableName table = node.expand(node.from.slice, job.date).table;
    if (source != nullptr) described_ = source->describe(table);
    table_ = node.shards.empty() ? node.from.connection + "." + table.text() : table.name;
    relation_ = dialect_.quote(table);
  } else {
    relation_ = fmt::format("({}) AS q", fragment_on(job, node.query, job.date));
  }
  select_list_ = select_list();
  if (!node.where.empty()) conditions_.push_back("(" + filter(span) + ")");
  if (!node.cursor.empty() && node.kind == NodeKind::incremental) {
    conditions_.push_back(range(column(node.cursor, "cursor"), job.date, span));
  }
}

std::string SourceQuery::origin() const {
  return table_.empty() ? fmt::format("the query on {}", fmt::join(job_.node.source_connections(), ", "))
                        : table_;
}

std::string SourceQuery::select() const {
  if (conditions_.empty() && select_list_ == "*" && table_.empty())
    return fragment_on(job_, job_.node.query, job_.date);
  return fmt::format("SELECT {}{}{}", projection(), conditions_.empty() ? "" : " WHERE ",
                     fmt::join(conditions_, " AND "));
}

std::string SourceQuery::select_where(const std::string& condition, const std::string& list) const {
  auto conditions = conditions_;
  conditions.push_back(condition);
  return fmt::format("SELECT {} FROM {} WHERE {}", list.empty() ? select_list_ : list, relation_,
                     fmt::join(conditions, " AND "));
}

std::string SourceQuery::select_among(std::string_view list, std::string_view clauses) const {
  return fmt::format("SELECT {} FROM ({}) AS selected{}{}", list, select(), clauses.empty() ? "" : " ",
                     clauses);
}

std::string SourceQuery::column(const std::string& name, std::string_view role) const {
  const auto& columns = described_.columns;
  return dialect_.quote(columns.empty() ? name : columns[require_column(columns, name, role, table_)].name);
}

std::string SourceQuery::select_list() const {
  std::vector<std::string> items;
  for (const auto& [name, expression] : job_.node.columns) {
    items.push_back(expression.empty() ? column(name, "column")
                                       : fmt::format("{} AS {}", fragment_on(job_, expression, job_.date),
                                                     dialect_.quote(name)));
  }
  if (items.empty()) {
    for (const auto& described : described_.columns) items.push_back(dialect_.quote(described.name));
  }
  return items.empty() ? "*" : fmt::format("{}", fmt::join(items, ", "));
}

std::string SourceQuery::filter(DateSpan span) {
  std::string condition = fragment_on(job_, job_.node.where, job_.date);
  const auto filters = day_filters_of(job_);
  for (const auto& [filter, is_cursor] : filters | std::views::reverse) {
    const DateSpan own = is_cursor ? DateSpan{filter.date - (job_.date - span.first_date), span.history}
                                   : DateSpan{filter.date};
    condition.replace(filter.begin, filter.end - filter.begin, range(filter.column, filter.date, own));
  }
  return condition;
}

std::string SourceQuery::range(const std::string& column, BizDate last, DateSpan span) {
  Window window{column, std::nullopt, edge_of(last + 1, job_.config.zone, connection_.zone)};
  if (!span.history) window.from = edge_of(span.first_date, job_.config.zone, connection_.zone);
  if (source_ != nullptr) return source_->condition_for(window, relation_);
  const std::string before = fmt::format("{} < {}", column, dialect_.literal(window.until.wall_clock));
  if (!window.from) return fmt::format("({} OR {} IS NULL)", before, column);
  return fmt::format("({} >= {} AND {})", column, dialect_.literal(window.from->wall_clock), before);
}

}  // namespace daysync
