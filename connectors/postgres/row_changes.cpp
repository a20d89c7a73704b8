#include "connectors/postgres/row_changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/postgres/copy_reader.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/stored_form.hpp"
#include "connectors/postgres/table_change.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/types.hpp"
#include "core/data/value_text.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

// The foreign keys that point at a table or its partitions: name, table, whether a delete changes that
// table, and whether it is the same one.
constexpr const char* select_references = R"(
SELECT conname, conrelid::regclass, confdeltype NOT IN ('a', 'r'), conrelid = $1 FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0 AND (confrelid = $1 OR confrelid IN (
  WITH RECURSIVE below AS (SELECT $1::oid AS id UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = id)
  SELECT id FROM below))
ORDER BY 1)";

// Whether we own the table, and whether an index begins with the key's columns.
constexpr const char* select_key_index = R"(
SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE') AND relkind = 'r',
  EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND ARRAY(SELECT attname::text FROM pg_attribute
              WHERE attrelid = c.oid AND attnum = ANY (indkey[0:cardinality($2::text[]) - 1])) @> $2::text[])
FROM pg_class AS c WHERE oid = $1::text::regclass)";

// 0 equals -0, and a bpchar equals itself with more spaces.
std::string key_tie_break(const std::string& value, const ColumnType& type) {
  const bool ties =
      type.kind == TypeKind::float32 || type.kind == TypeKind::float64 || type.declared == "bpchar";
  return ties ? own_text(value) : "";
}

// What stored_form() asks of a batch, asked of an increment. Two spellings of one key would also be one row.
void refuse_alterations(Session& session, const Slice& increment, const Column& from, const Column& to,
                        const std::vector<Column>& key) {
  if (from.type.declared == to.type.declared || !may_alter(to.type)) return;
  const std::string text = fmt::format("({}) COLLATE \"C\"", as_text(quote(from.name), from.type));
  const std::string stored =
      fmt::format("({}) COLLATE \"C\"", own_text(fmt::format("({})::{}", text, spelling(to.type))));
  const std::vector<std::string> names = names_of(key);
  std::string altered = is_another_value(to.type, "_daysync_sent", "_daysync_stored");
  std::string spellings;
  if (std::ranges::find(names, from.name) != names.end()) {
    spellings = fmt::format(
        ", min({0}) OVER (PARTITION BY {1}) <> max({0}) OVER (PARTITION BY {1}) AS _daysync_clash", text,
        stored);
    altered += " OR _daysync_clash";
  }
  const auto reader = read_select_apart(
      session,
      fmt::format("SELECT {0}, _daysync_sent, _daysync_stored FROM (SELECT {0}, {1} AS _daysync_sent, {2} AS "
                  "_daysync_stored{3} FROM {4} OFFSET 0) AS v WHERE _daysync_sent <> _daysync_stored AND "
                  "({5}) LIMIT 1",
                  quoted_list(sql_dialect, names), text, stored, spellings,
                  slice_rows(sql_dialect, increment), altered));
  RowBatch found;
  if (!reader->next(found)) return;
  const std::span<const Value> row = found.row(0);
  throw Error(ErrorCode::bad_value,
              fmt::format("{}, column \"{}\", {}: {} does not fit {}: it would be stored as {}",
                          increment.text(), from.name, display_key(names, row), display(row[key.size()]),
                          spelling(to.type), display(row.back())),
              "give the target column the increment's type");
}

void refuse_alterations(Session& session, const Slice& increment, std::span<const Column> columns,
                        const DraftPlan& plan, const MergeRule& rule) {
  const auto incoming = [&](std::size_t i) {
    return column_named(columns, rule.columns.at(i), increment.table);
  };
  std::vector<Column> key;
  key.reserve(plan.key.size());
  for (const std::string& name : plan.key)
    key.push_back(incoming(&column_named(plan.columns, name, plan.slice.table) - plan.columns.data()));
  for (std::size_t i = 0; i < plan.columns.size(); ++i)
    refuse_alterations(session, increment, incoming(i), plan.columns[i], key);
}

