#include "core/relational/slice_queries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/data/decimal_digits.hpp"
#include "core/data/value_text.hpp"
#include "core/error.hpp"
#include "core/sql/value_literal.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

std::string compared_list(const SqlSession& session, std::span<const Column> columns) {
  std::vector<std::string> values;
  for (const Column& column : columns) {
    values.push_back(session.compared(session.dialect().quote(column.name), column.type));
  }
  return fmt::to_string(fmt::join(values, ", "));
}

std::string newest_first(const SqlSession& session, std::span<const Column> key, const Column& version) {
  return fmt::format("(PARTITION BY {} ORDER BY {} DESC NULLS LAST)", compared_list(session, key),
                     session.ordered(session.dialect().quote(version.name), version.type));
}

Value key_value(const std::optional<std::string>& text, const ColumnType& type) {
  if (!text) return {};
  const bool number = type.kind != TypeKind::text && is_canonical_decimal(*text);
  return Value::of_bytes(number ? ValueKind::decimal : ValueKind::text, *text);
}

// The key in the first row that `select` finds.
std::optional<std::string> first_key(SqlSession& session, std::span<const Column> key,
                                     const std::string& select) {
  const std::vector<TextRow> rows = session.select(select + " LIMIT 1");
  if (rows.empty()) return std::nullopt;
  std::vector<Value> values;
  values.reserve(key.size());
  for (std::size_t i = 0; i < key.size(); ++i) values.push_back(key_value(rows.front().at(i), key[i].type));
  return display_key(names_of(key), values);
}

std::string select_null_keys(const SqlSession& session, const Slice& slice, std::span<const Column> key) {
  const Dialect& dialect = session.dialect();
  std::vector<std::string> nulls;
  for (const Column& column : key) nulls.push_back(dialect.quote(column.name) + " IS NULL");
  return fmt::format("SELECT {} FROM {} WHERE {} AND ({})", compared_list(session, key),
                     dialect.quote(slice.table), partition_condition(dialect, slice.partition),
                     fmt::join(nulls, " OR "));
}

std::string select_repeated(const std::string& key, const std::string& rows) {
  return fmt::format("SELECT {0} FROM {1} GROUP BY {0} HAVING count(*) > 1", key, rows);
}

// A subquery names its columns by position, since not every name survives one, and any could clash with ours.
std::string inner_name(std::size_t position) {
  return fmt::format("c{}", position);
}

// A subquery of the slice's newest rows by key, with the columns under their inner names.
std::string newest_rows(const SqlSession& session, const Slice& slice, std::span<const Column> columns,
                        std::string_view ranking, const std::string& window) {
  const Dialect& dialect = session.dialect();
  std::string values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    values += fmt::format("{} AS {}, ", dialect.quote(columns[i].name), inner_name(i));
  }
  return fmt::format("(SELECT {}{} OVER {} AS place FROM {}) AS ranked WHERE place = 1", values, ranking,
                     window, slice_rows(dialect, slice));
}

// The keys whose newest rows differ from each other.
std::string select_unsettled(const SqlSession& session, const Slice& slice, std::span<const Column> columns,
                             std::span<const Column> key, const Column& version) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    values.push_back(session.compared(inner_name(i), columns[i].type) + " AS " + inner_name(i));
  }
  std::vector<std::string> inner_key;
  for (const Column& column : key)
    inner_key.push_back(inner_name(require_column(columns, column.name, "column", slice.table.text())));
  return select_repeated(
      fmt::to_string(fmt::join(inner_key, ", ")),
      fmt::format("(SELECT DISTINCT {} FROM {}) AS newest", fmt::join(values, ", "),
                  newest_rows(session, slice, columns, "rank()", newest_first(session, key, version))));
}

}  // namespace

std::string quoted_list(const Dialect& dialect, std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "" : ", ").append(dialect.quote(name));
  return list;
}

std::string partition_condition(const Dialect& dialect, const Partition& partition, std::string_view alias) {
  if (partition.empty()) return "1 = 1";  // TRUE could be a column's name
  std::vector<std::string> terms;
  for (const auto& [column, value] : partition) {
    terms.push_back(fmt::format("{}{}{} = {}", alias, alias.empty() ? "" : ".", dialect.quote(column),
                                dialect.literal(value)));
  }
  return fmt::to_string(fmt::join(terms, " AND "));
}

std::string slice_rows(const Dialect& dialect, const Slice& slice) {
  const std::string table = dialect.quote(slice.table);
  return slice.partition.empty() ? table : table + " WHERE " + partition_condition(dialect, slice.partition);
}

