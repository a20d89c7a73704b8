#include <fmt/format.h>

#include "reading.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class MysqlWindow : public MysqlTest {
 protected:
  enum class Reach : std::uint8_t { day, history };

  // The rows' ids count from 1. TIMESTAMP literals are in UTC.
  void fill(const std::string& type, const Lines& literals, const std::string& index = ", key (c)") {
    std::string script = fmt::format(
        "set sql_mode = 'ALLOW_INVALID_DATES'; drop table if exists t; create table t (id serial, c {} "
        "null{});",
        type, index);
    for (const auto& literal : literals) script += fmt::format("insert into t (c) values ({});", literal);
    db.execute(script);
  }

  static std::string condition(Source& source, const std::string& date, const std::string& zone,
                               Reach reach) {
    const auto edge = [business = Zone::named(zone).value()](BizDate day) {
      return DayEdge{day, day.iso() + " 00:00:00", business.instant_of(day)};
    };
    const BizDate day = BizDate::parse(date).value();
    Window window{.column = "`c`", .until = edge(day + 1)};
    if (reach == Reach::day) window.from = edge(day);
    return source.condition_for(window, "`t`");
  }

  Lines ids(const std::string& date, const std::string& zone = "UTC", Reach reach = Reach::day) const {
    const auto source = open_mysql(db.endpoint(), session_time(zone, date));
    return read_lines(*source,
                      "select id from t where " + condition(*source, date, zone, reach) + " order by id");
  }
};

TEST_F(MysqlWindow, MidnightBelongsToTheDayThatItBegins) {
  fill("datetime(6)",
       {"'2016-11-13 23:59:59.999999'", "'2016-11-14'", "'2016-11-14 23:59:59.999999'", "'2016-11-15'"});
  EXPECT_THAT(ids("2016-11-14", "Asia/Shanghai"), ElementsAre("2", "3"));
  fill("date", {"'2016-11-13'", "'2016-11-14'", "'2016-11-15'"});
  EXPECT_THAT(ids("2016-11-14", "America/New_York"), ElementsAre("2"));
}

TEST_F(MysqlWindow, AnIndexServesIt) {
  for (const char* type : {"date", "datetime", "timestamp"}) {
    fill(type,
         {"'2016-11-14'", "'2016-11-14'", "'2016-11-01'", "'2016-11-02'", "'2016-11-20'", "'2016-11-21'"});
    const std::string where = condition(*open_mysql(db.endpoint()), "2016-11-14", "UTC", Reach::day);
    EXPECT_THAT(db.lines("explain format=traditional select c from t where " + where),
                ElementsAre(::testing::HasSubstr("|range|")));
  }
}

TEST_F(MysqlWindow, ADayOf25HoursTakesThemAll) {
  fill("timestamp", {"'2024-11-03 03:59:59'", "'2024-11-03 04:00:00'", "'2024-11-03 05:30:00'",
                     "'2024-11-03 06:30:00'", "'2024-11-04 04:59:59'", "'2024-11-04 05:00:00'"});
  EXPECT_THAT(ids("2024-11-03", "America/New_York"), ElementsAre("2", "3", "4", "5"));
  EXPECT_THAT(read_lines(*open_mysql(db.endpoint(), session_time("America/New_York", "2024-11-03")),
                         "select c from t where id in (3, 4) order by id"),
              ElementsAre("2024-11-03 05:30:00+00:00", "2024-11-03 06:30:00+00:00"));
}

TEST_F(MysqlWindow, AnOffsetThatTheServerRefusesMovesNoInstant) {
  fill("timestamp", {"'2024-01-01 09:59:59'", "'2024-01-01 10:00:00'", "'2024-01-02 10:00:00'"});
  EXPECT_THAT(ids("2024-01-02", "Pacific/Kiritimati"), ElementsAre("2"));
  EXPECT_THAT(read_lines(*open_mysql(db.endpoint(), session_time("Pacific/Kiritimati", "2024-01-02")),
                         "select c from t where id = 2"),
              ElementsAre("2024-01-01 10:00:00+00:00"));
}

