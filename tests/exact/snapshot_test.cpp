#include <fmt/format.h>

#include <atomic>
#include <future>
#include <random>
#include <set>

#include "pipeline.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

constexpr int accounts = 20'000;
constexpr int opening_balance = 100;

// Moves money between accounts far apart in the table, until it is destroyed.
class Teller {
 public:
  Teller(const TestDatabase& bank, std::uint64_t seed)
      : random_(seed), work_(std::async(std::launch::async, [this, &bank] {
          while (!closed_) bank.execute(transfers(bank.engine()));
        })) {}
  ~Teller() {
    closed_ = true;
    EXPECT_NO_THROW(work_.get());
  }
  Teller(const Teller&) = delete;
  Teller& operator=(const Teller&) = delete;

 private:
  // The lower id is always locked first, so tellers never deadlock.
  std::string transfers(Engine engine) {
    std::string script = engine == Engine::sqlite ? "pragma synchronous = off;\n" : "";
    for (int i = 0; i < 200; ++i) {
      const auto low = 1 + (random_() % (accounts / 2));
      const auto high = accounts - (random_() % (accounts / 2));
      const std::string change = "update t set seen = " + later(engine) + ", v = v";
      script += fmt::format("begin; {0} - {1} where id = {2}; {0} + {1} where id = {3}; commit;\n", change,
                            1 + (random_() % 50), low, high);
    }
    return script;
  }

  static std::string later(Engine engine) {
    if (engine == Engine::sqlite) return "datetime(seen, '+1 second')";
    return engine == Engine::mysql ? "seen + interval 1 second" : "seen + interval '1 second'";
  }

  std::mt19937_64 random_;
  std::atomic<bool> closed_ = false;
  std::future<void> work_;
};

TEST_P(AnyRoute, ACopyUnderConcurrentTransfersHasTheConstantTotal) {
  if (from(Engine::sqlite)) source.execute("pragma journal_mode = wal");
  fill_source(accounts, "int", std::to_string(opening_balance));
  source.execute(fmt::format("alter table t add seen {} default '2024-01-01 00:00:00'",
                             from(Engine::postgresql) ? "timestamp" : "datetime"));
  // A mirror with a cursor reads the source more than once.
  configure({"copy: {kind: full, from: src.t, to: dw.copy}",
             "same: {kind: mirror, from: src.t, cursor: seen, to: dw.same}"});
  const Teller one(source, 1);
  const Teller other(source, 2);

  std::set<TextCell> moments;
  for (const char* date : {"20240102", "20240103", "20240104", "20240105"}) {
    // Money only moves up, so the upper half's sum tells one moment from another.
    const std::string upper_half = fmt::format("select sum(v) from t where id > {}", accounts / 2);
    const TextCell before = source.value(upper_half);
    ASSERT_TRUE(eventually([&] { return source.value(upper_half) != before; }));
    ASSERT_TRUE(succeeded(run(date)));
    for (const char* table : {"copy", "same"}) {
      EXPECT_THAT(warehouse.lines(fmt::format("select count(*), sum(v) from {}", table)),
                  ::testing::ElementsAre(fmt::format("{}|{}", accounts, accounts * opening_balance)))
          << table << " on " << date;
    }
    moments.insert(warehouse.value(fmt::format("select sum(v) from same where id > {}", accounts / 2)));
  }
  EXPECT_EQ(moments.size(), 4);
}

}  // namespace
}  // namespace daysync::testing
