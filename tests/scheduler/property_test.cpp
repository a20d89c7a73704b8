#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "random_dag.hpp"
#include "rig.hpp"

namespace daysync::testing {
namespace {

using Filter = InstanceStore::Filter;

// Random days in the life of a random DAG, across a change to daylight saving, judged by the manual's rules.
class RandomDays {
 public:
  explicit RandomDays(unsigned seed)
      : chance_(seed),
        dag_(chance_),
        story_(dag_.yaml(chance_)),
        rig_({.nodes = story_,
              .now = "2024-03-07 00:10",
              .zone = "America/New_York",
              .workers = 1 + chance_.below(4)}) {
    rig_.on_start = [this](const Start& run) { check_start(run.instance); };
    rig_.runner = [this](const Instance& instance) { return random_outcome(instance); };
  }

  void play(int steps) {
    for (int step = 0; step < steps && !::testing::Test::HasFailure(); ++step) {
      act();
      rig_.start();
      latest_ = std::max(latest_, rig_.now);
      if (rig_.running.empty()) check_rest();
    }
    if (!::testing::Test::HasFailure()) check_that_all_can_finish();
  }

  const std::string& story() const { return story_; }
  int runs() const { return runs_; }

 private:
  const Node& node(NodeIndex index) const { return rig_.config->nodes[index]; }
  BizDate today() const { return rig_.config->zone.date_of(rig_.now); }
  void tell(const std::string& event) {
    story_ += rig_.config->zone.wall_clock(rig_.now) + " " + event + "\n";
  }

  Outcome random_outcome(const Instance& instance) {
    const int roll = healthy_ ? 20 : chance_.below(20);
    Outcome outcome = success();
    if (roll < 2) outcome = failure();
    if (roll == 2 || roll == 3) outcome = passing_fault();
    if (roll == 4) outcome = {.kind = Outcome::Kind::kept, .reason = "kept"};
    if (roll == 5 && rig_.config->find(instance.key.node)->kind == NodeKind::merge) {
      outcome = {.kind = Outcome::Kind::blocked, .reason = "a gap", .hint = "fill it"};
    }
    if (roll > 5 && !instance.provisional) last_success_[instance.key] = reruns_at_start_[instance.key];
    tell(fmt::format("  {} ends: {}", instance.key.text(), outcome.reason));
    return outcome;
  }

  void act() {
    const int roll = chance_.below(24);
    if (roll < 7 && !rig_.running.empty()) {
      const Instance ended =
          std::next(rig_.running.begin(), chance_.below(rig_.running.size()))->second.instance;
      rig_.finish(ended.key, random_outcome(ended));
    } else if (roll < 11) {
      rig_.run_until(rig_.now + std::chrono::minutes(chance_.below(30 * 60)));
    } else if (roll < 14) {
      rig_.now += std::chrono::minutes(chance_.among<int>({3, 3, 300, 600, 1440, 3000, 8000, -90, -1500}));
      tell("the clock is stepped");
    } else if (roll < 18) {
      request();
    } else if (roll < 22) {
      command();
    } else if (roll == 22) {
      const auto mode =
          chance_.among<Scheduler::Mode>({Scheduler::Mode::scheduling, Scheduler::Mode::scheduling,
                                          Scheduler::Mode::serving, Scheduler::Mode::on_request});
      tell(fmt::format("restart in mode {}", static_cast<int>(mode)));
      rig_.restart(mode_ = mode);
    } else {
      const std::string nodes = dag_.yaml(chance_);
      tell("reload\n" + nodes);
      rig_.reload(nodes);
    }
  }

  void request() {
    const BizDate last = today() - chance_.below(5);
    RunRequest request{
        .dates = {last - chance_.below(3), last}, .rerun = chance_.one_in(2), .retries = chance_.below(2)};
    if (!chance_.one_in(3)) request.nodes = {chance_.among(dag_.names())};
    request.only = request.rerun && chance_.one_in(3);
    request.force = request.rerun && !request.nodes.empty() && chance_.one_in(4);
    tell(fmt::format("{} {}-{} {} only={} force={}", request.rerun ? "rerun" : "run",
                     request.dates.first.compact(), last.compact(), fmt::join(request.nodes, ""),
                     request.only, request.force));
    if (request.rerun) ++reruns_;
    note_replays(rig_.scheduler->submit(request, rig_.now).instances);
  }