std::string slice_relation(const Dialect& dialect, const Slice& slice) {
  if (slice.partition.empty()) return dialect.quote(slice.table);
  return fmt::format("(SELECT * FROM {}) AS {}", slice_rows(dialect, slice), dialect.quote(slice.table.name));
}

std::string select_slice(const Dialect& dialect, const Slice& slice, std::span<const std::string> columns) {
  return fmt::format("SELECT {} FROM {}", quoted_list(dialect, columns), slice_rows(dialect, slice));
}

std::string hint_clause(const Dialect& dialect, const Slice& slice, const RowHint& hint) {
  constexpr std::array ordered{TypeKind::int16,     TypeKind::int32,   TypeKind::int64,
                               TypeKind::uint64,    TypeKind::decimal, TypeKind::date,
                               TypeKind::timestamp, TypeKind::instant, TypeKind::text};
  if (std::ranges::count(ordered, hint.column.type.kind) == 0) return {};
  const auto literal = [&](Value value) { return standard_literal(dialect, value).value_or("NULL"); };
  const std::string name = dialect.quote(hint.column.name);
  std::vector<std::string> terms;
  std::vector<std::string> literals;
  for (const Value value : hint.among) {
    if (value.is_null()) {
      terms.push_back(name + " IS NULL");
    } else {
      literals.push_back(literal(value));
    }
  }
  if (!literals.empty()) terms.push_back(fmt::format("{} IN ({})", name, fmt::join(literals, ", ")));
  if (!hint.from.is_null()) terms.push_back(fmt::format("{} >= {}", name, literal(hint.from)));
  return fmt::format(" {} ({})", slice.partition.empty() ? "WHERE" : "AND", fmt::join(terms, " OR "));
}

void require_row_count(SqlSession& session, const Slice& slice, std::int64_t written) {
  const std::int64_t found = count_slice(session, slice, std::nullopt);
  if (found == written) return;
  throw Error(ErrorCode::rejected,
              fmt::format("the row count of {} would be {}, and not {}", slice.text(), found, written),
              "look for a trigger or rule that ignores or adds rows");
}

std::int64_t count_slice(SqlSession& session, const Slice& slice, std::optional<std::int64_t> limit) {
  std::string rows = slice_rows(session.dialect(), slice);
  if (limit) rows = fmt::format("(SELECT 1 AS one FROM {} LIMIT {}) AS counted", rows, *limit);
  return std::stoll(session.select("SELECT count(*) FROM " + rows).at(0).at(0).value_or("0"));
}

std::optional<KeyFault> find_slice_key_fault(SqlSession& session, const Slice& slice,
                                             std::span<const Column> columns,
                                             std::span<const std::string> key, const std::string& version) {
  const std::vector<Column> key_columns = columns_named(columns, key, slice.table);
  const Column* version_column = version.empty() ? nullptr : &column_named(columns, version, slice.table);

  if (auto found = first_key(session, key_columns, select_null_keys(session, slice, key_columns))) {
    return KeyFault{.null = true, .key = *found};
  }
  auto repeated =
      first_key(session, key_columns,
                select_repeated(compared_list(session, key_columns), slice_rows(session.dialect(), slice)));
  // Sorting whole rows is dear, and most increments repeat no key.
  if (repeated && version_column != nullptr) {
    repeated = first_key(session, key_columns,
                         select_unsettled(session, slice, columns, key_columns, *version_column));
  }
  if (!repeated) return std::nullopt;
  return KeyFault{.null = false, .key = *repeated};
}

std::string select_newest(const SqlSession& session, const Slice& increment, std::span<const Column> columns,
                          const DraftPlan& plan, const MergeRule& rule) {
  const Dialect& dialect = session.dialect();
  const bool versioned = !rule.version.empty();
  const std::vector<Column> from = columns_named(columns, rule.columns, increment.table);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    const Column& to = plan.columns[i];
    const std::string value = versioned ? inner_name(i) : dialect.quote(from.at(i).name);
    values.push_back(session.converted(value, from.at(i).type, to.type) + " AS " + dialect.quote(to.name));
  }
  const std::string select = fmt::format("SELECT {} FROM ", fmt::join(values, ", "));
  if (!versioned) return select + slice_rows(dialect, increment);

  const auto in_increment = [&](const std::string& name) {
    return from.at(require_column(plan.columns, name, "column", plan.slice.table.text()));
  };
  std::vector<Column> key;
  key.reserve(plan.key.size());
  for (const std::string& name : plan.key) key.push_back(in_increment(name));
  return select + newest_rows(session, increment, from, "row_number()",
                              newest_first(session, key, in_increment(rule.version)));
}

}  // namespace daysync
