#include <gmock/gmock.h>

#include "rig.hpp"

namespace daysync::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

const std::string one_node = "a: {kind: shell, command: x}";

// Each run of a node scheduled at `time`, as its date and the UTC time at which it started.
std::vector<std::string> runs_in_utc(const std::string& zone, const std::string& time,
                                     const std::string& from, std::string_view until) {
  Rig rig({.nodes = "a: {kind: shell, command: x, schedule: '" + time + "'}", .now = from, .zone = zone});
  std::vector<std::string> runs;
  rig.on_start = [&](const Start& run) {
    runs.push_back(run.instance.key.date.compact() + " at " + Zone().wall_clock(rig.now));
  };
  // A daemon is also woken between its timers, and restarted.
  for (const Instant end = rig.instant(until); rig.now < end; rig.restart()) rig.run_until(rig.now + 10min);
  return runs;
}

TEST(Calendar, ADateFallsDueOnTheNextDayAtTheNodesTime) {
  Rig rig({.nodes = one_node + "\nb: {kind: shell, command: x, schedule: '02:00'}", .zone = "Asia/Shanghai"});
  EXPECT_EQ(rig.run_until("2016-11-15 00:29:59"), "");
  EXPECT_EQ(rig.scheduler->next_wakeup(), rig.instant("2016-11-15 00:30"));
  EXPECT_EQ(rig.status("a 20161114"), "waiting: falls due at 2016-11-15 00:30:00");
  EXPECT_EQ(rig.run_until("2016-11-15 00:30"), "a 20161114");
  EXPECT_EQ(rig.run_until("2016-11-16 01:59"), "b 20161114, a 20161115");
  EXPECT_EQ(rig.status("a 20161114"), "succeeded: wrote 7 rows");
  EXPECT_EQ(rig.inspect("a 20161114").rows, 7);
}

TEST(Calendar, ATimeThatDaylightSavingSkipsRunsOnceWhenTheGapEnds) {
  EXPECT_THAT(runs_in_utc("America/New_York", "02:30", "2024-03-09 00:00", "2024-03-12 00:00"),
              ElementsAre("20240308 at 2024-03-09 07:30:00", "20240309 at 2024-03-10 07:00:00",
                          "20240310 at 2024-03-11 06:30:00"));
}

TEST(Calendar, ATimeThatDaylightSavingRepeatsRunsOnlyTheFirstTime) {
  EXPECT_THAT(runs_in_utc("America/New_York", "01:30", "2024-11-02 00:00", "2024-11-05 00:00"),
              ElementsAre("20241101 at 2024-11-02 05:30:00", "20241102 at 2024-11-03 05:30:00",
                          "20241103 at 2024-11-04 06:30:00"));
}

TEST(Calendar, ADayWithNoMidnightRunsOnce) {
  EXPECT_THAT(runs_in_utc("America/Sao_Paulo", "00:00", "2018-11-03 00:00", "2018-11-05 12:00"),
              ElementsAre("20181102 at 2018-11-03 03:00:00", "20181103 at 2018-11-04 03:00:00",
                          "20181104 at 2018-11-05 02:00:00"));
}

TEST(Calendar, ADayThatTheZoneLeftOutStillHasItsRun) {
  EXPECT_THAT(runs_in_utc("Pacific/Apia", "00:30", "2011-12-29 00:00", "2011-12-31 12:00"),
              ElementsAre("20111228 at 2011-12-29 10:30:00", "20111229 at 2011-12-30 10:00:00",
                          "20111230 at 2011-12-30 10:30:00"));
}

TEST(Calendar, YearsPassWithExactlyOneRunADate) {
  for (const char* zone : {"Europe/Berlin", "America/Havana", "Australia/Lord_Howe"}) {
    Rig rig({.nodes = "a: {kind: shell, command: x, schedule: '02:15'}",
             .now = "2023-01-02 00:00",
             .zone = zone});
    BizDate expected = day("20230101");
    rig.on_start = [&](const Start& run) {
      EXPECT_EQ(run.instance.key.date.iso(), expected.iso()) << zone;
      ++expected;
    };
    rig.run_until("2026-01-01 12:00");
    EXPECT_EQ(expected.iso(), "2026-01-01") << zone;
  }
}

TEST(Calendar, AClockSteppedBackRepeatsNothing) {
  Rig rig({.nodes = one_node});
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "a 20161114, a 20161115");
  rig.set_clock("2016-11-13 00:00");
  EXPECT_EQ(rig.run_until("2016-11-15 12:00"), "");
  rig.restart();
  EXPECT_EQ(rig.run_until("2016-11-17 01:00"), "a 20161116");
}

