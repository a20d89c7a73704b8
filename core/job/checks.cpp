#include "core/job/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/data/row_matcher.hpp"
#include "core/data/value_text.hpp"
#include "core/error.hpp"
#include "core/job/table_record.hpp"
#include "core/relational/slice_queries.hpp"
#include "core/sql/statements.hpp"

namespace daysync {
namespace {

// The rows of one slice as they would be published.
struct Unpublished {
  Slice slice;
  std::vector<Column> columns;
  std::vector<std::string> key;
  std::function<std::unique_ptr<RowReader>(std::span<const std::string>)> read;
};

[[noreturn]] void fail_check(std::string_view check, const std::string& cause) {
  throw Error(ErrorCode::check, fmt::format("check {} failed: {}", check, cause),
              "nothing was published; mend the rows or change the node's `checks`, and run it again");
}

std::string row_count_text(std::int64_t rows) {
  return fmt::format("{} {}", rows, rows == 1 ? "row" : "rows");
}

std::int64_t inserted_by(const Receipt& receipt) {
  const auto found = receipt.counts.find("inserted");
  return found == receipt.counts.end() ? 0 : found->second;
}

// How many rows the slice of an earlier publish had. A merge's receipt counts only those that it wrote.
std::int64_t rows_after(const Work& work, const TableRecord& table, const Receipt& earlier,
                        const Receipt& next, std::int64_t next_rows) {
  if (earlier.action != Receipt::Action::merged) return earlier.rows;
  if (earlier.slice != next.slice) return work.warehouse.count(earlier.slice, std::nullopt);
  std::int64_t rows = next_rows - inserted_by(next);
  for (const Receipt& since : table.publishes()) {
    if (since.id > earlier.id && since.slice == next.slice) rows -= inserted_by(since);
  }
  return rows;
}

void check_change(const Work& work, const Receipt& receipt, std::int64_t rows, double limit) {
  const TableRecord table(work.warehouse, receipt.slice.table);
  const Receipt* previous = nullptr;
  for (const Receipt& one : table.publishes()) {
    const bool nearer = one.date < receipt.date && (previous == nullptr || one.date >= previous->date);
    if (nearer && !one.provisional && in_series_of(work.node(), one)) previous = &one;
  }
  if (previous == nullptr) return;
  // Neither all of history nor a part of today is one day's worth.
  if (work.node().kind == NodeKind::incremental &&
      (previous->history || receipt.history || receipt.provisional))
    return;
  const std::int64_t before = rows_after(work, table, *previous, receipt, rows);
  if (before <= 0) return;
  const double change = static_cast<double>(std::abs(rows - before)) / static_cast<double>(before);
  if (change <= limit) return;
  fail_check("max_change",
             fmt::format("{} would have {}, against {} on {}: a change of {:.1f}%, over the limit of {:g}%",
                         receipt.slice.text(), row_count_text(rows), before, previous->date.compact(),
                         change * 100, limit * 100));
}

bool counts_rows(const Checks& checks) {
  return checks.min_rows || checks.max_change;
}

void check_row_count(const Work& work, const Receipt& receipt, std::int64_t rows) {
  const Checks& checks = work.node().checks;
  if (checks.min_rows && rows < *checks.min_rows) {
    fail_check("min_rows", fmt::format("{} would have {}, fewer than {}", receipt.slice.text(),
                                       row_count_text(rows), *checks.min_rows));
  }
  if (checks.max_change) check_change(work, receipt, rows, *checks.max_change);
}

std::int64_t visit_unpublished(const Work& work, const Unpublished& target,
                               std::span<const std::string> names,
                               const std::function<void(std::span<const Value>)>& visit) {
  std::int64_t count = 0;
  const auto reader = target.read(names);
  for (RowBatch rows; reader->next(rows);) {
    for (std::size_t i = 0; i < rows.size(); ++i) visit(rows.row(i));
    count += static_cast<std::int64_t>(rows.size());
    work.host.progress(count);
  }
  return count;
}

void check_not_null(const Work& work, const Unpublished& target, const std::vector<std::string>& columns) {
  // With no key, the first column is the likeliest to tell a person which row it is.
  const auto key = target.key.empty() ? std::vector{target.columns.front().name} : target.key;
  auto names = key;
  names.insert(names.end(), columns.begin(), columns.end());
  std::vector<std::int64_t> nulls(columns.size());
  std::vector<std::string> first(columns.size());
  visit_unpublished(work, target, names, [&](std::span<const Value> row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (row[key.size() + i].is_null() && nulls[i]++ == 0) first[i] = display_key(key, row);
    }
  });
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (nulls[i] == 0) continue;
    fail_check("not_null", fmt::format("column \"{}\" of {} is NULL in {}, such as {}", columns[i],
                                       target.slice.text(), row_count_text(nulls[i]), first[i]));
  }
}

// As in SQL, a row with a NULL among the columns repeats no other.
void check_unique(const Work& work, const Unpublished& target, const std::vector<std::string>& columns) {
  RowMatcher matcher(work.host.scratch_directory(), columns.size());
  visit_unpublished(work, target, columns, [&](std::span<const Value> row) {
    if (std::ranges::none_of(row, &Value::is_null)) matcher.add(RowMatcher::Side::left, row);
  });
  matcher.visit_differences([&](const KeyGroup& group) {
    if (group.left_count == 1) return;
    fail_check("unique", fmt::format("{} has {} rows with {}", target.slice.text(), group.left_count,
                                     display_key(columns, group.left)));
  });
}

bool has_columns(const Unpublished& target, std::span<const std::string> names) {
  return std::ranges::all_of(names,
                             [&](const auto& name) { return find_column(target.columns, name).has_value(); });
}

// Whether a check on these columns is for this target. If no target has them it is, and is then refused.
bool concerns(const Unpublished& target, std::span<const Unpublished> all,
              std::span<const std::string> names) {
  return has_columns(target, names) ||
         std::ranges::none_of(all, [&](const Unpublished& one) { return has_columns(one, names); });
}

void check_columns(const Work& work, std::span<const Unpublished> targets) {
  const Checks& checks = work.node().checks;
  for (const Unpublished& target : targets) {
    const auto spelt = [&](std::vector<std::string> names) {
      for (auto& name : names) {
        name =
            target.columns[require_column(target.columns, name, "checked column", target.slice.table.text())]
                .name;
      }
      return names;
    };
    auto not_null = checks.not_null;
    std::erase_if(not_null, [&](const std::string& name) { return !concerns(target, targets, {&name, 1}); });
    if (!not_null.empty()) check_not_null(work, target, spelt(not_null));
    for (const auto& names : checks.unique) {
      if (concerns(target, targets, names)) check_unique(work, target, spelt(names));
    }
  }
}

bool is_true_value(Value value) {
  return (value.kind() == ValueKind::boolean || value.kind() == ValueKind::integer) && value.number() == 1;
}

// Why the result is not true in the first column of every row; empty if it is.
std::string assertion_fault(RowReader& result) {
  const auto names = names_of(result.columns());
  bool any_row = false;
  for (RowBatch rows; result.next(rows); any_row = true) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::span<const Value> row = rows.row(i);
      if (row.empty()) return "no column";
      if (is_true_value(row[0])) continue;
      return display(row[0]) +
             (row.size() == 1 ? "" : " for " + display_key(std::span(names).subspan(1), row.subspan(1)));
    }
  }
  return any_row ? "" : "no row";
}

// ${rows} is a name of its own, so that it can be given an alias.
void check_assertions(const Work& work, const std::string& relation) {
  const Node& node = work.node();
  Params params = node.params;
  params["rows"] = "daysync_rows";
  const std::string with = fmt::format("WITH daysync_rows AS (SELECT * FROM {}) ", relation);
  for (const std::string& assertion : node.checks.assertions) {
    const std::string query =
        as_fragment(expand_parameters(assertion, {work.job.date, node.schedule.time_of_day, &params}),
                    work.connection(node.to).connector->dialect);
    const std::string fault =
        assertion_fault(*work.warehouse.query(fmt::format("{}SELECT * FROM ({}) AS asserted", with, query)));
    if (!fault.empty())
      fail_check("assert",
                 fmt::format("{} gave {}", display(Value::of_bytes(ValueKind::text, assertion)), fault));
  }
}

}  // namespace

void check_draft(const Work& work, Draft& draft, const DraftPlan& plan, const std::vector<std::string>& key,
                 const Receipt& receipt) {
  const Checks& checks = work.node().checks;
  const Unpublished target{plan.slice, plan.columns, key,
                           [&](std::span<const std::string> names) { return draft.read(names); }};
  if (counts_rows(checks)) {
    const bool counted = receipt.action != Receipt::Action::merged;
    check_row_count(work, receipt,
                    counted ? receipt.rows : visit_unpublished(work, target, key, [](auto /*row*/) {}));
  }
  check_columns(work, {&target, 1});
  if (!checks.assertions.empty()) check_assertions(work, draft.relation());
}

void check_overwrites(const Work& work, std::span<const Receipt> receipts) {
  if (receipts.empty()) return;
  const Checks& checks = work.node().checks;
  const bool names_columns = !checks.not_null.empty() || !checks.unique.empty();
  std::vector<Unpublished> targets;
  for (const Receipt& receipt : receipts) {
    const Slice& slice = receipt.slice;
    if (counts_rows(checks)) check_row_count(work, receipt, work.warehouse.count(slice, std::nullopt));
    // A later statement may have dropped it.
    if (auto columns = names_columns ? work.warehouse.describe(slice.table) : std::nullopt) {
      targets.push_back({slice, *std::move(columns), {}, [&](std::span<const std::string> names) {
                           return work.warehouse.read(slice, names);
                         }});
    }
  }
  check_columns(work, targets);
  if (checks.assertions.empty()) return;
  const Dialect& dialect = work.connection(work.node().to).connector->dialect;
  check_assertions(work, slice_relation(dialect, receipts.back().slice));
}

}  // namespace daysync
