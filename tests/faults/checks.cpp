#include "checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/engine/receipt.hpp"
#include "notice.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

Slices stored_slices(const Stage& stage) {
  const TextRows columns = stage.query(stage.warehouse().traits().list_columns);
  const bool has_extra = std::ranges::count(columns, TextRow{"extra"}) > 0;
  Slices slices;
  for (TextRow& row :
       stage.query(fmt::format("select {}, id, qty, note, changed, {} from t order by 2, 3, 4, 5",
                               stage.recipe().partitioned ? "ds" : "''", has_extra ? "extra" : "null"))) {
    slices[row[0].value_or("NULL")].push_back({.id = std::stoll(row[1].value_or("-1")),
                                               .qty = std::stoll(row[2].value_or("-1")),
                                               .note = std::move(row[3]).value_or("NULL"),
                                               .changed = row[4].value_or("NULL"),
                                               .extra = row[5]});
  }
  return slices;
}

std::size_t count_absent(const Items& these, const Items& from) {
  Items absent;
  std::ranges::set_difference(these, from, std::back_inserter(absent));
  return absent.size();
}

// The rows that each run published, by the ledger.
std::map<std::int64_t, std::int64_t> committed_runs(const Stage& stage) {
  std::map<std::int64_t, std::int64_t> runs;
  for (const TextRow& row : stage.query("select receipt from _daysync_receipts")) {
    const Receipt receipt = receipt_from_json_text(row[0].value());
    if (receipt.action != Receipt::Action::expired) runs[receipt.run] += receipt.rows;
  }
  return runs;
}

// A shell node has no receipts.
bool left_its_mark(const Stage& stage, std::int64_t run) {
  const auto marks = stage.project().folder().path() / "marks";
  return exists(marks) && read_file(marks).contains(fmt::format("run {} ended\n", run));
}

// Empty if the run's entry is true.
std::string untruth_of(const nlohmann::json& run, const std::map<std::int64_t, std::int64_t>& committed,
                       Moment moment) {
  const auto reason = run.at("reason").get<std::string>();
  const auto receipt = committed.find(run.at("run").get<std::int64_t>());
  if (run.at("state") == "succeeded" && receipt == committed.end()) {
    const bool found_an_earlier_try = std::ranges::any_of(committed, [&](const auto& earlier) {
      return reason.starts_with(fmt::format("run {} had committed", earlier.first));
    });
    return found_an_earlier_try ? "" : "has no receipt";
  }
  if (receipt == committed.end()) return "";
  if (run.at("state") == "succeeded")
    return run.at("rows") == receipt->second ? "" : "has the wrong row count";
  const bool admits_doubt = reason.contains("could not say whether it had committed");
  return moment == Moment::after_fault && admits_doubt ? "" : "has a receipt";
}

// Everything that the daemon starts inherits the name of its tripwire.
Problems stray_processes(const Stage& stage) {
  const std::string mark = fmt::format("{}={}", tripwire_variable, stage.tripwire_socket().string());
  Problems found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string pid = entry.path().filename();
    if (pid[0] < '0' || pid[0] > '9' || std::stoi(pid) == stage.daemon().pid()) continue;
    std::string name;
    std::ifstream environment(entry.path() / "environ");
    for (std::string variable; std::getline(environment, variable, '\0');) {
      if (variable == mark && std::getline(std::ifstream(entry.path() / "comm"), name))
        found.push_back("a process is left: " + name);
    }
  }
  return found;
}

Problems stray_sessions(const Stage& stage) {
  Problems found;
  const Site& source = stage.source();
  const Site& warehouse = stage.warehouse();
  if (!warehouse.is_file() && !stage.query(warehouse.traits().network_sessions).empty())
    found.emplace_back("a session is left on the warehouse");
  if (!source.is_file() && !source.database().query(source.traits().network_sessions).empty())
    found.emplace_back("a session is left on the source");
  return found;
}

}  // namespace

Problems check_rows(Stage& stage, Moment moment) {
  if (stage.recipe().effect == Recipe::Effect::command) return {};
  Problems problems;
  stage.note_expiries();
  const int publishes = stage.publishes();
  if (publishes > 1 || (publishes < 1 && moment == Moment::after_recovery))
    problems.push_back(fmt::format("it was published {} times", publishes));

  const Slices& expected = publishes > 0 ? stage.model().after() : stage.model().before();
  Slices stored = stored_slices(stage);
  for (const auto& [slice, items] : expected) stored[slice];
  for (const auto& [slice, items] : stored) {
    const Items none;
    const Items& wanted = expected.contains(slice) ? expected.at(slice) : none;
    if (items == wanted) continue;
    problems.push_back(fmt::format("t/{} lacks {} of the {} rows, and has {} others", slice,
                                   count_absent(wanted, items), publishes > 0 ? "new" : "old",
                                   count_absent(items, wanted)));
  }
  return problems;
}

Problems check_history(const Stage& stage, Moment moment) {
  const auto history =
      nlohmann::json::parse(output_of(stage.project().command({"history", "--json", "--limit", "1000"})));
  auto unlisted = committed_runs(stage);
  const auto committed = unlisted;
  Problems problems;
  for (const auto& run : history.at("runs")) {
    const auto id = run.at("run").get<std::int64_t>();
    const auto state = run.at("state").get<std::string>();
    unlisted.erase(id);
    std::string untruth;
    if (state == "running") {
      if (stage.daemon().running()) untruth = "is over";
    } else if (stage.recipe().effect != Recipe::Effect::command) {
      untruth = untruth_of(run, committed, moment);
    } else if (state == "succeeded" && !left_its_mark(stage, id)) {
      untruth = "never got to its end";
    }
    if (!untruth.empty())
      problems.push_back(fmt::format("run {} is shown as {}, but {}", id, state, untruth));
  }
  for (const auto& [id, rows] : unlisted) problems.push_back(fmt::format("run {} is not in the history", id));
  return problems;
}

Problems check_debris(const Stage& stage) {
  Problems problems;
  const std::set<std::string> tables{"t", "fed", "_daysync_receipts"};
  for (const TextRow& row : stage.query(stage.warehouse().traits().list_tables)) {
    if (!tables.contains(row[0].value())) problems.push_back("a table is left: " + row[0].value());
  }
  const std::set<std::string> endings{".db", ".db-wal", ".db-shm", ".lock", ".sock", ".log"};
  std::vector folders{stage.state_folder()};
  if (stage.warehouse().is_file())
    folders.push_back(stage.warehouse().database().endpoint().path.parent_path());
  for (const auto& folder : folders) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (!entry.is_directory() && !endings.contains(entry.path().extension()))
        problems.push_back("a file is left: " + entry.path().filename().string());
    }
  }
  return problems;
}

Problems check_processes(const Stage& stage, std::chrono::seconds patience) {
  Problems problems;
  const auto all_gone = [&] {
    problems = stray_processes(stage);
    if (problems.empty()) problems = stray_sessions(stage);
    return problems.empty();
  };
  return eventually(all_gone, patience) ? Problems{} : problems;
}

}  // namespace daysync::testing