TEST(Calendar, AClockSteppedForwardMissesNothing) {
  Rig rig({.nodes = one_node});
  EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "a 20161114");
  rig.set_clock("2016-11-18 00:10");
  EXPECT_EQ(rig.drain(), "a 20161115, a 20161116");
  EXPECT_EQ(rig.run_until("2016-11-18 01:00"), "a 20161117");
}

TEST(Calendar, AClockThatWasYearsAheadDoesNotSilenceTheSchedule) {
  Rig rig({.nodes = one_node});
  rig.run_until("2016-11-15 01:00");
  rig.set_clock("2036-11-15 01:00");
  rig.drain();
  rig.set_clock("2016-11-15 02:00");
  EXPECT_EQ(rig.run_until("2016-11-17 01:00"), "a 20161115, a 20161116");
  EXPECT_THAT(rig.scheduler->notices(), IsEmpty());
}

TEST(Calendar, DatesThatRanUnderAWrongClockAreNoticed) {
  Rig rig({.nodes = one_node, .now = "2036-11-15 01:00"});
  EXPECT_EQ(rig.drain(), "a 20361114");
  rig.set_clock("2016-11-15 01:00");
  EXPECT_EQ(rig.drain(), "");
  const auto notices = rig.scheduler->notices();
  ASSERT_EQ(notices.size(), 1);
  EXPECT_EQ(notices[0].message, "its schedule has already reached 20361114, but today is 20161115");
  EXPECT_EQ(notices[0].hint, "check the clock; if it is right now, give the node a new `start`");
  rig.reload("a: {kind: shell, command: x, start: 20161114}");
  EXPECT_EQ(rig.drain(), "a 20161114");
  EXPECT_THAT(rig.scheduler->notices(), IsEmpty());
}

TEST(Calendar, DatesMissedWhileDownRunInOrder) {
  Rig rig({.nodes = one_node + "\nb: {kind: shell, command: x, after: a}", .workers = 1});
  rig.run_until("2016-11-15 01:00");
  rig.set_clock("2016-11-18 09:00");
  rig.restart();
  EXPECT_EQ(rig.drain(), "a 20161115, b 20161115, a 20161116, b 20161116, a 20161117, b 20161117");
}

TEST(Calendar, ADateThatWasNotYetDueAtTheFirstStartIsNotForgotten) {
  Rig rig({.nodes = one_node});
  EXPECT_EQ(rig.drain(), "");
  rig.set_clock("2016-11-17 09:00");
  rig.restart();
  EXPECT_EQ(rig.drain(), "a 20161114, a 20161115, a 20161116");
}

TEST(Calendar, AGapAsLongAsCatchUpIsMadeUp) {
  Rig rig({.nodes = "a: {kind: shell, command: x, catch_up: 3}"});
  rig.run_until("2016-11-15 01:00");
  rig.set_clock("2016-11-18 09:00");
  EXPECT_EQ(rig.drain(), "a 20161115, a 20161116, a 20161117");
  EXPECT_THAT(rig.scheduler->notices(), IsEmpty());
}

TEST(Calendar, ALongerGapIsLeftForAPersonUntilItIsFilled) {
  Rig rig({.nodes = "a: {kind: shell, command: x, catch_up: 3}"});
  rig.run_until("2016-11-15 01:00");
  rig.set_clock("2016-11-21 09:00");
  EXPECT_EQ(rig.run_until("2016-11-22 01:00"), "a 20161121");
  rig.restart();
  const auto notices = rig.scheduler->notices();
  ASSERT_EQ(notices.size(), 1);
  EXPECT_EQ(notices[0].message,
            "6 missed dates from 20161115 to 20161120 are left for a person, as catch_up is 3");
  EXPECT_EQ(notices[0].hint, "daysync run --date 20161115 --to 20161120 a");

  rig.run("20161115-20161118", {"a"});
  EXPECT_EQ(rig.scheduler->notices().size(), 1);
  rig.run("20161119-20161120", {"a"});
  EXPECT_THAT(rig.scheduler->notices(), IsEmpty());
}

TEST(Calendar, StartAndEndBoundTheScheduleHoweverLongTheGap) {
  Rig rig({.nodes = R"(a: {kind: shell, command: x, start: 20160101, end: 20160102}
                       b: {kind: shell, command: x, start: 20161116})"});
  EXPECT_EQ(rig.run_until("2016-11-17 01:00"), "a 20160101, a 20160102, b 20161116");
  EXPECT_THAT(rig.scheduler->notices(), IsEmpty());
}

TEST(Calendar, AnEarlierStartRunsOnlyTheNewDates) {
  Rig rig({.nodes = "a: {kind: shell, command: x, start: 20161113}"});
  EXPECT_EQ(rig.run_until("2016-11-15 01:00"), "a 20161113, a 20161114");
  rig.reload("a: {kind: shell, command: x, start: 20161111}");
  EXPECT_EQ(rig.drain(), "a 20161111, a 20161112");
}

TEST(Calendar, ADateRunByHandBeforeItsTimeIsNotRunAgain) {
  Rig rig({.nodes = one_node + "\nb: {kind: shell, command: x, after: a}", .now = "2016-11-15 00:10"});
  EXPECT_EQ(rig.run("20161114", {"a"}), "a 20161114");
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "b 20161114, a 20161115, b 20161115");
}

