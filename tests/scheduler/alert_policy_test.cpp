#include "core/alerts/alert_policy.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "core/schedule/board.hpp"
#include "rig.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The rig, driven as the engine drives the scheduler and the policy. Only their wakeups move the clock.
class Night : public Rig {
 public:
  explicit Night(Scene scene) : Rig(std::move(scene)) { event(); }

  // The alerts up to then, as "15 00:34 title [struck retrying held]".
  std::vector<std::string> until(std::string_view wall_clock) {
    const Instant limit = instant(wall_clock);
    event();
    while (true) {
      const auto ends =
          std::ranges::find_if(running, [&](const auto& run) { return run.first.node != hanging; });
      if (ends != running.end()) {
        finish(InstanceKey(ends->first), runner(ends->second.instance));
      } else {
        const Instant next = std::min(scheduler->next_wakeup().value_or(Instant::max()),
                                      policy.next_wakeup().value_or(Instant::max()));
        if (next > limit) break;
        if (next <= now) throw std::logic_error("the next wakeup is not in the future");
        now = next;
        ++wakeups;
      }
      event();
    }
    now = limit;
    return std::exchange(told, {});
  }

  void crash() {
    restart();
    policy = AlertPolicy(policy.memory());
  }
  void rerun_failed() { scheduler->submit({.dates = all_dates, .rerun = true, .failed = true}, now); }

  AlertPolicy policy{{}};
  std::vector<Notice> notices;
  std::string hanging;  // a node whose runs do not end
  std::vector<std::string> told;
  int wakeups = 0;

 private:
  void event() {
    start();
    if (!policy.review_is_due(!running.empty(), now)) return;
    std::vector<Notice> all = notices;
    for (const TableRemark& remark : config->remarks) all.push_back({remark.node, remark.message});
    for (const Alert& alert : policy.review(
             {*config, *scheduler, store, Scheduler::Mode::scheduling, all, !running.empty(), now})) {
      std::string line = config->zone.wall_clock(now).substr(8, 8) + " " + alert.title;
      for (const RootCause& cause : alert.causes) {
        line += fmt::format(" [{} {} {}]", cause.struck.size(), cause.retrying.size(), cause.held.size());
      }
      told.push_back(line);
    }
  }
};

Outcome outage() {
  return {.reason = "no answer", .retryable = true, .cause = "src is down"};
}

std::string many_copies(int count, std::string_view keys = "") {
  std::string nodes;
  for (int i = 0; i < count; ++i)
    nodes += fmt::format("t{0}: {{kind: full, from: src.t{0}, to: dw.t{0}{1}}}\n", i, keys);
  return nodes;
}

std::string shell_node(std::string_view name, std::string_view keys = "") {
  return fmt::format("{}: {{kind: shell, command: x, {}}}\n", name, keys);
}

const char* const table_group = R"(ods: {kind: full, from: src.*, to: "dw.${table}"})";

std::vector<KnownTable> known_tables(int count, int vanished = 0) {
  std::vector<KnownTable> tables;
  tables.reserve(count);
  for (int i = 0; i < count; ++i)
    tables.push_back({.name = {.name = fmt::format("t{}", i)}, .vanished = i < vanished});
  return tables;
}

TEST(Alerts, AGroupWhoseSourceIsDownIsToldOfByItsRunsAlone) {
  Night night({.nodes = table_group});
  night.list("ods", known_tables(3), "no answer");
  night.runner = [](const Instance&) { return outage(); };
  EXPECT_THAT(night.until("2016-11-15 03:00:00"), ElementsAre("15 00:34 src is down [3 0 0]"));
  night.runner = ending({});
  night.rerun_failed();
  EXPECT_THAT(night.until("2016-11-15 03:05:00"), ElementsAre("15 03:00 recovered"));
  // The source serves its tables, but still does not list them.
  EXPECT_THAT(night.until("2016-11-18 00:00:00"), ElementsAre("15 03:10 a person is needed for ods [0 0 0]"));
}

TEST(Alerts, AGroupThatWasNeverListedRecoversWhenItsTablesHaveRun) {
  Night night({.nodes = table_group});
  night.runner = [](const Instance&) { return outage(); };
  EXPECT_THAT(night.until("2016-11-16 03:00:00"), ElementsAre("15 00:34 src is down [1 0 0]"));
  night.runner = ending({});
  night.list("ods", known_tables(3));
  EXPECT_THAT(night.until("2016-11-16 04:00:00"), IsEmpty());  // the first night is still owed
  night.rerun_failed();
  EXPECT_THAT(night.until("2016-11-18 00:00:00"), ElementsAre("16 04:00 recovered"));
}

