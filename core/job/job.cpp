#include "core/job/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/data/scratch_file.hpp"
#include "core/error.hpp"
#include "core/job/first_load.hpp"
#include "core/job/lifecycle.hpp"
#include "core/job/recipe.hpp"
#include "core/job/shared_cause.hpp"
#include "core/job/table_record.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// Locks what the job writes. That waits for an earlier try that is still committing, so the answer is final.
std::optional<Outcome> lock_and_find_earlier_commit(const Work& work) {
  std::set<Slice> slices;
  for (const auto& target : work.node().writes)
    slices.insert(work.slice_of(work.node(), target, work.job.date));
  if (slices.empty())
    slices.insert(
        {work.warehouse.resolve({.name = fmt::format("_daysync_{:x}", stable_hash(work.node().name))})});
  work.warehouse.lock(std::vector(slices.begin(), slices.end()));

  auto receipts = work.warehouse.ledger().with_token(work.job.token);
  std::erase_if(receipts, [&](const Receipt& receipt) {
    const TableName& table = receipt.slice.table;
    return !table.name.empty() && std::ranges::count(TableRecord(work.warehouse, table).void_publishes(),
                                                     receipt.id, &Receipt::id) > 0;
  });
  if (receipts.empty()) return std::nullopt;
  const std::int64_t author = receipts.front().run;
  const std::string finding = fmt::format("run {} had committed", author);
  work.host.log(finding);
  Outcome outcome = success_of(std::move(receipts));
  if (author != work.job.run) outcome.reason = finding + ": " + outcome.reason;
  return outcome;
}

Outcome run_recipe(const Work& work) {
  switch (work.node().kind) {
    case NodeKind::mirror:
      return run_mirror(work);
    case NodeKind::merge:
      return run_merge(work);
    case NodeKind::sql:
      return run_script(work);
    default:
      return run_copy(work);
  }
}

// The rows are published by now, so a fault here must not fail the run.
void apply_lifecycle(const Work& work, Outcome& outcome) {
  const auto lifecycle = work.node().lifecycle;
  if (!lifecycle) return;
  try {
    for (const auto& receipt : outcome.receipts) {
      if (!receipt.slice.partition.empty()) expire_partitions(work, receipt.slice.table, *lifecycle);
    }
  } catch (const Error& error) {
    outcome.reason += fmt::format("; old partitions were not dropped: {}", error.what());
  }
}

Outcome run_in_warehouse(const Work& work) {
  ScratchFile::sweep(work.host.scratch_directory());
  if (auto committed = lock_and_find_earlier_commit(work)) return *std::move(committed);
  if (auto blocked = guard_first_loads(work)) return *std::move(blocked);
  Outcome outcome = run_recipe(work);
  apply_lifecycle(work, outcome);
  return outcome;
}

Outcome with_read_time_if_late(Outcome outcome, const Zone& zone) {
  const auto late = std::ranges::find_if(outcome.receipts, &Receipt::late);
  if (late != outcome.receipts.end())
    outcome.reason += fmt::format(" (late: read at {})", zone.wall_clock(late->read_at));
  return outcome;
}

}  // namespace

Outcome run_job(const Job& job, JobHost& host) {
  if (job.node.obstacle_is_harmless)
    return {
        .kind = Outcome::Kind::kept, .reason = job.node.obstacle->what(), .hint = job.node.obstacle->hint()};
  bool connected = false;
  try {
    if (job.node.obstacle) throw Error(*job.node.obstacle);
    if (job.node.kind != NodeKind::shell) {
      const Work work = begin_work(job, host);
      connected = true;
      return with_read_time_if_late(run_in_warehouse(work), job.config.zone);
    }
    host.run_command(job, command_of(job));
    return {.kind = Outcome::Kind::succeeded, .reason = "exited with 0"};
  } catch (const Error& error) {
    Outcome outcome = failure_of(error, job.config);
    outcome.in_doubt = connected;
    return outcome;
  } catch (const std::exception& error) {
    return {.reason = fmt::format("internal error: {}", error.what())};
  }
}

std::optional<Outcome> settle_job(const Job& job, JobHost& host) {
  if (job.node.kind == NodeKind::shell || job.node.name == job.node.group) return std::nullopt;
  auto outcome = lock_and_find_earlier_commit(begin_work(job, host));
  if (!outcome) return std::nullopt;
  return with_read_time_if_late(*std::move(outcome), job.config.zone);
}

}  // namespace daysync