TEST(Calendar, ARunByHandThatIsUnderWayAtItsTimeCountsAsTheDatesRun) {
  Rig rig({.nodes = one_node, .now = "2016-11-15 00:10"});
  rig.submit("20161114");
  EXPECT_EQ(rig.start(), "a 20161114");
  rig.set_clock("2016-11-15 00:31");
  EXPECT_EQ(rig.run_until("2016-11-15 23:00"), "");
  EXPECT_EQ(rig.state("a 20161114"), "succeeded");
}

TEST(Calendar, ADateThatFailedByHandStillHasItsScheduledRun) {
  Rig rig({.nodes = one_node, .now = "2016-11-15 00:10"});
  rig.runner = ending({"a 20161114"});
  EXPECT_EQ(rig.run("20161114"), "a 20161114");
  EXPECT_EQ(rig.run_until("2016-11-15 23:00"), "a 20161114");
}

TEST(Calendar, ARunForTodayIsProvisionalAndRunsAgain) {
  Rig rig({.nodes = one_node + "\nb: {kind: shell, command: x, after: a, schedule: '00:10'}"});
  rig.run_until("2016-11-15 12:00");
  EXPECT_EQ(rig.run("20161115"), "a 20161115, b 20161115");
  EXPECT_TRUE(rig.inspect("a 20161115").provisional);
  rig.restart();
  EXPECT_EQ(rig.run_until("2016-11-16 00:29"), "") << "b must not build on a's provisional rows";
  EXPECT_EQ(rig.status("a 20161115"),
            "succeeded: wrote 7 rows, before the day had ended | daysync run --date 20161115 a");
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "a 20161115, b 20161115");
  EXPECT_FALSE(rig.inspect("a 20161115").provisional);
}

TEST(Calendar, AProvisionalRunThatOutlastsItsDayRunsAgain) {
  Rig rig({.nodes = one_node});
  rig.run_until("2016-11-15 23:00");
  rig.submit("20161115");
  EXPECT_EQ(rig.start(), "a 20161115");
  rig.set_clock("2016-11-16 00:40");
  EXPECT_EQ(rig.start(), "");
  EXPECT_EQ(rig.drain(), "a 20161115");
  EXPECT_FALSE(rig.inspect("a 20161115").provisional);
}

TEST(Calendar, WhatIsBuiltAfterMidnightOnProvisionalRowsIsBuiltAgain) {
  Rig rig({.nodes = one_node + "\nb: {kind: shell, command: x, after: a}"});
  rig.run_until("2016-11-15 23:00");
  rig.submit("20161115");
  EXPECT_EQ(rig.start(), "a 20161115");
  rig.set_clock("2016-11-16 00:05");
  rig.drain();
  EXPECT_EQ(rig.run_until("2016-11-16 01:00"), "a 20161115, b 20161115");
}

TEST(Calendar, OffDaysPassAndLetDescendantsRun) {
  Rig rig({.nodes = R"(a: {kind: shell, command: x, schedule: 'thu 00:30'}
                       b: {kind: shell, command: x, after: a})"});
  EXPECT_EQ(rig.run_until("2016-11-17 01:00"), "b 20161114, b 20161115, a 20161116, b 20161116");
  EXPECT_EQ(rig.status("a 20161114"), "passed: an off day of the schedule \"thu 00:30\"");
}

TEST(Calendar, AManualNodeRunsOnlyWhenAsked) {
  Rig rig({.nodes = R"(a: {kind: shell, command: x, schedule: manual}
                       b: {kind: shell, command: x, after: a})"});
  EXPECT_EQ(rig.run_until("2016-11-15 12:00"), "");
  EXPECT_FALSE(rig.scheduler->can_go_on(key("b 20161114")));
  EXPECT_EQ(rig.status("a 20161114"),
            "waiting: its schedule is manual, and nobody has asked for it | daysync run --date 20161114 a");
  EXPECT_EQ(rig.run("20161114", {"a"}), "a 20161114, b 20161114");
}

TEST(Calendar, NothingFallsDueWhileOnlyServing) {
  Rig rig({.nodes = one_node, .mode = Scheduler::Mode::serving});
  EXPECT_EQ(rig.run_until("2016-11-20 00:00"), "");
  EXPECT_EQ(rig.scheduler->next_wakeup(), std::nullopt);
  EXPECT_EQ(rig.run("20161114"), "a 20161114");
}

}  // namespace
}  // namespace daysync::testing
