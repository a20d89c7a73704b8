#include "core/relational/sql_ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace daysync {
namespace {

std::vector<Receipt> receipts_in(std::span<const TextRow> rows) {
  std::vector<Receipt> receipts;
  receipts.reserve(rows.size());
  for (const TextRow& row : rows) {
    Receipt& receipt = receipts.emplace_back(receipt_from_json_text(row.at(1).value_or("")));
    receipt.id = std::stoll(row.at(0).value_or("0"));
    receipt.sql = row.at(2).value_or("");
  }
  return receipts;
}

}  // namespace

SqlLedger::SqlLedger(SqlSession& session, Options options)
    : session_(session),
      options_(std::move(options)),
      table_(session.dialect().quote(TableName{options_.schema, std::string(table_name)})) {}

std::vector<Receipt> SqlLedger::of_table(const TableName& table) {
  const Dialect& dialect = session_.dialect();
  std::vector<TextRow> rows =
      select("''", fmt::format("target_table = {} AND target_schema = {} ORDER BY id",
                               dialect.literal(table.name), dialect.literal(table.schema)));
  constexpr std::size_t most_tables = 8;
  if (last_read_.size() == most_tables && !last_read_.contains(table)) last_read_.clear();
  Reading last = std::exchange(last_read_[table], {});
  const auto same = std::ranges::mismatch(rows, last.rows).in1 - rows.begin();
  last.receipts.erase(last.receipts.begin() + same, last.receipts.end());
  std::ranges::move(receipts_in(std::span(rows).subspan(same)), std::back_inserter(last.receipts));
  last.rows = std::move(rows);
  return (last_read_[table] = std::move(last)).receipts;
}

std::vector<Receipt> SqlLedger::with_token(const std::string& token) {
  return receipts_in(
      select("statement", fmt::format("token = {} ORDER BY id", session_.dialect().literal(token))));
}

std::vector<Receipt> SqlLedger::after(std::int64_t id, std::size_t limit) {
  const auto most = std::min<std::size_t>(limit, std::numeric_limits<std::int64_t>::max());
  return receipts_in(select("statement", fmt::format("id > {} ORDER BY id LIMIT {}", id, most)));
}

void SqlLedger::create() {
  if (options_.exists()) return;
  session_.execute(fmt::format(
      "CREATE TABLE {} (id {}, node TEXT NOT NULL, bizdate TEXT NOT NULL, target_schema TEXT NOT NULL, "
      "target_table TEXT NOT NULL, target_partition TEXT NOT NULL, row_count BIGINT NOT NULL, "
      "published_at {} NOT NULL, token TEXT NOT NULL, receipt TEXT NOT NULL, statement TEXT NOT NULL)",
      table_, options_.id_type, options_.time_type));
  for (const std::string_view column : {"target_table", "token"}) {
    session_.execute(fmt::format("CREATE INDEX {} ON {} ({})",
                                 session_.dialect().quote(fmt::format("{}_{}", table_name, column)), table_,
                                 column));
  }
}

void SqlLedger::append(const Receipt& receipt) {
  const Dialect& dialect = session_.dialect();
  Receipt stored = receipt;
  stored.id = 0;
  stored.sql.clear();
  session_.execute(
      fmt::format("INSERT INTO {} (node, bizdate, target_schema, target_table, target_partition, row_count, "
                  "published_at, "
                  "token, receipt, statement) VALUES ({}, '{}', {}, {}, {}, {}, '{}+00:00', {}, {}, {})",
                  table_, dialect.literal(receipt.node), receipt.date.compact(),
                  dialect.literal(receipt.slice.table.schema), dialect.literal(receipt.slice.table.name),
                  dialect.literal(to_string(receipt.slice.partition)), receipt.rows,
                  Zone().wall_clock(receipt.published_at), dialect.literal(receipt.token),
                  dialect.literal(to_json_text(stored)), dialect.literal(receipt.sql)));
}

std::vector<TextRow> SqlLedger::select(std::string_view statement_column, const std::string& clauses) {
  if (!options_.exists()) return {};
  return session_.select(
      fmt::format("SELECT id, receipt, {} FROM {} WHERE {}", statement_column, table_, clauses));
}

}  // namespace daysync