  // Making up a date of a script that has one table for all dates asks for its later dates too.
  void note_replays(const std::vector<InstanceKey>& submitted) {
    for (const InstanceKey& key : submitted) {
      const Node& own = *rig_.config->find(key.node);
      const auto earlier = [&](const InstanceKey& other) {
        return other.node == key.node && other.date < key.date;
      };
      if (own.kind == NodeKind::sql && (own.builds_on_previous || !own.writes_one_slice_a_date) &&
          std::ranges::any_of(submitted, earlier))
        ++replays_[key];
    }
  }

  void command() {
    const InstanceKey target{chance_.among(dag_.names()), today() - chance_.below(3)};
    const int roll = chance_.below(8);
    try {
      if (roll == 0) {
        tell("mark-done " + target.text());
        rig_.scheduler->mark_done(target, "by hand", rig_.now);
      } else if (roll < 3) {
        tell("cancel " + target.text());
        if (rig_.scheduler->cancel(target, rig_.now)) {
          rig_.finish(rig_.inspect(target.text()).key,
                      {.kind = Outcome::Kind::cancelled, .reason = "cancelled"});
        }
      } else {
        const auto recurrence = static_cast<Recurrence>(std::max(chance_.below(7) - 3, 0));
        tell(fmt::format("{} is set to {}", target.node, to_string(recurrence)));
        rig_.scheduler->set_recurrence(target.node, recurrence);
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::usage) << error.what();
    }
  }

  void check_start(const Instance& instance) {
    ++runs_;
    tell("  " + instance.key.text() + " starts");
    SCOPED_TRACE(instance.key.text());
    const Node& own = *rig_.config->find(instance.key.node);
    const BizDate date = instance.key.date;
    EXPECT_TRUE(date <= today());
    EXPECT_EQ(instance.provisional, date == today());
    EXPECT_TRUE(instance.named || rig_.scheduler->recurrence(own.name) == Recurrence::normal);
    if (instance.scheduled && !own.schedule.once() && mode_ == Scheduler::Mode::scheduling) {
      EXPECT_TRUE(own.schedule.due(date, rig_.config->zone) <= rig_.now) << "it runs before its time";
    }
    if (const auto success = last_success_.find(instance.key); success != last_success_.end()) {
      EXPECT_LT(success->second, reruns_ + replays_[instance.key])
          << "it runs again, with no rerun asked for";
    }
    reruns_at_start_[instance.key] = reruns_ + replays_[instance.key];
    for (const NodeIndex parent : own.parents) check_parent(node(parent), date);
    check_order(own, instance);
    check_company(own);
  }

  void check_parent(const Node& parent, BizDate date) {
    const bool once = parent.schedule.once();
    if (once && rig_.store.last_before(parent.name, today() + 1000, Filter::ever_done)) return;
    const auto found = once ? rig_.store.last_before(parent.name, today() + 1000, Filter::any)
                            : rig_.store.find({parent.name, date});
    if (!found) {
      EXPECT_TRUE(date < parent.start.value_or(date) || date > parent.end.value_or(date)) << parent.name;
      return;
    }
    EXPECT_TRUE(is_done(found->state) || found->state == State::passed) << parent.name << " is not done";
    EXPECT_FALSE(found->provisional && found->key.date < today()) << parent.name << " is only provisional";
  }

  void check_order(const Node& own, const Instance& instance) {
    const BizDate date = instance.key.date;
    const auto expect_finished = [&](const std::optional<Instance>& earlier) {
      EXPECT_TRUE(!earlier || ended_well(earlier->state)) << "it runs before " << earlier->key.text();
    };
    for (const NodeIndex other : own.after_previous)
      expect_finished(rig_.store.find({node(other).name, date - 1}));
    // A merge looks for gaps itself. A user's SQL cannot.
    if (own.builds_on_previous && own.kind == NodeKind::sql) {
      expect_finished(rig_.store.last_before(own.name, date, Filter::any));
    }
    const bool holds_one_date = own.kind == NodeKind::incremental && !own.writes_one_slice_a_date;
    if (own.builds_on_previous || holds_one_date) {
      for (const Instance& earlier : rig_.store.between(own.name, {date - 1000, date - 1}, Filter::any)) {
        EXPECT_FALSE(rig_.scheduler->can_go_on(earlier.key)) << "it overtakes " << earlier.key.text();
      }
    }
    const auto loaded = rig_.store.last_before(own.name, date, Filter::ever_done);
    if (holds_one_date && loaded && !instance.forced && !instance.ever_done) {
      for (const NodeIndex reader : own.readers)
        expect_finished(rig_.store.find({node(reader).name, loaded->key.date}));
    }
  }