// At its default cost of a page the planner would rather hash the whole table than look up 1% of its keys. A
// partition that is newer than the statistics looks empty to it, and would be joined row by row with no
// index. Compiling would only cost time.
template <typename Join>
auto with_safe_joins(Session& session, const Slice& target, bool indexed, Join join) {
  const bool by_index = indexed && target.partition.empty();
  session.run(by_index ? "SELECT set_config('random_page_cost', current_setting('seq_page_cost'), true), "
                         "set_config('jit', 'off', true)"
                       : "SELECT set_config('enable_nestloop', 'off', true), set_config('jit', 'off', true)");
  auto result = join();
  session.run(by_index ? "RESET random_page_cost" : "RESET enable_nestloop");
  return result;
}

// Foreign keys are checked when a statement ends. The count makes the delete go first, as unique keys need.
std::int64_t exchange_rows(WarehouseSession& session, const std::string& old_rows, const Slice& slice,
                           const SelectedRows& rows) {
  std::string names = quoted_list(sql_dialect, rows.columns);
  std::string values = "incoming.*";
  for (const auto& [column, value] : slice.partition) {
    names += ", " + quote(column);
    values += ", " + literal(value);
  }
  return session.execute(
      fmt::format("WITH _daysync_deleted AS (DELETE FROM {} RETURNING 1) INSERT INTO {} ({}) {} SELECT {} "
                  "FROM ({}) AS incoming "
                  "WHERE (SELECT count(*) FROM _daysync_deleted) >= 0",
                  old_rows, quote(slice.table), names, session.sql().insert_option(), values, rows.select));
}

}  // namespace

SelectedRows select_for(const Table& into, const Slice& from, std::span<const Column> columns) {
  const std::vector<Column> targets = into.columns();
  std::vector<std::string> values;
  for (const Column& column : columns) {
    const std::string name = quote(column.name);
    values.push_back(conversion(name, column.type, column_named(targets, column.name, into.name).type) +
                     " AS " + name);
  }
  return {.columns = names_of(columns),
          .select = fmt::format("SELECT {} FROM {}", fmt::join(values, ", "), slice_rows(sql_dialect, from))};
}

std::vector<Column> carried_columns(const Table& table, const DraftPlan& plan) {
  const Partition& partition = plan.slice.partition;
  std::vector<Column> columns;
  for (const TableColumn& detail : table.details) {
    const std::string& name = detail.column.name;
    const bool numbered_anew =
        detail.identity && std::ranges::find(plan.columns, name, &Column::name) == plan.columns.end();
    if (detail.column.generated || numbered_anew ||
        std::ranges::find(partition, name, &PartitionValue::column) != partition.end())
      continue;
    columns.push_back(detail.column);
  }
  return columns;
}

TableName create_temporary(Session& session, std::span<const Column> columns) {
  TableName table{"pg_temp", unique_name("_daysync_rows")};
  session.execute(fmt::format("CREATE TEMPORARY TABLE {} ({}) ON COMMIT DROP", quote(table),
                              fmt::join(column_definitions(columns), ", ")));
  return table;
}

CopyWriter::Target copy_target(const DraftPlan& plan, Slice into) {
  return {.into = std::move(into), .columns = plan.columns};
}

bool partition_is_text(const Table& table, const Partition& partition) {
  return std::ranges::all_of(partition, [&](const PartitionValue& part) {
    const TableColumn* detail = table.find(part.column);
    return detail != nullptr && detail->column.type.kind == TypeKind::text;
  });
}

bool is_referenced(Session& session, const Table& table) {
  return !session.run(select_references, {table.oid}).empty();
}

void refuse_cascades(WarehouseSession& session, const Table& table, const Slice& slice, Deleted deleted) {
  const Result references = session.run(select_references, {table.oid});
  for (int row = 0; row < references.size(); ++row) {
    const bool all_go_anyway = references.flag(row, 3) && deleted == Deleted::all && slice.partition.empty();
    if (!references.flag(row, 2) || all_go_anyway) continue;
    if (count_slice(session.sql(), slice, 1) == 0) return;
    throw session.error(ErrorCode::schema,
                        fmt::format("replacing rows of {} would change {}, through its foreign key {}",
                                    table.name.text(), references.text(row, 1), references.text(row, 0)),
                        "make that key ON DELETE NO ACTION, or drop it");
  }
}

