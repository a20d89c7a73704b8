#include "core/config/parameters.hpp"

#include <cctz/civil_time.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <sstream>

#include "fixtures.hpp"

namespace daysync {
namespace {

using namespace std::chrono_literals;
using TextPairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string expanded(std::string_view text, const Params& params = {}, std::string_view date = "20251031") {
  return expand_parameters(text, {date_of(date), 2h + 30min, &params});
}

std::string expanded_for_shell(std::string_view text, const Params& params = {}) {
  return expand_parameters(text, {date_of("20251031"), 2h + 30min, &params}, UnknownParameter::leave);
}

std::string parameter_refusal(std::string_view text, const Params& params = {}) {
  return refusal_of([&] { expanded(text, params); });
}

Params chain_of_params(int length, int copies, const std::string& last) {
  Params params{{fmt::format("p{}", length), last}};
  for (int i = 1; i < length; ++i)
    params[fmt::format("p{}", i)] = repeated(fmt::format("${{p{}}}", i + 1), copies);
  return params;
}

TEST(Parameters, EveryFormHasItsValueInSqlAndInCommands) {
  for (const auto& [written, value] : TextPairs{{"${bdp.system.bizdate}", "20251031"},
                                                {"$<bdp.system.bizdate>", "20251031"},
                                                {"${bizdate}", "20251031"},
                                                {"${ bizdate }", "20251031"},
                                                {"${yyyymmdd}", "20251031"},
                                                {"${bdp.system.cyctime}", "20251101023000"},
                                                {"$[yyyymmddhh24miss]", "20251101023000"},
                                                {"${gmtdate}", "20251101"},
                                                {"${bizmonth}", "202510"},
                                                {"${yyyy-mm-dd}", "2025-10-31"},
                                                {"$<yyyy-MM-dd+1>", "2025-11-01"},
                                                {"${yyyymmdd-1}", "20251030"},
                                                {"${yyyymmdd - 7*1}", "20251024"},
                                                {"${yyyymm-1}", "202509"},
                                                {"${yyyy/mm+3}", "2026/01"},
                                                {"${yyyy-1}", "2024"},
                                                {"${yy}_${mm}_${dd}", "25_10_31"},
                                                {"${dd.mm.yyyy-1}", "30.10.2025"},
                                                {"${yyyy年mm月dd日-1}", "2025年10月30日"},
                                                {"$[yyyymmdd-1]", "20251031"},
                                                {"$[yyyymm-1]", "202510"},
                                                {"$[hh24-1/24]", "01"},
                                                {"$[hh12-2/24]", "12"},
                                                {"$[mi-15/24/60]", "15"},
                                                {"$[yyyy-mm-dd hh24:mi:ss-1-3/24]", "2025-10-30 23:30:00"},
                                                {"$[yyyy-mm-ddThh24]", "2025-11-01T02"},
                                                {"$[add_months(yyyymmdd,-1)]", "20251001"},
                                                {"$[add_months(yyyymmdd, 12*2)]", "20271101"},
                                                {"$[ADD_MONTHS(YYYYMMDD,-1)-1]", "20250930"}}) {
    EXPECT_EQ(expanded(written), value);
    EXPECT_EQ(expanded_for_shell(written), value);
  }
}

TEST(Parameters, MonthsAndYearsClampToTheMonthsEnd) {
  EXPECT_EQ(expanded("$[add_months(yyyymmdd,-1)]", {}, "20240330"), "20240229");
  EXPECT_EQ(expanded("$[add_months(yyyymmdd,12)]", {}, "20240228"), "20250228");
  EXPECT_EQ(expanded("${yyyymm-1} ${yyyy+1}", {}, "20240331"), "202402 2025");
}

TEST(Parameters, BizmonthIsTheLastMonthThatHasEnded) {
  EXPECT_EQ(expanded("${bizmonth}", {}, "20251030"), "202509");
  EXPECT_EQ(expanded("${bizmonth}", {}, "20251101"), "202510");
  EXPECT_EQ(expanded("${bizmonth}", {}, "20260115"), "202512");
}

TEST(Parameters, ParamsNestAndAloneMayUseBareNames) {
  const Params params{
      {"day", "$bizdate"}, {"all", "${day}/$cyctime/$gmtdate/$bizmonth/$bizdates/$[mi]"}, {"地区", "eu"}};
  EXPECT_EQ(expanded("${all} $<地区>", params), "20251031/20251101023000/20251101/202510/$bizdates/30 eu");
  EXPECT_EQ(expanded("$bizdate $day", params), "$bizdate $day");
  EXPECT_EQ(expand_parameters("${bizdate}", {date_of("20251031"), 0s}), "20251031");
}

TEST(Parameters, ParamsGoBeforeBuiltInNames) {
  EXPECT_EQ(expanded("${bizdate}", {{"bizdate", "${yyyy-mm-dd}"}}), "2025-10-31");
  EXPECT_EQ(expanded("${bizdate}", {{"bizdate", "$bizdate"}}), "20251031");
  EXPECT_EQ(expanded("${bizdate} ${mm}", {{"bizdate", "d${bizdate}"}, {"mm", "m${mm}"}}), "d20251031 m10");
}

TEST(Parameters, OrdinarySqlIsLeftAsItIs) {
  for (const std::string_view text :
       {"select $1, a$b, '$', '$5.00' $", "do $$ begin end $$; $tag$ x $tag$",
        "'$.a' '$[0]' '$[*].b' '$[last]'", "'$[#-1]' '$[\"a\"]' '$[1 to 3]' '$[last-1]'",
        R"('^a$' '^\$[a-z]+$' '[$][0-9]' '${1}' '$<5' '${}')",
        R"($${"a": 1}$$ $${a,b}$$ $j${a}$j$ $$<root>x</root>$$ $$[1]$$)"}) {
    EXPECT_EQ(expanded(text), text);
  }
  EXPECT_EQ(expanded("$$${bizdate}$$ $${bizdate}"), "$$20251031$$ $20251031");
}

TEST(Parameters, TheShellKeepsItsOwn) {
  const std::string_view text =
      "${HOME} ${x:-y} ${d} $[1+2] ${#a[@]} ${YYYY}${MM} ${ss} ${mm-x} ${yyyy_dir} $$ ${a";
  EXPECT_EQ(expanded_for_shell(text), text);
  EXPECT_EQ(expanded_for_shell("${x:-${bizdate}} ${dir}", {{"dir", "${HOME}/$bizdate"}}),
            "${x:-20251031} ${HOME}/20251031");
  EXPECT_THROW(expanded_for_shell("${yyyymmdd-x}"), Error);
}

TEST(Parameters, DollarWritesAParameterAsText) {
  EXPECT_EQ(expanded("${dollar}{bizdate} ${dollar}[yyyy] ${p}", {{"p", "${dollar}<x>"}}),
            "${bizdate} $[yyyy] $<x>");
}

TEST(Parameters, UnknownNamesGetASuggestion) {
  EXPECT_EQ(parameter_refusal("${bdp.system.bizdat}"),
            R"(unknown parameter ${bdp.system.bizdat} | did you mean "bdp.system.bizdate"?)");
  EXPECT_EQ(parameter_refusal("${a}", {{"a", "$<regoin>"}, {"region", "eu"}}),
            R"(unknown parameter $<regoin> in the value of "a" | did you mean "region"?)");
  EXPECT_EQ(parameter_refusal("$$${yyymmdd}$$"),
            R"(unknown parameter ${yyymmdd} | did you mean "yyyymmdd"?)");
  EXPECT_EQ(parameter_refusal("${HOME}"),
            "unknown parameter ${HOME} | define it under params; if it is meant as text, write ${dollar}{");
  EXPECT_EQ(parameter_refusal("${bizdate-1}"),
            "unknown parameter ${bizdate-1} | only a format takes an offset, as in ${yyyymmdd-1}");
  EXPECT_EQ(parameter_refusal("$[bizdate]"),
            "unknown parameter $[bizdate] | $[...] takes a format made of "
            "yyyy, yy, mm, dd, hh24, mi and ss, as in $[yyyymmdd-1]");
  EXPECT_EQ(parameter_refusal("ds=${bizdate and x"),
            R"(parameter ${bizdate has no closing "}" | if it is meant as text, write ${dollar}{)");
}

TEST(Parameters, MalformedDatesAreRefusedNotGuessed) {
  for (const auto& [written, cause] :
       TextPairs{{"${yyyymmddhh24}", "a business date has no time of day | $[...] gives the scheduled time"},
                 {"$[yyyyMMddHHmmss]", "hh does not name its clock | write hh24 or hh12"},
                 {"$[hh24:mm]", "mm is the month | minutes are mi"},
                 {"${yyyy-mm-01}",
                  "\"01\" may be an offset or fixed text | write an offset without the zero, and "
                  "fixed text outside, as in ${yyyy-mm}-01"},
                 {"${yyyy-mm-dd 00:00}",
                  "\"00:00\" is neither a field nor an offset | the fields are yyyy, yy, mm, "
                  "dd, hh24, mi and ss; put fixed text outside the brackets"},
                 {"${yyyymmdd-}", "the offset lacks a number | an offset looks like -1, +7*2 or -1/24"},
                 {"${yyyymmdd-1/24}", "the offset is not a whole number"},
                 {"$[ss-1/7]", "the offset is not a whole number of seconds"},
                 {"$[ss-1/0]", "the offset divides by zero"},
                 {"${yyyy-2025}", "the offset leads outside the years 1 to 9999"},
                 {"${dd+999999999*999999999}", "the offset leads outside the years 1 to 9999"},
                 {"$[dd+99999999999999999999]", "the offset leads outside the years 1 to 9999"},
                 {"$[add_months(yyyymmdd)]",
                  "add_months takes a format and a number | write $[add_months(yyyymmdd,-1)]"}}) {
    EXPECT_EQ(parameter_refusal(written), fmt::format("bad parameter {}: {}", written, cause));
  }
}

TEST(Parameters, ACycleIsPrintedWhole) {
  EXPECT_EQ(parameter_refusal("${a}", {{"a", "${b}"}, {"b", "${c}"}, {"c", "${b}"}}),
            "params refer to each other in a cycle: b -> c -> b");
  EXPECT_EQ(parameter_refusal("${a}", {{"a", "${a}"}}), "params refer to each other in a cycle: a -> a");
}

TEST(Parameters, DepthAndGrowthAreLimited) {
  EXPECT_EQ(expanded("${p1}", chain_of_params(32, 1, "x")), "x");
  EXPECT_EQ(parameter_refusal("${p1}", chain_of_params(33, 1, "x")),
            R"(params are nested more than 32 deep, from "p1" to "p33")");
  EXPECT_EQ(parameter_refusal("${p1}", chain_of_params(30, 10, "x")),
            R"(parameters expand to more than 16 MiB in the value of "p22")");
  EXPECT_EQ(expanded("${p1}", chain_of_params(30, 10, "")), "");
}

TEST(Parameters, OffsetsAgreeWithAnotherCalendar) {
  Dice dice(2);
  for (int round = 0; round < 2000; ++round) {
    const int days = dice.below(40'000);
    const int second = dice.below(86'400);
    const int offset = dice.below(4001) - 2000;
    const ParameterScope scope{BizDate() + days, std::chrono::seconds(second)};
    const cctz::civil_day date = cctz::civil_day(1970, 1, 1) + days;
    const cctz::civil_second time = cctz::civil_second(date + 1) + second + (std::int64_t{offset} * 60);

    std::ostringstream expected;
    expected << date + offset << " " << cctz::civil_month(date) + offset << " " << time;
    const std::string text =
        fmt::format("${{yyyy-mm-dd{0:+}}} $<yyyy-mm{0:+}> $[yyyy-mm-ddThh24:mi:ss{0:+}/24/60]", offset);
    ASSERT_EQ(expand_parameters(text, scope), expected.str()) << text << " on " << scope.date.iso();
  }
}

}  // namespace
}  // namespace daysync
