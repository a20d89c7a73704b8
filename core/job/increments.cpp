#include "core/job/increments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/advice.hpp"
#include "core/error.hpp"

namespace daysync {

std::vector<Column> increment_columns(const TableRecord& from) {
  const auto& described = from.columns();
  if (!described) {
    throw Error(ErrorCode::schema, fmt::format("there is no table {} to merge from", from.name().text()),
                "check `from`, or run the node that loads it");
  }
  std::vector<Column> columns = *described;
  if (from.publishes().empty()) return columns;
  for (const auto& [name, value] : from.publishes().back().slice.partition) {
    if (const auto position = find_column(columns, name))
      columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(*position));
  }
  return columns;
}

Increments::Increments(const Work& work, const TableRecord& table) : work_(work), table_(table) {
  for (const auto& [partition, holder] : table.holders()) held_.push_back(holder);
  std::ranges::sort(held_, {}, [](const Receipt* receipt) { return std::tie(receipt->date, receipt->id); });
}

bool Increments::available(const Receipt& increment) const {
  if (table_.holder(increment.slice.partition) != &increment) return false;
  const auto [known, added] = available_.try_emplace(increment.id);
  if (added) known->second = !table_.emptied(increment);
  return known->second;
}

const Receipt* Increments::later_covering() const {
  const BizDate date = work_.job.date;
  const auto found = std::ranges::find_if(
      held_, [&](const Receipt* held) { return held->date > date && covers(*held, date); });
  return found == held_.end() || std::ranges::count(held_, date, &Receipt::date) > 0 ? nullptr : *found;
}

bool Increments::awaits_next_load() const {
  const auto reuses_slice = [&](NodeIndex index) {
    const Node& writer = work_.job.config.nodes[index];
    return writer.kind == NodeKind::incremental && !writer.writes_one_slice_a_date;
  };
  return table_.newest_date() < work_.job.date &&
         std::ranges::count(held_, work_.job.date, &Receipt::date) == 0 &&
         std::ranges::all_of(work_.node().writers, reuses_slice);
}

bool Increments::expects(const Node& writer, BizDate date) const {
  const TableRef read = work_.job.config.locate(work_.node(), work_.node().from, date);
  const auto writes_it = [&](const TableRef& target) {
    return same_table(read, work_.job.config.locate(writer, target, date));
  };
  return !writer.schedule.once() && !writer.schedule.is_off_day(date) &&
         date >= writer.start.value_or(date) && date <= writer.end.value_or(date) &&
         std::ranges::count(work_.job.precedents.marked_done, date) == 0 &&
         std::ranges::any_of(writer.writes, writes_it);
}

std::optional<Gap> Increments::first_gap(BizDate first,
                                         const std::function<bool(const Receipt&)>& usable) const {
  const Job& job = work_.job;
  std::vector<const Receipt*> recent;
  for (const auto& receipt : table_.publishes()) {
    if (receipt.date >= first) recent.push_back(&receipt);
  }
  for (BizDate date = first; date <= job.date; ++date) {
    for (const NodeIndex index : job.node.writers) {
      const Node& writer = job.config.nodes[index];
      const auto fills = [&](const Receipt* increment) {
        const bool unfinished =
            increment->provisional && increment->date == date && !(job.provisional && date == job.date);
        return covers(*increment, date) && !unfinished && in_series_of(writer, *increment) &&
               usable(*increment);
      };
      if (expects(writer, date) && !std::ranges::any_of(recent, fills)) return gap(writer, date);
    }
  }
  return std::nullopt;
}

Gap Increments::gap(const Node& writer, BizDate date) const {
  const auto loaded = [&](const Receipt& receipt) {
    return receipt.date == date && !receipt.provisional && in_series_of(writer, receipt);
  };
  const std::string table = table_.name().text();
  if (!writer.writes_one_slice_a_date && table_.date_held({}) > date) {
    return {fmt::format("{} has moved on without {} being merged", table, date.compact()),
            advice::force(writer.name, date)};
  }
  if (std::ranges::any_of(table_.publishes(), loaded) ||
      std::ranges::any_of(table_.void_publishes(), loaded)) {
    return {fmt::format("{} no longer has the rows of {}", table, date.compact()),
            advice::rerun_only(writer.name, date)};
  }
  return {fmt::format("{} has no rows for {}, as {} has not loaded it", table, date.compact(), writer.name),
          advice::run(writer.name, date)};
}

}  // namespace daysync