TEST(Alerts, TablesThatVanishTogetherShareOneAlert) {
  Night night({.nodes = table_group});
  night.list("ods", known_tables(20, 15));
  EXPECT_THAT(night.until("2016-11-17 00:00:00"), ElementsAre(::testing::StartsWith("15 00:01 10 notices")));
}

TEST(Alerts, OneMessageOfAServerIsOneAlertButDoesNotSilenceANodeThatBeginsToFailLater) {
  Night night({.nodes = many_copies(300) + shell_node("noon", "schedule: '12:00'") + shell_node("last")});
  night.runner = [](const Instance& instance) {
    return instance.key.text() == "last 20161114" ? success() : Outcome{.reason = "dw: permission denied"};
  };
  EXPECT_THAT(night.until("2016-11-18 00:00:00"), ElementsAre("15 00:30 300 nodes failed alike [300 0 0]",
                                                              "16 00:30 302 nodes failed alike [602 0 0]"));
}

TEST(Alerts, CommandsThatFailAlikeAreOneAlertOnlyIfTheyFailTogether) {
  Night night({.nodes = shell_node("a") + shell_node("b", "schedule: '00:35'") +
                        shell_node("c", "schedule: '06:00'")});
  night.runner = [](const Instance&) { return failure(); };
  EXPECT_THAT(night.until("2016-11-18 00:00:00"),
              ElementsAre("15 00:30 a failed [1 0 0]", "15 06:00 3 nodes failed alike [3 0 0]"));
}

TEST(Alerts, ThreeHundredTablesAndOneOutageAreOneAlertAndOneRecovery) {
  Night night({.nodes = many_copies(300) + shell_node("report", "after: [t1, t2]")});
  night.runner = [](const Instance&) { return outage(); };
  EXPECT_THAT(night.until("2016-11-15 03:00:00"), ElementsAre("15 00:34 src is down [300 0 1]"));
  night.crash();
  night.rerun_failed();
  EXPECT_THAT(night.until("2016-11-16 03:00:00"), IsEmpty());

  night.runner = ending({});
  night.rerun_failed();
  EXPECT_THAT(night.until("2016-11-18 03:00:00"), ElementsAre("16 03:00 recovered"));
  EXPECT_THAT(night.policy.memory().incidents, IsEmpty());
}

TEST(Alerts, RetriesThatEndHoursApartAreOneAlertThatDoesNotWaitForThem) {
  Night night({.nodes = shell_node("quick") + shell_node("slow", "retry_delay: 2h") +
                        shell_node("later", "schedule: '09:00'")});
  night.runner = [](const Instance&) { return outage(); };
  EXPECT_THAT(night.until("2016-11-15 12:00:00"), ElementsAre("15 00:35 src is down [1 1 0]"));
}

TEST(Alerts, AFaultThatARetryOutlivesIsNotTold) {
  Night night({.nodes = shell_node("a")});
  night.runner = [](const Instance& instance) { return instance.failures < 2 ? outage() : success(); };
  EXPECT_THAT(night.until("2016-11-17 00:00:00"), IsEmpty());
}

TEST(Alerts, ALongRunDelaysAnAlertByAMinuteAndACrashInThatMinuteLosesNothing) {
  Night night({.nodes = shell_node("a") + shell_node("long")});
  night.runner = ending({"a 20161114"});
  night.hanging = "long";
  EXPECT_THAT(night.until("2016-11-15 00:30:30"), IsEmpty());
  night.crash();
  EXPECT_THAT(night.until("2016-11-15 06:00:00"), ElementsAre("15 00:31 a failed [1 0 0]"));
  EXPECT_EQ(night.wakeups, 2);
}

TEST(Alerts, AFaultThatComesBackIsToldAgainThoughTheOldDateWasNeverMended) {
  Night night({.nodes = shell_node("a")});
  night.runner = ending({"a 20161114", "a 20161115", "a 20161117"}, outage());
  EXPECT_THAT(night.until("2016-11-19 12:00:00"),
              ElementsAre("15 00:34 src is down [1 0 0]", "18 00:34 src is down [3 0 0]"));
}

