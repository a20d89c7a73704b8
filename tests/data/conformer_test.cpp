#include "core/data/conformer.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/data/row_matcher.hpp"
#include "core/data/type_widening.hpp"
#include "core/error.hpp"
#include "values.hpp"

namespace daysync::testing {
namespace {

using namespace std::string_literals;

// The value in the target's type, as text, or else why there is none.
std::string conformed(Value value, const ColumnType& target, const ColumnType& source = {TypeKind::any}) {
  Conformer conformer({{"v", source}}, {{"v", target}},
                      {.table = "t",
                       .source_zone = Zone::named("America/New_York").value(),
                       .target_zone = Zone::named("Europe/Berlin").value()});
  RowBatch rows;
  rows.reset(1);
  add_row(rows, {value});
  try {
    conformer.apply(rows);
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(message.rfind(": ") + 2);
  }
  return display(rows.row(0)[0]);
}

constexpr const char* too_big = "it is out of range";
constexpr const char* rounded = "it would be rounded";
constexpr const char* ambiguous = "the time zone's clocks skip or repeat that time";

TEST(Conformer, IntegersKeepToTheirRange) {
  EXPECT_EQ(conformed(integer(-32768), {TypeKind::int16}), "-32768");
  EXPECT_EQ(conformed(integer(32768), {TypeKind::int16}), too_big);
  EXPECT_EQ(conformed(integer(-2147483649), {TypeKind::int32}), too_big);
  EXPECT_EQ(conformed(decimal("-9223372036854775808.00"), {TypeKind::int64}), "-9223372036854775808");
  EXPECT_EQ(conformed(decimal("9223372036854775808"), {TypeKind::int64}), too_big);
  EXPECT_EQ(conformed(float64(0x1p63), {TypeKind::int64}), too_big);
  EXPECT_EQ(conformed(float64(1.5), {TypeKind::int64}), "it is not a whole number");
  EXPECT_EQ(conformed(float64(std::nan("")), {TypeKind::int64}), "it is not a whole number");
  EXPECT_EQ(conformed(decimal("18446744073709551615"), {TypeKind::uint64}), "18446744073709551615");
  EXPECT_EQ(conformed(decimal("18446744073709551616"), {TypeKind::uint64}), too_big);
  EXPECT_EQ(conformed(integer(-1), {TypeKind::uint64}), too_big);
  EXPECT_EQ(conformed(integer(1), {TypeKind::boolean}), "true");
  EXPECT_EQ(conformed(integer(2), {TypeKind::boolean}), "it is not true, false, 0 or 1");
}

TEST(Conformer, DecimalsArePaddedButNeverRounded) {
  EXPECT_EQ(conformed(decimal("1.2"), decimal_type(5, 2)), "1.20");
  EXPECT_EQ(conformed(decimal("001.2300"), decimal_type(5, 2)), "1.23");
  EXPECT_EQ(conformed(decimal("-0.0"), decimal_type(2, 2)), "0.00");
  EXPECT_EQ(conformed(decimal("1.239"), decimal_type(5, 2)), rounded);
  EXPECT_EQ(conformed(decimal("1000"), decimal_type(5, 2)), too_big);
  EXPECT_EQ(conformed(decimal("99000.0"), decimal_type(2, -3)), "99000");
  EXPECT_EQ(conformed(decimal("99100"), decimal_type(2, -3)), rounded);
  EXPECT_EQ(conformed(decimal("100000"), decimal_type(2, -3)), too_big);
  EXPECT_EQ(conformed(decimal("0.00999"), decimal_type(3, 5)), "0.00999");
  EXPECT_EQ(conformed(decimal("0.01"), decimal_type(3, 5)), too_big);
  EXPECT_EQ(conformed(decimal("1.500"), {TypeKind::decimal}), "1.500");
  EXPECT_EQ(conformed(float64(19.9), decimal_type(10, 2)), "19.90");
  EXPECT_EQ(conformed(float64(0.1 + 0.2), decimal_type(10, 2)), rounded);
  EXPECT_EQ(conformed(decimal("NaN"), decimal_type(5, 2)), "NaN");
  EXPECT_EQ(conformed(decimal("NaN"), {.kind = TypeKind::decimal, .holds_nan = false}),
            "the column cannot hold NaN");
  EXPECT_EQ(conformed(decimal("Infinity"), decimal_type(5, 2)), too_big);
  EXPECT_EQ(conformed(float64(-HUGE_VAL), {TypeKind::decimal}), "-Infinity");
}

TEST(Conformer, FloatsMustReadBackTheSame) {
  const ColumnType single{TypeKind::float32};
  const ColumnType twice{TypeKind::float64};
  EXPECT_EQ(conformed(float64(0.5), single), "0.5");
  EXPECT_EQ(conformed(float64(0.1), single), rounded);
  EXPECT_EQ(conformed(float64(1e300), single), too_big);
  EXPECT_EQ(conformed(float32(0.1F), twice), "0.10000000149011612");
  EXPECT_EQ(conformed(integer(16'777'217), single), rounded);
  EXPECT_EQ(conformed(integer(INT64_MAX), twice), rounded);
  EXPECT_EQ(conformed(decimal("0.10"), single), "0.1");
  EXPECT_EQ(conformed(decimal("123456789012345678.91"), twice), rounded);
  EXPECT_EQ(conformed(decimal("-Infinity"), twice), "-Infinity");
  EXPECT_EQ(conformed(float64(std::nan("")), single), "NaN");
  EXPECT_EQ(conformed(float64(std::nan("")), {.kind = TypeKind::any, .holds_nan = false}),
            "the column cannot hold NaN");
}

TEST(Conformer, TextIsANumberOnlyInItsPlainForm) {
  EXPECT_EQ(conformed(text("12"), {TypeKind::int32}), "12");
  EXPECT_EQ(conformed(text("12.5"), decimal_type(5, 2)), "12.50");
  EXPECT_EQ(conformed(text("1e+30"), {TypeKind::float64}), "1e+30");
  for (const char* number : {"012", "+12", " 12", "12 ", "12.", ".5", "", "0x10", "1e2", "n/a", "nan"}) {
    EXPECT_EQ(conformed(text(number), {TypeKind::int32}), "it is not a whole number in its plain form")
        << number;
    EXPECT_EQ(conformed(text(number), decimal_type(5, 2)), "it is not a number in its plain form") << number;
    EXPECT_EQ(conformed(text(number), {TypeKind::float64}), "it is not a number in its plain form") << number;
  }
}

TEST(Conformer, TimesLoseNoDigits) {
  EXPECT_EQ(conformed(text("2024-01-02T03:04:05"), {TypeKind::timestamp}), "2024-01-02 03:04:05");
  EXPECT_EQ(conformed(integer(1704164645000), {TypeKind::timestamp}), "it is not a date or time in ISO form");
  EXPECT_EQ(conformed(iso("1999-01-02 03:04:05.12"), {.kind = TypeKind::timestamp, .scale = 2}),
            "1999-01-02 03:04:05.12");
  EXPECT_EQ(conformed(iso("1999-01-02 03:04:05.5"), {.kind = TypeKind::timestamp, .scale = 0}),
            "its seconds would be rounded");
  EXPECT_EQ(conformed(iso("infinity"), {.kind = TypeKind::instant, .scale = 0}), "infinity");
  EXPECT_EQ(conformed(iso("1999-01-02 00:00"), {TypeKind::date}), "1999-01-02");
  EXPECT_EQ(conformed(iso("1999-01-02 00:01"), {TypeKind::date}), "its time of day would be lost");
  EXPECT_EQ(conformed(iso("5874897-12-31"), {TypeKind::timestamp}), too_big);
  EXPECT_EQ(conformed(text("5874898-01-01"), {TypeKind::date}), too_big);
  EXPECT_EQ(conformed(text("-838:59:59"), {TypeKind::duration}), "-838:59:59");
  EXPECT_EQ(conformed(text("00:00:00.5"), {.kind = TypeKind::duration, .scale = 0}),
            "its seconds would be rounded");
}

TEST(Conformer, WallClocksAndInstantsMeetInTheirOwnSidesZone) {
  EXPECT_EQ(conformed(iso("2024-07-01 12:00:00.5"), {TypeKind::instant}), "2024-07-01 16:00:00.5+00:00");
  EXPECT_EQ(conformed(iso("2024-07-01"), {TypeKind::instant}), "2024-07-01 04:00:00+00:00");
  EXPECT_EQ(conformed(iso("2024-07-01 12:00Z"), {TypeKind::timestamp}), "2024-07-01 14:00:00");
  EXPECT_EQ(conformed(iso("2024-06-30 22:00Z"), {TypeKind::date}), "2024-07-01");
  EXPECT_EQ(conformed(iso("294276-07-01 12:00Z"), {TypeKind::timestamp}), "294276-07-01 14:00:00");
  EXPECT_EQ(conformed(iso("294276-12-31 23:30Z"), {TypeKind::timestamp}), too_big);
  EXPECT_EQ(conformed(iso("2024-03-10 02:30"), {TypeKind::timestamp}), "2024-03-10 02:30:00");
  EXPECT_EQ(conformed(iso("2024-03-10 02:30"), {TypeKind::instant}), ambiguous);
  EXPECT_EQ(conformed(iso("2024-11-03 01:30"), {TypeKind::instant}), ambiguous);
  EXPECT_EQ(conformed(iso("2024-10-27 00:30Z"), {TypeKind::timestamp}), ambiguous);
  EXPECT_EQ(conformed(iso("2024-10-27 01:30Z"), {TypeKind::timestamp}), ambiguous);
}

TEST(Conformer, TextIsValidAndWithinItsLength) {
  const ColumnType three{.precision = 3, .holds_nul = false};
  EXPECT_EQ(conformed(text("韩梅梅"), three), "'韩梅梅'");
  EXPECT_EQ(conformed(text("abc "), three), "it is too long");
  EXPECT_EQ(conformed(integer(1234), three), "it is too long");
  EXPECT_EQ(conformed(text("a\0"s), three), "it contains a NUL character");
  EXPECT_EQ(conformed(text("a\0"s), {}), R"('a\x00')");
  EXPECT_EQ(conformed(text("\xe9"), {}), "it is not valid UTF-8");
  EXPECT_EQ(conformed(binary("ab"), {}), "'ab'");
  EXPECT_EQ(conformed(binary("\xff"), {TypeKind::other}), "it is not valid UTF-8");
  EXPECT_EQ(conformed(text("\xff"), {TypeKind::binary}), "x'ff'");
  EXPECT_EQ(conformed(integer(1), {TypeKind::binary}), "it is neither bytes nor text");
}

TEST(Conformer, JsonIsCheckedUnlessTheSourceHasCheckedIt) {
  EXPECT_EQ(conformed(text(R"({"a":  1.0})"), {TypeKind::json}), R"('{"a":  1.0}')");
  EXPECT_EQ(conformed(text("1e999"), {TypeKind::json}, {TypeKind::json}), "'1e999'");
  for (const std::string& broken : {"{"s, ""s, "{}\0x"s, "\xef\xbb\xbf{}"s}) {
    EXPECT_EQ(conformed(text(broken), {TypeKind::json}), "it is not valid JSON");
  }
}

TEST(Conformer, AnyKeepsItsFourKindsAndSpellsTheRest) {
  EXPECT_EQ(conformed(text("\xff"), {TypeKind::any}), R"('\xff')");
  EXPECT_EQ(conformed(binary("a"), {TypeKind::any}), "x'61'");
  EXPECT_EQ(conformed(float64(1.5), {TypeKind::any}), "1.5");
  EXPECT_EQ(conformed(boolean(true), {TypeKind::any}), "1");
  EXPECT_EQ(conformed(decimal("1.50"), {TypeKind::any}), "'1.50'");
  EXPECT_EQ(conformed(iso("2016-11-14"), {TypeKind::any}), "'2016-11-14'");
}

class BadValue : public ::testing::Test {
 protected:
  void apply(const Column& target, Conformer::Options options, std::initializer_list<Value> values) {
    options.table = "shop.user";
    if (!conformer)
      conformer.emplace(Conformer({{"uid", {TypeKind::int32}}, {"age", {TypeKind::int32}}},
                                  {{"uid", {TypeKind::int32}}, target}, options));
    rows.reset(2);
    for (const Value value : values) add_row(rows, {integer(7), value});
    conformer->apply(rows);
  }
  std::string refusal(const Column& target, const Conformer::Options& options, Value value) {
    try {
      apply(target, options, {value});
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::bad_value);
      return error.what() + "\n"s + error.hint();
    }
    return "accepted";
  }

