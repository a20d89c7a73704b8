// Plays random days through the real binary, and compares every table with a model after each step.
// DAYSYNC_MODEL_SEED picks other days.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <ranges>

#include "changing_source.hpp"
#include "tests/support/project.hpp"
#include "tests/support/route.hpp"

namespace daysync::testing {
namespace {

constexpr int steps = 45;
const std::vector<std::string> daily_nodes{"snapshot",    "latest",    "mirror",       "mirror_daily",
                                           "log",         "log_merge", "log_snapshot", "delta",
                                           "delta_merge", "report",    "announce"};

class RandomDays : public ::testing::TestWithParam<Route> {
 protected:
  static unsigned seed() {
    const char* chosen = std::getenv("DAYSYNC_MODEL_SEED");
    const auto [source, warehouse] = GetParam();
    return (chosen == nullptr ? 0 : static_cast<unsigned>(std::stoul(chosen)) * 10) +
           (static_cast<unsigned>(source) * 3) + static_cast<unsigned>(warehouse);
  }

  RandomDays() {
    // One worker, so that the history gives the order in which the runs took effect.
    project_.configure(fmt::format(
        "timezone: UTC\nstate_dir: state\nworkers: 1\nconnections:\n  rds: \"{}\"\n  dw: \"{}\"\nnodes:{}",
        source_.database().url(), warehouse_.url(), WarehouseModel::nodes));
  }

  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  const std::string& any_node() { return daily_nodes[pick(static_cast<int>(daily_nodes.size()))]; }

  ProcessResult command(const Project::Arguments& arguments) {
    diary_ += fmt::format("daysync {}\n", fmt::join(arguments, " "));
    auto result = project_.daysync(arguments);
    EXPECT_LE(result.exit_code, 1) << result;
    return result;
  }

  std::vector<nlohmann::json> new_runs() {
    const auto history =
        nlohmann::json::parse(output_of(project_.command({"history", "--json", "--limit", "1000"})));
    std::vector<nlohmann::json> runs;
    std::ranges::copy_if(history.at("runs"), std::back_inserter(runs),
                         [&](const auto& run) { return run.at("run") > last_run_; });
    std::ranges::sort(runs, {}, [](const nlohmann::json& run) { return run.at("run").get<int>(); });
    if (!runs.empty()) last_run_ = runs.back().at("run");
    return runs;
  }

  // Returns the nodes that ran.
  std::set<std::string> play_new_runs() {
    std::set<std::string> nodes;
    for (const auto& run : new_runs()) {
      const std::string node = run.at("node");
      const std::string state = run.at("state");
      int day = 0;
      while (date_of_day(day) != run.at("bizdate").get<std::string>()) ++day;
      diary_ +=
          fmt::format("  {} {} {}: {}\n", node, date_of_day(day), state, run.at("reason").get<std::string>());
      if (const auto expected = model_.play(node, day, source_.model())) {
        EXPECT_EQ(state, *expected) << run.dump();
      } else {
        EXPECT_THAT(state, ::testing::AnyOf("succeeded", "kept", "passed")) << run.dump();
      }
      if (node == "announce") announced_ += date_of_day(day) + "\n";
      nodes.insert(node);
    }
    return nodes;
  }

  void compare_tables() {
    std::string sql;
    std::vector<std::string> expected;
    for (const auto& [name, table] : model_.tables()) {
      const bool partitioned = !table.slices.contains(whole);
      sql += fmt::format("select '{0}', {1}, id, {2} from {0};", name, partitioned ? "ds" : "'-'",
                         fmt::join(table.columns, ", "));
      for (const auto& [slice, rows] : table.slices) {
        for (const auto& [id, row] : rows) {
          auto& line = expected.emplace_back(
              fmt::format("{}|{}|{}", name, partitioned ? date_of_day(slice) : "-", id));
          for (const auto& column : table.columns)
            line += "|" + (row.cells.contains(column) ? row.cells.at(column) : "NULL");
        }
      }
    }
    auto actual = warehouse_.lines(sql);
    std::ranges::sort(actual);
    std::ranges::sort(expected);
    EXPECT_THAT(actual, ::testing::ContainerEq(expected));
    EXPECT_EQ(read_file(project_.folder().path() / "announced"), announced_);
  }

  void next_day() {
    source_.change_rows(++today_);
    command({"run", "--date", date_of_day(today_)});
    const auto ran = play_new_runs();
    for (const char* node : {"snapshot", "latest", "mirror", "mirror_daily", "log"}) {
      EXPECT_NE(ran.contains(node), parked_.contains(node)) << node;
    }
  }

  void rerun_something() {
    const int first = pick(today_ + 1);
    Project::Arguments arguments{pick(3) == 0 ? "run" : "rerun", "--date", date_of_day(first), "--to",
                                 date_of_day(std::min(today_, first + pick(3)))};
    if (pick(2) == 0) arguments.push_back(any_node());
    if (arguments.front() == "rerun" && pick(4) == 0) arguments.emplace_back("--only");
    command(arguments);
    play_new_runs();
  }

  void park_or_resume() {
    const bool resume = !parked_.empty() && pick(2) == 0;
    const std::string node = resume ? *parked_.begin() : any_node();
    EXPECT_EQ(command({resume ? "resume" : (pick(2) == 0 ? "skip" : "pause"), node}).exit_code, 0);
    if (resume) {
      parked_.erase(node);
    } else {
      parked_.insert(node);
    }
  }

  void lose_state() {
    diary_ += "the state folder is lost\n";
    std::filesystem::remove_all(project_.folder().path() / "state");
    parked_.clear();
    last_run_ = 0;
    EXPECT_FALSE(new_runs().empty());
  }

  void step() {
    const int choice = pick(20);
    if (choice < 7) {
      next_day();
    } else if (choice < 12) {
      rerun_something();
    } else if (choice < 14) {
      source_.change_rows(pick(today_ + 2));
      rerun_something();
    } else if (choice < 16) {
      source_.change_schema();
    } else if (choice < 19) {
      park_or_resume();
    } else {
      lose_state();
    }
  }

  std::mt19937 random_{seed()};
  ChangingSource source_{GetParam().source, random_};
  TestDatabase warehouse_{GetParam().warehouse};
  Project project_{DAYSYNC_BINARY};
  WarehouseModel model_;
  std::set<std::string> parked_;
  int today_ = -1;
  int last_run_ = 0;
  std::string announced_;
  std::string diary_;
};

TEST_P(RandomDays, EveryTableMatchesTheModelAfterEachStep) {
  next_day();
  for (int done = 0; done < steps; ++done) {
    step();
    compare_tables();
    ASSERT_FALSE(HasFailure()) << "seed " << seed() << ":\n" << diary_;
  }

  // Whatever was skipped, held or lost, one command then completes every date.
  for (const auto& node : parked_) command({"resume", node});
  const auto result = command({"run", "--date", date_of_day(0), "--to", date_of_day(today_)});
  play_new_runs();
  compare_tables();
  EXPECT_EQ(result.exit_code, 0) << result;
  EXPECT_EQ(model_.tables().at("log_snapshot").slices.size(), today_ + 1);
  ASSERT_FALSE(HasFailure()) << "seed " << seed() << ":\n" << diary_;
}

INSTANTIATE_TEST_SUITE_P(From, RandomDays, ::testing::ValuesIn(all_routes()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing
