#include "core/relational/slice_changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/relational/slice_queries.hpp"

namespace daysync {
namespace {

// An INSERT as far as the FROM that names its rows `incoming`.
std::string insert_head(const SqlSession& session, const Slice& target,
                        std::span<const std::string> columns) {
  std::string values = "incoming.*";
  const Dialect& dialect = session.dialect();
  std::string names = quoted_list(dialect, columns);
  for (const auto& [column, value] : target.partition) {
    names += ", " + dialect.quote(column);
    values += ", " + dialect.literal(value);
  }
  const std::string option = session.insert_option();
  return fmt::format("INSERT {}INTO {} ({}) {}{}SELECT {}", session.conflict_option(),
                     dialect.quote(target.table), names, option, option.empty() ? "" : " ", values);
}

std::string same_row(const SqlSession& session, const Slice& target, std::span<const Column> key) {
  std::vector<std::string> terms;
  if (!target.partition.empty()) {
    terms.push_back(partition_condition(session.dialect(), target.partition, "present"));
  }
  for (const Column& column : key) {
    const std::string name = session.dialect().quote(column.name);
    terms.push_back(session.compared("present." + name, column.type) + " = " +
                    session.compared("incoming." + name, column.type));
  }
  return fmt::to_string(fmt::join(terms, " AND "));
}

std::string incoming_wins(const SqlSession& session, const DraftPlan& plan, const MergeRule& rule) {
  const Column& version = column_named(plan.columns, rule.version, plan.slice.table);
  const std::string name = session.dialect().quote(version.name);
  const std::string incoming = session.ordered("incoming." + name, version.type);
  const std::string present = session.ordered("present." + name, version.type);
  if (rule.increment_wins_ties)
    return fmt::format("(present.{} IS NULL OR {} >= {})", name, incoming, present);
  return fmt::format("incoming.{0} IS NOT NULL AND (present.{0} IS NULL OR {1} > {2})", name, incoming,
                     present);
}

// The key is equal already, and leaving it alone spares its index, unless there is nothing else to set.
std::string assignments(const Dialect& dialect, std::span<const Column> columns,
                        std::span<const Column> key) {
  std::vector<std::string> terms;
  for (const Column& column : columns) {
    if (columns.size() > key.size() && std::ranges::find(key, column) != key.end()) continue;
    terms.push_back(fmt::format("{0} = incoming.{0}", dialect.quote(column.name)));
  }
  return fmt::to_string(fmt::join(terms, ", "));
}

// Of the keys that are NULL in just the columns where `nulls` has a 1.
std::string rows_with_nulls(const SqlSession& session, const Slice& target, const TableName& keys,
                            std::span<const Column> key, const TextRow& nulls, TieBreak tie_break) {
  const Dialect& dialect = session.dialect();
  std::vector<std::string> pattern;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < key.size(); ++i) {
    const std::string name = dialect.quote(key[i].name);
    const bool null = nulls.at(i) == "1";
    pattern.push_back(name + (null ? " IS NULL" : " IS NOT NULL"));
    if (null) continue;
    values.push_back(session.compared(name, key[i].type));
    if (auto more = tie_break(name, key[i].type); !more.empty()) values.push_back(std::move(more));
  }
  std::string rows = fmt::format("{} WHERE {} AND {}", dialect.quote(target.table),
                                 partition_condition(dialect, target.partition), fmt::join(pattern, " AND "));
  if (!values.empty()) {
    rows +=
        fmt::format(" AND ({0}) IN (SELECT {0} FROM {1} WHERE {2})", fmt::to_string(fmt::join(values, ", ")),
                    dialect.quote(keys), fmt::join(pattern, " AND "));
  }
  return rows;
}

}  // namespace

std::vector<Column> key_columns(const DraftPlan& plan) {
  return columns_named(plan.columns, plan.key, plan.slice.table);
}

std::int64_t delete_slice(SqlSession& session, const Slice& target) {
  const std::int64_t deleted = session.execute("DELETE FROM " + slice_rows(session.dialect(), target));
  require_row_count(session, target, 0);
  return deleted;
}

std::int64_t insert_into_slice(SqlSession& session, const Slice& target, std::span<const std::string> columns,
                               const std::string& select) {
  return session.execute(
      fmt::format("{} FROM ({}) AS incoming", insert_head(session, target, columns), select));
}

FoldCounts fold_into_slice(SqlSession& session, const Slice& target, const std::string& newest,
                           const DraftPlan& plan, const MergeRule& rule) {
  const Dialect& dialect = session.dialect();
  const std::vector<Column> key = key_columns(plan);
  const std::string table = dialect.quote(target.table);
  const std::string match = same_row(session, target, key);
  FoldCounts counts;
  counts.updated = session.execute(
      fmt::format("UPDATE {}{} AS present SET {} FROM {} AS incoming WHERE {}{}", session.conflict_option(),
                  table, assignments(dialect, plan.columns, key), newest, match,
                  rule.version.empty() ? "" : " AND " + incoming_wins(session, plan, rule)));
  counts.inserted = session.execute(
      fmt::format("{} FROM {} AS incoming WHERE NOT EXISTS (SELECT 1 FROM {} AS present WHERE {})",
                  insert_head(session, target, names_of(plan.columns)), newest, table, match));
  return counts;
}

// IS NOT DISTINCT FROM can be neither hashed nor indexed, so each pattern of NULLs gets a statement.
std::vector<std::string> rows_to_remove(SqlSession& session, const Slice& target, const TableName& keys,
                                        const DraftPlan& plan, TieBreak tie_break) {
  const Dialect& dialect = session.dialect();
  const std::vector<Column> key = key_columns(plan);
  std::vector<std::string> flags;
  flags.reserve(key.size());
  for (const Column& column : key) {
    flags.push_back(fmt::format("CASE WHEN {} IS NULL THEN 1 ELSE 0 END", dialect.quote(column.name)));
  }
  std::vector<TextRow> patterns =
      session.select(fmt::format("SELECT DISTINCT {} FROM {}", fmt::join(flags, ", "), dialect.quote(keys)));
  std::ranges::sort(patterns, std::greater{});
  std::vector<std::string> rows;
  rows.reserve(patterns.size());
  for (const TextRow& nulls : patterns)
    rows.push_back(rows_with_nulls(session, target, keys, key, nulls, tie_break));
  return rows;
}

}  // namespace daysync
