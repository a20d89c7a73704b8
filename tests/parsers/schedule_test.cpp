#include "core/time/schedule.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "fixtures.hpp"

namespace daysync {
namespace {

std::string canonical(std::string_view text) {
  return Schedule::parse(text).text();
}

std::string schedule_refusal(std::string_view text) {
  return refusal_of([&] { Schedule::parse(text); });
}

std::string run_days(std::string_view schedule, std::string_view first, std::string_view last) {
  std::string days;
  for (BizDate day = date_of(first); day <= date_of(last); ++day) {
    if (!Schedule::parse(schedule).is_off_day(day - 1)) days += day.compact() + " ";
  }
  return days;
}

TEST(Schedule, ReadsWhatPeopleType) {
  EXPECT_EQ(Schedule::parse("23:59:58").time_of_day.count(), 86398);
  EXPECT_EQ(canonical("0:30"), "00:30");
  EXPECT_EQ(canonical(" 00:30:15\r\n"), "00:30:15");
  EXPECT_EQ(canonical("02:00:00"), "02:00");
  EXPECT_EQ(canonical("Mon, Thu 01:30"), "mon,thu 01:30");
  EXPECT_EQ(canonical("monday"), "mon 00:30");
  EXPECT_EQ(canonical("every Tues and Thurs at 4:05"), "tue,thu 04:05");
  EXPECT_EQ(canonical("mon-fri 00:30"), "mon,tue,wed,thu,fri 00:30");
  EXPECT_EQ(canonical("weekdays 00:30"), "mon,tue,wed,thu,fri 00:30");
  EXPECT_EQ(canonical("sat-mon 00:30"), "mon,sat,sun 00:30");
  EXPECT_EQ(canonical("LAST, 15, 01-03 00:00"), "1,2,3,15,last 00:00");
  EXPECT_EQ(canonical("daily"), "00:30");
  EXPECT_EQ(canonical("every day at 3:00"), "03:00");
  EXPECT_TRUE(Schedule::parse("Once").once());
  EXPECT_TRUE(Schedule::parse("manual").manual());
  EXPECT_EQ(canonical("once") + canonical("manual"), "oncemanual");
}

TEST(Schedule, RefusalsSayWhatToWrite) {
  EXPECT_EQ(schedule_refusal("24:00"), R"("24:00" is not a schedule: hours go from 00 to 23 | )"
                                       R"(write "00:00"; a date runs on the day after it in any case)");
  EXPECT_EQ(schedule_refusal("2:30 PM"), R"("2:30 PM" is not a schedule: times are on the 24-hour clock | )"
                                         R"(write "02:30" for 2:30 am, and "14:30" for 2:30 pm)");
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"30 0 * * *", "cron expressions are not supported"},
           {"00 30 00 ? * 1", "cron expressions are not supported"},
           {"@daily", "cron expressions are not supported"},
           {"", "it has no time of day"},
           {"2", "it has no time of day"},
           {"00:30,12:30", "it has two times, and a node runs once a day"},
           {"last fri 00:30", "it mixes weekdays with days of the month"},
           {"daily mon", "it is daily, but also names days"},
           {"0:3", R"("0:3" is not a time from 00:00 to 23:59:59)"},
           {"25:00", R"("25:00" is not a time from 00:00 to 23:59:59)"},
           {"00:60", R"("00:60" is not a time from 00:00 to 23:59:59)"},
           {"00:30:00:00", R"("00:30:00:00" is not a time from 00:00 to 23:59:59)"},
           {"32 00:30", R"("32" is not a time, a weekday or a day of the month)"},
           {"0 00:30", R"("0" is not a time, a weekday or a day of the month)"},
           {"9-3 00:30", R"("9-3" is not a time, a weekday or a day of the month)"},
           {"monthly", R"("monthly" is not a time, a weekday or a day of the month)"},
           {"once 00:30", R"("once" is not a time, a weekday or a day of the month)"}}) {
    EXPECT_EQ(schedule_refusal(text),
              fmt::format(R"("{}" is not a schedule: {} | write "00:30", "mon,thu 00:30", "mon-fri 00:30", )"
                          R"("1,last 00:30", "manual" or "once")",
                          text, cause));
  }
}

TEST(Schedule, DaysNameTheDayOfTheRun) {
  EXPECT_EQ(run_days("mon,thu 00:30", "20161113", "20161121"), "20161114 20161117 20161121 ");
  EXPECT_EQ(run_days("1,last 00:30", "20240201", "20240331"), "20240201 20240229 20240301 20240331 ");
  EXPECT_EQ(run_days("31 00:30", "20230101", "20230430"), "20230131 20230331 ");
  EXPECT_EQ(run_days("00:30", "20230101", "20230103"), "20230101 20230102 20230103 ");
}

TEST(Schedule, ADateCoversTheOffDaysBeforeIt) {
  EXPECT_EQ(Schedule::parse("mon,thu 00:30").first_date_covered_by(date_of("20161113")).iso(), "2016-11-10");
  EXPECT_EQ(Schedule::parse("1 00:30").first_date_covered_by(date_of("20240229")).iso(), "2024-02-01");
  EXPECT_EQ(Schedule::parse("00:30").first_date_covered_by(date_of("20240229")).iso(), "2024-02-29");
}

TEST(Schedule, AnyScheduleSurvivesItsTextAndItsRunsCoverEachDateOnce) {
  Dice dice(1);
  for (int round = 0; round < 200; ++round) {
    Schedule schedule{.time_of_day = std::chrono::seconds(dice.below(86'400))};
    for (int days = dice.below(4); days > 0; --days) {
      if (round % 2 == 0) schedule.weekdays.set(dice.below(7));
      if (round % 2 == 1) schedule.month_days.set(dice.below(32));
    }
    SCOPED_TRACE(schedule.text());
    const Schedule read = Schedule::parse(schedule.text());
    ASSERT_EQ(read.weekdays, schedule.weekdays);
    ASSERT_EQ(read.month_days, schedule.month_days);
    ASSERT_EQ(read.time_of_day, schedule.time_of_day);

    BizDate uncovered = schedule.first_date_covered_by(date_of("20231201"));
    for (BizDate date = uncovered; date < date_of("20240501"); ++date) {
      if (schedule.is_off_day(date)) continue;
      ASSERT_EQ(schedule.first_date_covered_by(date).iso(), uncovered.iso());
      uncovered = date + 1;
    }
  }
}

}  // namespace
}  // namespace daysync
