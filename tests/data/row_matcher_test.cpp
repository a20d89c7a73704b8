#include "core/data/row_matcher.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/resource.h>

#include <array>
#include <cmath>
#include <csignal>
#include <map>
#include <random>

#include "core/data/row_spool.hpp"
#include "core/data/value_order.hpp"
#include "core/error.hpp"
#include "tests/support/files.hpp"
#include "values.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using enum RowMatcher::Side;

class Matching : public ::testing::Test {
 protected:
  void add(RowMatcher& matcher, RowMatcher::Side side, Value key, Value rest) {
    rows.reset(2);
    add_row(rows, {rest, key});
    matcher.add(side, rows, std::array<std::size_t, 2>{1, 0});
  }

  // Sorted, each as "key left_count right_count".
  static std::vector<std::string> differences(RowMatcher& matcher) {
    std::vector<std::string> found;
    matcher.visit_differences([&](const KeyGroup& group) {
      EXPECT_EQ(group.left.size(), group.left_count > 0 ? 2 : 0);
      EXPECT_EQ(group.right.size(), group.right_count > 0 ? 2 : 0);
      found.push_back(display((group.left.empty() ? group.right : group.left)[0]) + " " +
                      std::to_string(group.left_count) + " " + std::to_string(group.right_count));
    });
    std::ranges::sort(found);
    return found;
  }

  TempDirectory scratch;
  RowBatch rows;
};

TEST(SameValue, IsExactButForTheZerosOfADecimal) {
  EXPECT_TRUE(same_value(Value(), Value()));
  EXPECT_TRUE(same_value(decimal("1.50"), decimal("1.5")));
  EXPECT_TRUE(same_value(float64(std::nan("1")), float64(-std::nan("2"))));
  EXPECT_TRUE(same_value(float32(0.1F), float64(0.1F)));
  EXPECT_FALSE(same_value(decimal("150"), decimal("15")));
  EXPECT_FALSE(same_value(decimal("NaN"), decimal("Infinity")));
  EXPECT_FALSE(same_value(float64(0.0), float64(-0.0)));
  EXPECT_FALSE(same_value(text("a"), text("a ")));
  EXPECT_FALSE(same_value(text("a"), binary("a")));
  EXPECT_FALSE(same_value(text(""), Value()));
  EXPECT_FALSE(same_value(integer(0), Value()));
}

TEST_F(Matching, ReportsOnlyKeysThatDiffer) {
  RowMatcher matcher(scratch.path(), 1);
  add(matcher, left, decimal("1.50"), decimal("2"));
  add(matcher, right, decimal("1.5"), decimal("2.0"));
  add(matcher, left, Value(), Value());
  add(matcher, right, Value(), Value());
  add(matcher, left, text("a"), integer(1));
  add(matcher, right, text("A"), integer(1));
  add(matcher, left, integer(3), text(""));
  add(matcher, right, integer(3), Value());
  EXPECT_THAT(differences(matcher), ElementsAre("'A' 0 1", "'a' 1 0", "3 1 1"));
}