TEST_F(MysqlWindow, AUsersOwnFilterSeesTheBusinessDay) {
  fill("timestamp", {"'2024-01-01 18:14:59'", "'2024-01-01 18:15:00'"});
  EXPECT_THAT(read_lines(*open_mysql(db.endpoint(), session_time("Asia/Kathmandu", "2024-01-02")),
                         "select id from t where date(c) = '2024-01-02'"),
              ElementsAre("2"));
}

TEST_F(MysqlWindow, ADayBeyondTimestampsRangeIsStillInOrder) {
  fill("timestamp", {"'1970-01-01 16:00:00'", "'2038-01-19 03:14:07'", "0"});
  EXPECT_THAT(ids("1970-01-02", "Asia/Shanghai"), ElementsAre("1"));
  EXPECT_THAT(ids("2038-01-19"), ElementsAre("2"));
  EXPECT_THAT(ids("1969-06-01"), IsEmpty());
  EXPECT_THAT(ids("2200-01-01", "UTC", Reach::history), ElementsAre("1", "2", "3"));
}

TEST_F(MysqlWindow, HistoryTakesRowsWithNoDate) {
  for (const char* type : {"date", "datetime", "timestamp"}) {
    fill(type, {"null", "0", "'2001-01-01'", "'2016-11-14'", "'2016-11-15'"});
    EXPECT_THAT(ids("2016-11-14", "UTC", Reach::history), ElementsAre("1", "2", "3", "4")) << type;
    EXPECT_THAT(ids("2016-11-14"), ElementsAre("4")) << type;
  }
}

TEST_F(MysqlWindow, ADateThatTheCalendarLacksIsInExactlyOneDay) {
  for (const char* type : {"date", "datetime"}) {
    for (const char* index : {"", ", key (c)"}) {
      SCOPED_TRACE(std::string(type) + index);
      fill(type, {"'2016-11-00'", "'2017-00-09'", "'2017-02-30'"}, index);
      EXPECT_THAT(ids("2016-10-31"), ElementsAre("1"));
      EXPECT_THAT(ids("2016-12-31"), ElementsAre("2"));
      EXPECT_THAT(ids("2017-02-28"), ElementsAre("3"));
      for (const char* day : {"2016-11-01", "2017-01-01", "2017-03-01", "2017-03-02"}) {
        EXPECT_THAT(ids(day), IsEmpty()) << day;
      }
    }
  }
}

TEST_F(MysqlWindow, TextIsComparedAsTheTimeThatItHolds) {
  fill("varchar(40) charset utf16",
       {"'2016-11-14'", "'2016-11-14T23:59:59.999999'", "'2016-11-14 10:00'", "'20161114'",
        "'20161114235959'", "'2016-11-15 00:00:00'", "'20161113'", "''", "null"});
  EXPECT_THAT(ids("2016-11-14"), ElementsAre("1", "2", "3", "4", "5"));
  EXPECT_THAT(ids("2016-11-13", "UTC", Reach::history), ElementsAre("7", "8", "9"));
}

TEST_F(MysqlWindow, TextThatIsNoTimeIsRefused) {
  for (const std::string text :
       {"'14/11/2016'", "'2016-11-14 10:00:00+08:00'", "'2016-13-01'", "'1479081600'"}) {
    fill("varchar(40)", {"'2016-11-14'", text});
    EXPECT_EQ(failure_of([&] { ids("2016-11-14"); }),
              "bad_value: test: `c` cannot choose a day's rows: it holds " + text);
  }
}

TEST_F(MysqlWindow, AColumnWithNoDatesIsRefused) {
  for (const std::string type : {"bigint", "double", "year", "time", "decimal(14,0)"}) {
    fill(type, {});
    EXPECT_EQ(failure_of([&] { ids("2016-11-14"); }),
              "schema: test: `c` cannot choose a day's rows: its type is " + type);
  }
}

}  // namespace
}  // namespace daysync::testing
