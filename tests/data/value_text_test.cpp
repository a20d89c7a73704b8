#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "core/data/decimal_digits.hpp"
#include "core/data/row_matcher.hpp"
#include "core/data/utf8.hpp"
#include "tests/support/test_database.hpp"
#include "values.hpp"

namespace daysync::testing {
namespace {

using namespace std::string_literals;

TEST(ValueText, NumbersHaveOneForm) {
  EXPECT_EQ(text_of(boolean(true)), "true");
  EXPECT_EQ(text_of(integer(INT64_MIN)), "-9223372036854775808");
  EXPECT_EQ(text_of(decimal("12.50")), "12.50");
  EXPECT_EQ(text_of(float32(0.1F)), "0.1");
  EXPECT_EQ(text_of(float64(0.1F)), "0.10000000149011612");
  EXPECT_EQ(text_of(float64(-0.0)), "-0");
  EXPECT_EQ(text_of(float64(-std::nan(""))), "NaN");
  EXPECT_EQ(text_of(float64(-HUGE_VAL)), "-Infinity");
}

TEST(ValueText, TimesCountFromTheYear2000) {
  EXPECT_EQ(text_of(Value::of_number(ValueKind::date, 0)), "2000-01-01");
  EXPECT_EQ(text_of(Value::of_number(ValueKind::timestamp, -500'000)), "1999-12-31 23:59:59.5");
  EXPECT_EQ(text_of(Value::of_number(ValueKind::instant, 10)), "2000-01-01 00:00:00.00001+00:00");
  EXPECT_EQ(text_of(Value::of_number(ValueKind::instant, time_minus_infinity)), "-infinity");
  EXPECT_EQ(text_of(Value::of_number(ValueKind::duration, -500'000)), "-00:00:00.5");
  EXPECT_EQ(text_of(Value::of_number(ValueKind::duration, INT64_MIN)), "-2562047788:00:54.775808");
}

TEST(ValueText, PostgresqlReadsEveryYearAsWeMeanIt) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> days{-2'451'545, -730'120, -730'119, 106'751'982, 2'145'031'948};
  for (int i = 0; i < 200; ++i) {
    days.push_back(std::uniform_int_distribution<std::int64_t>(-2'451'545, 1LL << (i % 31))(random));
  }
  std::string sql;
  std::vector<std::string> expected;
  for (const std::int64_t day : days) {
    sql += "select date '" + text_of(Value::of_number(ValueKind::date, day)) + "' - date '2000-01-01';";
    expected.push_back(std::to_string(day));
    if (day > 106'751'982) continue;
    const Value noon =
        Value::of_number(ValueKind::instant, (day * micros_per_day) + (micros_per_day / 2) + 1);
    sql += "select t::date - date '2000-01-01', t::time from (select timestamptz '" + text_of(noon) +
           "' as t) s;";
    expected.push_back(std::to_string(day) + "|12:00:00.000001");
  }
  EXPECT_EQ(TestDatabase(Engine::postgresql).lines(sql), expected);
}

TEST(ValueText, TimesReadBackTheSame) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 20'000; ++i) {
    const std::int64_t count = static_cast<std::int64_t>(random()) >> (random() % 50);
    for (const Value time :
         {Value::of_number(ValueKind::date, count >> 32), Value::of_number(ValueKind::timestamp, count),
          Value::of_number(ValueKind::instant, count)}) {
      ASSERT_TRUE(same_value(iso(text_of(time)), time)) << text_of(time);
    }
    const Value duration = Value::of_number(ValueKind::duration, count);
    ASSERT_TRUE(same_value(parse_duration_value(text_of(duration)).value(), duration)) << count;
  }
}

TEST(ValueText, ReadsTheUsualIsoSpellings) {
  EXPECT_EQ(text_of(iso("2016-11-14T10:00")), "2016-11-14 10:00:00");
  EXPECT_EQ(text_of(iso("2016-11-14 10:00:00.120000000")), "2016-11-14 10:00:00.12");
  for (const char* time : {"2016-11-14T02:00:00Z", "2016-11-14 10:00:00+08", "2016-11-14 07:30:00+0530",
                           "2016-11-13 21:00:00-05:00"}) {
    EXPECT_EQ(text_of(iso(time)), "2016-11-14 02:00:00+00:00");
  }
  EXPECT_EQ(text_of(iso("0001-02-29 BC")), "0001-02-29 BC");
}

TEST(ValueText, RefusesWhatIsNoTime) {
  for (const char* time :
       {"", "2023-02-29", "1900-02-29", "2024-05-00", "0000-00-00", "2024-13-01", "24-01-01", "20240101",
        "2024-1-1", "2024-01-01 ", "2024-01-01 24:00:00", "2024-01-01 10:00:60", "2024-01-01 10:00:00.",
        "2024-01-01 10:00:00.0000001", "2024-01-01 10:00:00+8", "0000-01-01 BC", "300000-01-01 00:00"}) {
    EXPECT_FALSE(parse_time_value(time)) << time;
  }
  for (const char* duration : {"10", "10:60", "1 day", "9999999999:00:00", "10:00:00Z"}) {
    EXPECT_FALSE(parse_duration_value(duration)) << duration;
  }
}

TEST(ValueText, DisplayIsOneShortValidLine) {
  EXPECT_EQ(display(Value()), "NULL");
  EXPECT_EQ(display(text("it's 韩")), "'it''s 韩'");
  EXPECT_EQ(display(text("a\n\0\xff\\"s)), R"('a\x0a\x00\xff\\')");
  EXPECT_EQ(display(binary("\0\xff"s)), "x'00ff'");
  EXPECT_EQ(display(text(std::string(1000, 'a'))), "'" + std::string(80, 'a') + "'... (1000 bytes)");
  std::mt19937_64 random(3);
  for (int i = 0; i < 1000; ++i) {
    std::string bytes(random() % 200, '\0');
    for (char& c : bytes) c = static_cast<char>(random());
    const std::string shown = display(text(bytes));
    ASSERT_TRUE(utf8_length(shown));
    ASSERT_EQ(shown.find_first_of("\n\r\0"s), std::string::npos);
  }
}

TEST(Utf8, RefusesOverlongSurrogateAndCutCharacters) {
  EXPECT_EQ(utf8_length("aé韩😀"), 4);
  for (const char* bytes :
       {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe9\x9f", "\x80", "\xe9\x41\x41"}) {
    EXPECT_FALSE(utf8_length(bytes));
  }
}

TEST(Utf8, TheQuickTestSeesEveryByte) {
  for (std::size_t place = 0; place < 19; ++place) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string bytes(19, '\x01');
      bytes[place] = static_cast<char>(byte);
      ASSERT_EQ(is_plain_ascii(bytes), byte > 0 && byte < 128);
    }
  }
}

TEST(ShortestDecimal, ReadsBackAsTheSameFloat) {
  EXPECT_EQ(shortest_decimal(float64(1e23)), "100000000000000000000000");
  EXPECT_EQ(shortest_decimal(float64(-1.25e-3)), "-0.00125");
  std::mt19937_64 random(4);
  for (int i = 0; i < 5000; ++i) {
    const auto real = std::bit_cast<double>(random());
    if (std::isnan(real)) continue;
    const std::string digits = shortest_decimal(float64(real));
    ASSERT_TRUE(is_canonical_decimal(digits)) << digits;
    ASSERT_EQ(std::strtod(digits.c_str(), nullptr), real);
  }
}

}  // namespace
}  // namespace daysync::testing
