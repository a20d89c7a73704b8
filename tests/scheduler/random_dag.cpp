#include "random_dag.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace daysync::testing {

RandomDag::RandomDag(Chance& chance) {
  for (int count = 2 + chance.below(6); count > 0; --count) {
    const auto schedule = chance.among<std::string>({"00:30", "00:30", "00:30", "00:30", "00:00", "02:30",
                                                     "22:00", "mon,thu 01:30", "manual", "once", "once"});
    std::string job = fmt::format("{}, schedule: '{}', retries: {}, catch_up: 4",
                                  random_job(chance, schedule == "once"), schedule, chance.below(3));
    if (chance.one_in(8)) job += fmt::format(", start: 2024030{}", 3 + chance.below(7));
    if (chance.one_in(12)) job += ", end: 20240310";
    jobs_.push_back(job);
    names_.push_back(fmt::format("n{}", names_.size()));
  }
}

// A new table, or one whose first load is a once node's.
RandomDag::Table RandomDag::target(Chance& chance, const std::string& connection, bool once) {
  const auto loaded = std::ranges::find_if(
      tables_, [&](const Table& table) { return table.loaded_once && table.connection == connection; });
  if (!once && loaded != tables_.end() && chance.one_in(2)) {
    loaded->loaded_once = false;
    return *loaded;
  }
  return {connection, fmt::format("t{}", names_.size()), chance.one_in(2), false, once};
}

std::string RandomDag::random_job(Chance& chance, bool once) {
  const int kind = chance.below(8);
  if (kind == 0) return "kind: shell, command: x";

  // No node reads a table that a later one may write, so there is no cycle.
  std::vector<Table> inputs;
  std::ranges::copy_if(tables_, std::back_inserter(inputs), [&](const Table& table) {
    return !table.loaded_once && (kind > 2 || table.increment);
  });
  const bool reads = kind <= 4 && !inputs.empty();
  const Table input = reads ? chance.among(inputs) : Table{chance.among<std::string>({"dw", "dw", "lite"})};
  Table output = target(chance, input.connection, once);
  const std::string to = fmt::format("to: {}.{}{}", output.connection, output.name,
                                     output.partitioned ? ", partition: ds=$<bizdate>" : "");
  const std::string from = fmt::format("from: {}.s", chance.one_in(3) ? "scarce" : "src");

  std::string job;
  if (reads && kind <= 2) {
    job = fmt::format("kind: merge, key: id, from: {}.{}, {}", input.connection, input.name, to);
  } else if (reads) {
    job = fmt::format("kind: sql, connection: {}, reads: {}, sql: insert overwrite {} {} select * from {}",
                      input.connection, input.name, output.name,
                      output.partitioned ? "partition (ds=$<bizdate>)" : "",
                      chance.one_in(2) ? output.name : input.name);
  } else if (kind <= 5) {
    output.increment = true;
    job = fmt::format("kind: incremental, cursor: at, {}, {}{}", from, to,
                      chance.one_in(4) ? ", first_run: history" : "");
  } else {
    job = fmt::format("kind: {}, {}, {}", kind == 6 ? "full" : "mirror", from, to);
  }
  tables_.push_back(output);
  return job;
}

std::string RandomDag::yaml(Chance& chance) const {
  std::string text;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    std::vector<std::string> after;
    std::ranges::copy_if(names_.begin(), names_.begin() + static_cast<int>(index), std::back_inserter(after),
                         [&](const std::string&) { return chance.one_in(4); });
    text += fmt::format("{}: {{{}", names_[index], jobs_[index]);
    if (!after.empty()) text += fmt::format(", after: [{}]", fmt::join(after, ", "));
    if (chance.one_in(5)) text += ", after_previous: " + chance.among(names_);
    if (chance.one_in(15))
      text += ", recurrence: " + chance.among<std::string>({"paused", "dry-run", "skip-execution"});
    text += "}\n";
  }
  return text;
}

}  // namespace daysync::testing