  void check_company(const Node& own) {
    EXPECT_LT(std::ssize(rig_.running), rig_.config->workers);
    for (const auto& run : rig_.running) {
      const Node& other = *rig_.config->find(run.first.node);
      SCOPED_TRACE("beside " + run.first.text());
      EXPECT_FALSE(own.from.connection == "scarce" && other.from.connection == "scarce");
      EXPECT_FALSE(own.to.connection == "lite" && other.to.connection == "lite");
      if (own.name == other.name) {
        EXPECT_TRUE(own.writes_one_slice_a_date && !own.builds_on_previous && own.kind != NodeKind::sql);
      } else if (!own.writes.empty() && !other.writes.empty() && same_table(own.writes[0], other.writes[0])) {
        EXPECT_TRUE(own.writes_one_slice_a_date);
      }
    }
  }

  // Nothing runs, so each open instance must wait for a time or for a person.
  void check_rest() {
    bool blocked = false;
    for (const Instance& instance : rig_.store.open_instances()) {
      blocked = blocked || instance.reason == "a gap";
      const Instance cause = rig_.scheduler->why(instance.key, rig_.now).back();
      SCOPED_TRACE(fmt::format("{}: {}", rig_.chain(instance.key.text()), rig_.status(cause.key.text())));
      EXPECT_FALSE(rig_.inspect(instance.key.text()).reason.empty());
      EXPECT_FALSE(cause.reason.starts_with("waits for") && cause.hint.empty()) << "it waits in a circle";
      if (rig_.scheduler->can_go_on(instance.key)) {
        const Instant due =
            rig_.config->find(cause.key.node)->schedule.due(cause.key.date, rig_.config->zone);
        const Instant awaited = std::max(cause.retry_at.value_or(due), due);
        EXPECT_TRUE(awaited > rig_.now && rig_.scheduler->next_wakeup().value_or(Instant::max()) <= awaited)
            << "no timer will let it go on";
      } else {
        EXPECT_FALSE(cause.hint.empty()) << "nothing says what to do";
      }
    }
    if (!blocked && mode_ != Scheduler::Mode::on_request) check_against_a_restart();
  }

  // A scheduler that judges everything afresh finds nothing that this one has overlooked.
  void check_against_a_restart() {
    MemoryStore copy = rig_.store;
    Scheduler fresh(rig_.config, copy, mode_);
    fresh.advance(rig_.now);
    for (const auto& [instance, afresh] : copy.instances) {
      EXPECT_EQ(rig_.state(instance.text()), to_string(afresh.state))
          << instance.text() << ": " << afresh.reason;
    }
  }

  void check_that_all_can_finish() {
    tell("everything is resumed and rerun");
    healthy_ = true;
    ++reruns_;
    rig_.now = latest_;
    for (const auto& name : dag_.names()) rig_.scheduler->set_recurrence(name, Recurrence::normal);
    rig_.scheduler->submit({.dates = {day("20240220"), today()}, .nodes = dag_.names(), .rerun = true},
                           rig_.now);
    rig_.run_until(rig_.now);
    std::map<std::string, int> instances;
    for (const auto& [instance, found] : rig_.store.instances) {
      EXPECT_TRUE(is_done(found.state) || found.state == State::passed)
          << rig_.chain(instance.text()) << ": " << rig_.status(instance.text());
      EXPECT_TRUE(++instances[instance.node] == 1 || !rig_.config->find(instance.node)->schedule.once());
    }
  }

  Chance chance_;
  RandomDag dag_;
  std::string story_;
  Rig rig_;
  Scheduler::Mode mode_ = Scheduler::Mode::scheduling;
  Instant latest_;
  bool healthy_ = false;
  int runs_ = 0;
  int reruns_ = 0;
  std::map<InstanceKey, int> replays_;
  std::map<InstanceKey, int> reruns_at_start_;
  std::map<InstanceKey, int> last_success_;  // how many reruns came before the run that succeeded
};

// DAYSYNC_SCHEDULER_SEEDS=200-5000 plays other seeds.
TEST(RandomDays, NoInstanceRunsEarlyTwiceOrOutOfOrderAndNoneIsStuckWithoutAReason) {
  const char* const wanted = std::getenv("DAYSYNC_SCHEDULER_SEEDS");
  const std::string seeds = wanted == nullptr ? "0-199" : wanted;
  const int first = std::stoi(seeds);
  const int last = std::stoi(seeds.substr(seeds.find('-') + 1));
  int runs = 0;
  for (int seed = first; seed <= last; ++seed) {
    RandomDays days(seed);
    EXPECT_NO_THROW(days.play(10 + (seed % 50)));
    ASSERT_FALSE(HasFailure()) << "seed " << seed << ":\n" << days.story();
    runs += days.runs();
  }
  EXPECT_GT(runs, (last - first) * 50);
}

}  // namespace
}  // namespace daysync::testing