TEST_F(Matching, AgreesWithAModelAtEveryMemorySize) {
  for (const std::size_t memory :
       {std::size_t{0}, std::size_t{4} << 10U, std::size_t{64} << 10U, std::size_t{8} << 20U}) {
    std::mt19937_64 random(memory);
    RowMatcher matcher(scratch.path(), 1, memory);
    std::map<std::int64_t, std::array<std::vector<std::int64_t>, 2>> model;
    for (int i = 0; i < (memory == 0 ? 500 : 20'000); ++i) {
      const auto key = static_cast<std::int64_t>(i % 4 == 0 ? 0 : random() % 7000);
      const auto rest = static_cast<std::int64_t>(random() % 2);
      const std::size_t side = random() % 2;
      add(matcher, side == 0 ? left : right, integer(key), integer(rest));
      model[key].at(side).push_back(rest);
    }
    std::vector<std::string> expected;
    for (const auto& [key, sides] : model) {
      if (sides[0].size() == 1 && sides[0] == sides[1]) continue;
      expected.push_back(std::to_string(key) + " " + std::to_string(sides[0].size()) + " " +
                         std::to_string(sides[1].size()));
    }
    std::ranges::sort(expected);
    EXPECT_EQ(differences(matcher), expected) << memory;
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  }
}

TEST(Precedes, OrdersNumbersByValueWithNullFirst) {
  const std::vector<std::vector<Value>> ascending{
      {Value(), decimal("-Infinity"), decimal("-10"), decimal("-9.5"), decimal("0"), decimal("0.05"),
       decimal("0.5"), decimal("9"), decimal("10.0"), decimal("Infinity"), decimal("NaN")},
      {Value(), float64(-HUGE_VAL), integer(1), float64(1.5), integer(2), float64(std::nan("")), text("0"),
       text("é")}};
  for (const auto& values : ascending) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < values.size(); ++j)
        EXPECT_EQ(precedes(values[i], values[j]), i < j) << i << " " << j;
    }
  }
}

TEST_F(Matching, ASpoolGivesBackEveryRowInOrder) {
  RowSpool spool(scratch.path(), 2);
  const auto filler = [](std::int64_t number) {
    return std::string(number == 500 ? 1'000'000 : number % 300, 'x');
  };
  for (std::int64_t number = 0; number < 5000; ++number)
    spool.add(std::array{integer(number), text(filler(number))});
  std::int64_t number = 0;
  while (spool.next(rows)) {
    for (std::size_t i = 0; i < rows.size(); ++i, ++number) {
      ASSERT_TRUE(same_value(rows.row(i)[0], integer(number)) &&
                  same_value(rows.row(i)[1], text(filler(number))))
          << number;
    }
  }
  EXPECT_EQ(number, 5000);
}

TEST_F(Matching, ComparesRowsFarLargerThanItsMemory) {
  RowMatcher matcher(scratch.path(), 1, 1 << 20);
  std::string large(50 << 20, 'x');
  add(matcher, left, integer(1), text(large));
  add(matcher, right, integer(1), text(large));
  add(matcher, left, integer(2), text(large));
  large.back() = 'y';
  add(matcher, right, integer(2), text(large));
  EXPECT_THAT(differences(matcher), ElementsAre("2 1 1"));
}

TEST_F(Matching, MemoryStaysBoundedUnderSkew) {
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::string filler(1000, 'x');
  const std::size_t before = allocated();
  std::size_t most = before;
  RowMatcher matcher(scratch.path(), 1, 256 << 10);
  for (int i = 0; i < 60'000; ++i) {
    add(matcher, left, integer(i % 4 == 0 ? -1 : i), text(filler));
    if (i % 500 == 0) most = std::max(most, allocated());
  }
  std::int64_t seen = 0;
  matcher.visit_differences([&](const KeyGroup& group) {
    seen += group.left_count;
    if (group.left_count > 1 || seen % 500 == 0) most = std::max(most, allocated());
  });
  EXPECT_EQ(seen, 60'000);
  EXPECT_LT(most - before, 1 << 20);
}

TEST_F(Matching, AFullDiskMayPass) {
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{.rlim_cur = 1000, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::optional<Error> fault;
  try {
    RowMatcher matcher(scratch.path(), 1, 100);
    for (int i = 0; i < 1000; ++i) add(matcher, left, integer(i), Value());
  } catch (const Error& error) {
    fault = error;
  }
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  ASSERT_NE(std::signal(SIGXFSZ, handler), SIG_ERR);
  EXPECT_EQ(fault.value().code(), ErrorCode::unavailable);
  EXPECT_EQ(fault.value().what(),
            "cannot write a scratch file in " + scratch.path().string() + ": File too large");
}

}  // namespace
}  // namespace daysync::testing
