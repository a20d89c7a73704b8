#include "core/job/first_load.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/advice.hpp"
#include "core/job/table_record.hpp"

namespace daysync {
namespace {

bool writes_table(const Job& job, const TableRef& located) {
  return std::ranges::any_of(job.node.writes, [&](const TableRef& own) {
    return same_table(job.config.locate(job.node, own, job.date), located);
  });
}

bool has_lost_load(const Work& work, const Node& once, const TableName& name) {
  const TableRecord table(work.warehouse, name);
  if (std::ranges::count(table.publishes(), once.name, &Receipt::node) == 0) return true;
  // An old partition may have been deleted on purpose, and nothing builds on it.
  const Receipt* whole = table.holder({});
  return whole != nullptr && work.node().kind == NodeKind::merge && table.emptied(*whole);
}

}  // namespace

std::optional<Outcome> guard_first_loads(const Work& work) {
  const Job& job = work.job;
  if (job.forced || (job.node.kind != NodeKind::incremental && !job.node.builds_on_previous))
    return std::nullopt;
  for (const auto& [name, date] : job.precedents.first_loads) {
    const Node& once = job.config.nodes[job.config.index_of(name)];
    for (const TableRef& target : once.writes) {
      if (!writes_table(job, job.config.locate(once, target, date))) continue;
      const TableName table = work.slice_of(once, target, date).table;
      if (!has_lost_load(work, once, table)) continue;
      return Outcome{.kind = Outcome::Kind::blocked,
                     .reason = fmt::format("{} no longer has the rows that {} loaded", table.text(), name),
                     .hint = advice::rerun(name, date)};
    }
  }
  return std::nullopt;
}

}  // namespace daysync