TEST(Alerts, ManyDistinctCausesAtOnceDoNotFloodTheChannel) {
  Night night({.nodes = many_copies(40)});
  night.runner = [](const Instance& instance) { return Outcome{.reason = "no column " + instance.key.node}; };
  const auto told = night.until("2016-11-15 12:00:00");
  ASSERT_EQ(told.size(), AlertPolicy::most_alerts_at_once);
  EXPECT_EQ(told.front(), "15 00:30 t0 failed [1 0 0]");
  EXPECT_THAT(told.back(), ::testing::StartsWith("15 00:30 31 more causes"));
}

TEST(Alerts, WhatNeedsAPersonIsToldUnlessThatPersonParkedIt) {
  Night night({.nodes = shell_node("gate", "schedule: manual") + shell_node("b", "after: gate") +
                        shell_node("merge") + shell_node("parked", "recurrence: paused") +
                        shell_node("c", "after: parked")});
  night.runner =
      ending({"merge 20161114"}, {.kind = Outcome::Kind::blocked, .reason = "a gap", .hint = "fill it"});
  EXPECT_THAT(night.until("2016-11-15 12:00:00"),
              ElementsAre("15 00:30 gate has not run [1 0 1]", "15 00:30 merge is blocked [1 0 0]"));
}

TEST(Alerts, AFailureThatAPersonSawIsToldOnlyOnceItHoldsBackTheSchedule) {
  Night night({.nodes = shell_node("a", "after_previous: a"), .now = "2016-11-15 01:00:00"});
  EXPECT_THAT(night.until("2016-11-15 12:00:00"), IsEmpty());
  night.runner = ending({"a 20161114"}, {.reason = "wrong", .seen = true});
  night.submit("20161114", {.rerun = true});
  EXPECT_THAT(night.until("2016-11-16 12:00:00"), ElementsAre("16 00:30 a failed [1 0 1]"));
}

TEST(Alerts, ANodeThatLeavesTheFileHasNotRecovered) {
  Night night({.nodes = shell_node("a") + shell_node("b")});
  night.runner = ending({"a 20161114"});
  EXPECT_EQ(night.until("2016-11-15 12:00:00").size(), 1);
  night.reload(shell_node("b"));
  EXPECT_THAT(night.until("2016-11-16 12:00:00"), IsEmpty());
  EXPECT_THAT(night.policy.memory().incidents, IsEmpty());
}

TEST(Alerts, NoticesThatLastAreToldOnceAndJoinTheCauseThatTheyShare) {
  Night night({.nodes = shell_node("a")});
  night.notices = {{.message = "starting up"}};
  EXPECT_THAT(night.until("2016-11-15 00:00:30"), IsEmpty());
  night.notices = {{.node = "x", .message = "40 missed dates"}, {.node = "y", .message = "50 missed dates"}};
  EXPECT_THAT(night.until("2016-11-15 00:10:00"),
              ElementsAre("15 00:01 a person is needed for x and 1 more [0 0 0]"));
  night.notices.clear();
  EXPECT_THAT(night.until("2016-11-15 00:29:30"), ElementsAre("15 00:10 recovered"));

  night.runner = [](const Instance&) { return outage(); };
  night.notices = {{.message = "cannot list the tables", .cause = outage().cause}};
  EXPECT_THAT(night.until("2016-11-17 00:00:00"), ElementsAre("15 00:34 src is down [1 0 0]"));
}

TEST(Deadlines, OneAlertCoversAllThatAreLateAndOneRecoveryCoversItAndItsCause) {
  Night night({.nodes = many_copies(3, ", deadline: '07:00'") +
                        shell_node("report", "after: t0, deadline: '07:00'")});
  night.runner = ending({"t0 20161114", "t1 20161114"}, outage());
  EXPECT_THAT(
      night.until("2016-11-15 08:00:00"),
      ElementsAre(
          "15 00:34 src is down [2 0 1]",
          "15 07:00 the deadline of 2016-11-15 07:00:00 was missed by t0 20161114 and 2 more [2 0 1]"));
  EXPECT_EQ(night.wakeups, 4);
  night.runner = ending({});
  night.rerun_failed();
  EXPECT_THAT(night.until("2016-11-18 08:00:00"), ElementsAre("15 08:00 recovered"));
}