  std::optional<Conformer> conformer;
  RowBatch rows;
};

TEST_F(BadValue, NamesTableColumnKeyValueAndTheWiderType) {
  EXPECT_EQ(refusal({"age", {TypeKind::int16}}, {.key = {0}}, integer(70'000)),
            "shop.user, column \"age\", uid=7: 70000 does not fit smallint: it is out of range\n"
            "widen the target column to integer, or set `on_bad_value: set-null` to store NULL instead");
}

TEST_F(BadValue, WithoutAKeyNamesTheRowAcrossBatches) {
  apply({"age", {TypeKind::int16}}, {}, {integer(1), integer(2)});
  EXPECT_EQ(refusal({}, {}, Value::of_bytes(ValueKind::invalid, "2024-05-00")),
            "shop.user, column \"age\", row 3: '2024-05-00' does not fit smallint: it is not a valid value "
            "of its own type\n"
            "correct the value at the source, or set `on_bad_value: set-null` to store NULL instead");
}

TEST_F(BadValue, SetNullCountsThemApartFromZeroDates) {
  apply({"age", {}}, {.on_bad_value = OnBadValue::set_null},
        {text("\xff"), integer(1), Value::of_number(ValueKind::zero_date, 0), integer(2), Value(),
         binary("\xff")});
  std::string all;
  for (std::size_t row = 0; row < rows.size(); ++row) all += display(rows.row(row)[1]) + " ";
  EXPECT_EQ(all, "NULL '1' NULL '2' NULL NULL ");
  EXPECT_EQ(conformer->bad_values(), 2);
  EXPECT_EQ(conformer->zero_dates(), 1);
}

TEST_F(BadValue, SetNullCannotMendANotNullColumn) {
  const Column target{.name = "age", .type = {TypeKind::int16}, .nullable = false};
  const Conformer::Options options{.key = {0}, .on_bad_value = OnBadValue::set_null};
  EXPECT_EQ(refusal(target, options, Value()),
            "shop.user, column \"age\", uid=7: the value is NULL, but the target column is NOT NULL\n"
            "let the target column hold NULL, or give the row a value at the source");
  EXPECT_EQ(
      refusal(target, options, integer(70'000)),
      "shop.user, column \"age\", uid=7: 70000 does not fit smallint: it is out of range\n"
      "widen the target column to integer; `on_bad_value: set-null` cannot help, as the column is NOT NULL");
}

std::string widened_name(const ColumnType& present, const ColumnType& wanted) {
  const auto type = widened(present, wanted);
  return type ? display(*type) : "none";
}

TEST(Widening, FindsTheNarrowestTypeForBoth) {
  EXPECT_EQ(widened_name({TypeKind::int16}, {.kind = TypeKind::int64, .declared = "int8"}), "int8");
  EXPECT_EQ(widened_name({.kind = TypeKind::int64, .declared = "int8"}, {TypeKind::int16}), "int8");
  EXPECT_EQ(widened_name({TypeKind::int64}, {TypeKind::uint64}), "decimal(20,0)");
  EXPECT_EQ(widened_name(decimal_type(10, 2), decimal_type(10, 4)), "decimal(12,4)");
  EXPECT_EQ(widened_name({TypeKind::int32}, decimal_type(5, 2)), "decimal(12,2)");
  EXPECT_EQ(widened_name({TypeKind::int32}, {TypeKind::float32}), "double precision");
  EXPECT_EQ(widened_name({TypeKind::int64}, {TypeKind::float64}), "decimal");
  EXPECT_EQ(widened_name({.precision = 3}, {.precision = 30}), "varchar(30)");
  EXPECT_EQ(widened_name({.precision = 3}, {TypeKind::json}), "text");
  EXPECT_EQ(widened_name({TypeKind::date}, {.kind = TypeKind::timestamp, .scale = 0}), "timestamp(0)");
  EXPECT_EQ(widened_name({.kind = TypeKind::instant, .scale = 0}, {.kind = TypeKind::instant, .scale = 3}),
            "timestamptz(3)");
}

TEST(Widening, NeverChangesWhatStoredValuesMean) {
  EXPECT_EQ(widened_name({TypeKind::int32}, {TypeKind::text}), "none");
  EXPECT_EQ(widened_name({TypeKind::boolean}, {TypeKind::int32}), "none");
  EXPECT_EQ(widened_name({TypeKind::timestamp}, {TypeKind::instant}), "none");
  EXPECT_EQ(widened_name({TypeKind::float64}, {TypeKind::int64}), "none");
  EXPECT_EQ(widened_name({TypeKind::text}, {TypeKind::binary}), "none");
  EXPECT_EQ(widened_name({.kind = TypeKind::other, .declared = "uuid"},
                         {.kind = TypeKind::other, .declared = "inet"}),
            "none");
}

std::vector<ColumnType> sample_types() {
  std::vector<ColumnType> types{decimal_type(5, 2),
                                decimal_type(4, 0),
                                decimal_type(2, -3),
                                decimal_type(3, 5),
                                decimal_type(15, 3),
                                {.precision = 3},
                                {.precision = 6},
                                {.holds_nul = false},
                                {.kind = TypeKind::timestamp, .scale = 0},
                                {.kind = TypeKind::decimal, .precision = 4, .scale = 0, .holds_nan = false},
                                {.kind = TypeKind::float64, .holds_nan = false}};
  for (int kind = 0; kind <= static_cast<int>(TypeKind::any); ++kind) {
    types.push_back(
        {.kind = static_cast<TypeKind>(kind), .holds_nul = kind != static_cast<int>(TypeKind::other)});
  }
  return types;
}

// Edges and seeded values of every kind.
void fill_with_samples(RowBatch& rows) {
  rows.reset(1);
  for (const Value value : {boolean(true),
                            integer(-32768),
                            integer(INT32_MIN),
                            integer(INT64_MIN),
                            float64(std::nan("")),
                            float64(HUGE_VAL),
                            float64(1e300),
                            float32(0.1F),
                            decimal("18446744073709551615"),
                            decimal("-999.99"),
                            decimal("0.00999"),
                            decimal("99000"),
                            decimal("999999999999.999"),
                            text("a\0"s),
                            text("韩梅梅"),
                            text("[1, 2, 3]"),
                            binary("\xff"),
                            iso("2024-01-02"),
                            iso("2024-01-02 03:04:05.678"),
                            iso("2024-01-02 03:04Z"),
                            Value::of_number(ValueKind::duration, -1)}) {
    add_row(rows, {value});
  }
  std::mt19937_64 random(5);
  for (int i = 0; i < 40; ++i) {
    const std::int64_t number = static_cast<std::int64_t>(random()) >> (random() % 64);
    add_row(rows, {integer(number)});
    add_row(rows, {decimal(std::to_string(number) + "." + std::to_string(random() % 1000))});
    add_row(rows, {float64(std::ldexp(static_cast<double>(number), -static_cast<int>(random() % 8)))});
  }
}

TEST(Widening, ATypeThatHoldsAnotherTakesEachOfItsValuesAndGivesItBack) {
  RowBatch samples;
  fill_with_samples(samples);
  for (const ColumnType& source : sample_types()) {
    for (const ColumnType& target : sample_types()) {
      if (!holds(target, source)) continue;
      ValueConverter into_source({TypeKind::any}, source, {}, {});
      ValueConverter forth(source, target, {}, {});
      ValueConverter back(target, source, {}, {});
      for (std::size_t row = 0; row < samples.size(); ++row) {
        const Converted own = into_source.convert(samples.row(row)[0]);
        if (own.failed()) continue;
        const Converted there = forth.convert(own.value);
        const auto route = [&] {
          return display(own.value) + " from " + display(source) + " to " + display(target);
        };
        ASSERT_EQ(there.fault, "") << route();
        const Converted again = back.convert(there.value);
        ASSERT_TRUE(!again.failed() && same_value(again.value, own.value)) << route();
      }
    }
  }
}

TEST(Widening, TheResultHoldsBoth) {
  for (const ColumnType& present : sample_types()) {
    EXPECT_EQ(widened(present, present), present) << display(present);
    for (const ColumnType& wanted : sample_types()) {
      const auto type = widened(present, wanted);
      EXPECT_TRUE(!type || (holds(*type, present) && holds(*type, wanted)))
          << display(present) << " " << display(wanted);
    }
  }
}

}  // namespace
}  // namespace daysync::testing
