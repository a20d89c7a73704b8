#include "core/job/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/job/checks.hpp"
#include "core/job/shards.hpp"

namespace daysync {
namespace {

std::string summary_of(const Receipt& receipt) {
  std::string text = fmt::format("{} {}", receipt.rows, receipt.rows == 1 ? "row" : "rows");
  text += receipt.slice.table.name.empty() ? " changed" : " into " + receipt.slice.text();
  for (const auto& [name, count] : receipt.counts) {
    if (count != 0) text += fmt::format(", {}: {}", name, count);
  }
  if (receipt.history) text += ", with all earlier dates";
  if (!receipt.history && receipt.first_date < receipt.date) text += ", from " + receipt.first_date.compact();
  if (receipt.provisional) text += " (provisional)";
  return text;
}

}  // namespace

Work begin_work(const Job& job, JobHost& host) {
  return {job, host, host.warehouse(job.config.connections.at(job.node.to.connection), job.session_time())};
}

std::string command_of(const Job& job) {
  return expand_parameters(job.node.command, job.node.scope(job.date), UnknownParameter::leave);
}

Source& Work::source() const {
  if (node().shards.empty()) return host.source(connection(node().from), job.session_time());
  if (!shards) shards = open_shards(job, host);
  return *shards;
}

Slice Work::slice_of(const Node& owner, const TableRef& table, BizDate date) const {
  Slice slice = owner.expand(table.slice, date);
  slice.table = warehouse.resolve(slice.table);
  return slice;
}

Receipt Work::new_receipt(Receipt::Action action, const Slice& slice) const {
  return {.action = action,
          .node = node().name,
          .date = job.date,
          .slice = slice,
          .token = job.token,
          .run = job.run,
          .read_at = host.now(),
          .job_hash = node().job_hash,
          .first_date = job.date,
          .provisional = job.provisional,
          .forced = job.forced};
}

Outcome Work::publish(Draft& draft, const DraftPlan& plan, const std::vector<std::string>& key,
                      Receipt receipt) const {
  check_draft(*this, draft, plan, key, receipt);
  receipt.published_at = host.now();
  draft.publish(receipt);
  return success_of({std::move(receipt)});
}

Outcome success_of(std::vector<Receipt> receipts) {
  Outcome outcome{.kind = Outcome::Kind::succeeded, .rows = 0, .receipts = std::move(receipts)};
  for (const auto& receipt : outcome.receipts) {
    outcome.reason += (outcome.reason.empty() ? "" : "; ") + summary_of(receipt);
    outcome.rows = outcome.rows.value_or(0) + receipt.rows;
  }
  return outcome;
}

std::vector<Column> selected(std::span<const Column> columns, std::span<const std::size_t> positions) {
  std::vector<Column> some;
  some.reserve(positions.size());
  for (const std::size_t position : positions) some.push_back(columns[position]);
  return some;
}

std::vector<std::size_t> leading_with(std::vector<std::size_t> first, std::size_t width) {
  for (std::size_t position = 0; position < width; ++position) {
    if (std::ranges::find(first, position) == first.end()) first.push_back(position);
  }
  return first;
}

}  // namespace daysync