TEST(Deadlines, FollowTheWallClockAcrossDaylightSavingOnceADay) {
  const auto hours_told = [](const char* keys, const char* from, const char* to) {
    Night night({.nodes = shell_node("a", keys), .now = from, .zone = "America/New_York"});
    night.hanging = "a";
    std::vector<std::string> told = night.until(to);
    for (std::string& line : told) line.resize(8);
    return told;
  };
  EXPECT_THAT(hours_told("deadline: '02:30'", "2016-03-12 00:00:00", "2016-03-14 12:00:00"),
              ElementsAre("12 02:30", "13 03:00", "14 02:30"));
  EXPECT_THAT(
      hours_told("schedule: '02:10', deadline: '02:30'", "2016-03-13 00:00:00", "2016-03-13 12:00:00"),
      ElementsAre("13 03:20"));
  EXPECT_THAT(hours_told("deadline: '01:30'", "2016-11-05 00:00:00", "2016-11-07 12:00:00"),
              ElementsAre("05 01:30", "06 01:30", "07 01:30"));
  EXPECT_THAT(
      hours_told("schedule: '22:00', deadline: '02:00'", "2016-11-15 12:00:00", "2016-11-16 12:00:00"),
      ElementsAre("16 02:00"));
}

TEST(Deadlines, DowntimeOverOneIsToldOnceAtTheStartEvenIfThatIsAnOffDay) {
  Night night({.nodes = shell_node("a", "schedule: 'tue,wed 00:30', deadline: '07:00'")});
  EXPECT_THAT(night.until("2016-11-15 12:00:00"), IsEmpty());
  night.set_clock("2016-11-18 09:00:00");
  night.crash();
  EXPECT_THAT(night.until("2016-11-30 00:00:00"),
              ElementsAre("18 09:00 the deadline of 2016-11-16 07:00:00 was missed by a 20161115",
                          "18 09:00 recovered"));
}

TEST(Deadlines, DoNotApplyToOffDaysParkedNodesOrTheTimeBeforeTheFirstStart) {
  const std::string due = "deadline: '07:00', after: slow, ";
  Night night({.nodes = shell_node("slow") + shell_node("off", due + "schedule: 'sun 00:30'") +
                        shell_node("paused", due + "recurrence: paused") +
                        shell_node("dry", due + "recurrence: dry-run") +
                        shell_node("skipped", due + "recurrence: skip-execution") +
                        shell_node("ended", due + "end: 2016-11-14") +
                        shell_node("by_hand", due + "schedule: manual"),
               .now = "2016-11-15 09:00:00"});
  night.hanging = "slow";
  EXPECT_THAT(night.until("2016-11-19 12:00:00"), IsEmpty());
}

TEST(Deadlines, AForgottenPauseIsNamedByTheNodeThatItMakesLate) {
  Night night(
      {.nodes = shell_node("a", "recurrence: paused") + shell_node("b", "after: a, deadline: '07:00'")});
  EXPECT_THAT(night.until("2016-11-15 08:00:00"),
              ElementsAre("15 07:00 the deadline of 2016-11-15 07:00:00 was missed by b 20161114 [1 0 1]"));
  night.set_clock("2016-11-15 06:00:00");
  EXPECT_THAT(night.until("2016-11-15 08:00:00"), IsEmpty());
}

TEST(Alerts, OnRandomNightsEveryFailureIsCoveredByOneIncidentAndAllEndInRecovery) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string nodes;
    for (unsigned i = 0; i < 8; ++i) {
      nodes += shell_node(fmt::format("n{}", i),
                          fmt::format("deadline: '07:00', retry_delay: {}m, after: [{}]", 1 + random() % 200,
                                      i > 2 ? fmt::format("n{}", random() % i) : ""));
    }
    Night night({.nodes = nodes});
    night.runner = [&](const Instance&) {
      return std::array{success(), success(), outage(), outage(), outage(), failure()}.at(random() % 6);
    };
    for (int date = 15; date < 22; ++date) {
      if (random() % 2 == 0) night.crash();
      if (random() % 3 == 0) night.rerun_failed();
      night.until(fmt::format("2016-11-{} 23:59:00", date));
      for (const Instance& failed : night.store.failed_instances()) {
        EXPECT_TRUE(std::ranges::any_of(night.policy.memory().incidents, [&](const Incident& incident) {
          return incident.struck.contains(failed.key) && !incident.title.starts_with("the deadline");
        })) << failed.key.text();
      }
    }
    const bool troubled = !night.policy.memory().incidents.empty();
    night.runner = ending({});
    night.rerun_failed();
    EXPECT_EQ(night.until("2016-11-23 00:00:00").size(), troubled ? 1 : 0);
    EXPECT_THAT(night.policy.memory().incidents, IsEmpty());
  }
}

}  // namespace
}  // namespace daysync::testing
