#include "core/job/script.hpp"

#include <fmt/format.h>

#include <map>

#include "core/error.hpp"
#include "core/job/checks.hpp"
#include "core/job/recipe.hpp"
#include "core/job/table_record.hpp"

namespace daysync {

std::vector<Statement> statements_of(const Job& job) {
  return parse_script(job.node.expand(job.node.sql, job.date),
                      job.config.connections.at(job.node.to.connection).connector->dialect);
}

Outcome run_script(const Work& work) {
  auto statements = statements_of(work.job);
  // Resolved before the script runs, as they were for the lock.
  std::map<TableName, std::optional<std::int64_t>> created_after;
  for (auto& statement : statements) {
    if (!statement.overwrite) continue;
    TableName& table = statement.overwrite->slice.table;
    table = work.warehouse.resolve(table);
    created_after[table] = TableRecord(work.warehouse, table).created_after();
  }

  Receipt whole = work.new_receipt(Receipt::Action::computed, {});
  whole.sql = work.node().expand(work.node().sql, work.job.date);
  std::vector<Receipt> receipts;
  const auto script = work.warehouse.script();
  for (const auto& statement : statements) {
    try {
      if (!statement.overwrite) {
        whole.rows += script->execute(statement.text);
        continue;
      }
      const auto& [slice, columns, select, reads_target] = *statement.overwrite;
      const auto [rows, created] = script->overwrite(slice, columns, select);
      Receipt& receipt = receipts.emplace_back(whole);
      receipt.slice = slice;
      receipt.rows = rows;
      if (created) receipt.created_after = created_after[slice.table];
    } catch (const Error& error) {
      if (statements.size() == 1) throw;
      throw Error(error.code(),
                  fmt::format("the statement at line {} of the SQL: {}", statement.line, error.what()),
                  error.hint(), error.shared());
    }
  }
  check_overwrites(work, receipts);
  if (receipts.empty()) receipts.push_back(std::move(whole));
  for (auto& receipt : receipts) receipt.published_at = work.host.now();
  script->commit(receipts);
  return success_of(std::move(receipts));
}

}  // namespace daysync