void delete_rows(WarehouseSession& session, const Table& table, const Slice& slice) {
  refuse_cascades(session, table, slice, Deleted::all);
  delete_slice(session.sql(), slice);
}

std::int64_t replace_rows(WarehouseSession& session, const Table& table, const Slice& slice,
                          const SelectedRows& rows) {
  refuse_cascades(session, table, slice, Deleted::all);
  if (!is_referenced(session, table)) {
    delete_slice(session.sql(), slice);
    return insert_into_slice(session.sql(), slice, rows.columns, rows.select);
  }
  return exchange_rows(session, slice_rows(sql_dialect, slice), slice, rows);
}

bool index_key(Session& session, const TableName& table, const DraftPlan& plan) {
  const std::vector<Column> key = key_columns(plan);
  if (key.empty() || std::ranges::any_of(key, is_compared_as_text, &Column::type)) return false;
  const std::vector<std::string> names = names_of(key);
  const Result found = session.run(select_key_index, {quote(table), array_text(names)});
  if (found.flag(0, 1) || !found.flag(0, 0)) return found.flag(0, 1);
  // A B-tree refuses a value of over 2,700 bytes.
  const bool hashed =
      key.size() == 1 && (key[0].type.kind == TypeKind::text || key[0].type.kind == TypeKind::binary);
  try {
    Transaction attempt(session);
    session.execute(fmt::format("CREATE INDEX {} ON {} USING {} ({})", quote(unique_name(key_index_prefix)),
                                quote(table), hashed ? "hash" : "btree", quoted_list(sql_dialect, names)));
    // Until it knows that keys hardly repeat, the planner shuns the index.
    session.run(fmt::format("ANALYZE {} ({})", quote(table), quoted_list(sql_dialect, names)));
    attempt.commit();
    return true;
  } catch (const Error&) {
    if (session.last_sqlstate() != "54000") throw;
    return false;
  }
}

FoldCounts fold_rows(WarehouseSession& session, const Slice& target, const DraftPlan& plan,
                     const Slice& increment, const MergeRule& rule, bool indexed) {
  const Slice from = session.resolve(increment);
  const std::optional<Table> table = find_table(session, from.table);
  if (!table) throw session.error(ErrorCode::schema, "there is no table " + from.table.text());
  refuse_alterations(session, from, table->columns(), plan, rule);
  const TableName newest = create_temporary(session, plan.columns);
  session.execute(fmt::format("INSERT INTO {} {}", quote(newest),
                              select_newest(session.sql(), from, table->columns(), plan, rule)));
  session.run(
      fmt::format("ANALYZE {} ({})", quote(newest), quoted_list(sql_dialect, names_of(key_columns(plan)))));
  const FoldCounts counts = with_safe_joins(session, target, indexed, [&] {
    return fold_into_slice(session.sql(), target, quote(newest), plan, rule);
  });
  session.run("DROP TABLE " + quote(newest));
  return counts;
}

void Removals::add(const RowBatch& keys) {
  if (keys.empty()) return;
  if (!writer_) {
    CopyWriter::Target target = copy_target(plan_, {});
    target.columns = key_columns(plan_);
    target.into.table = keys_ = create_temporary(session_, target.columns);
    writer_.emplace(session_, std::move(target));
  }
  writer_->append(keys);
}

void Removals::apply(const Slice& target, bool indexed, const SelectedRows* successors) {
  if (!writer_) return;
  writer_.reset();
  session_.run("ANALYZE " + quote(keys_));
  const auto removed = rows_to_remove(session_.sql(), target, keys_, plan_, key_tie_break);
  with_safe_joins(session_, target, indexed, [&] {
    for (const std::string& rows : std::span(removed).first(removed.size() - 1))
      session_.execute("DELETE FROM " + rows);
    return successors == nullptr ? session_.execute("DELETE FROM " + removed.back())
                                 : exchange_rows(session_, removed.back(), target, *successors);
  });
}

}  // namespace daysync::postgres
