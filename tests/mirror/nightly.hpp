#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/job/verify.hpp"
#include "tests/support/route.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Lines = std::vector<std::string>;

// Runs jobs from the connection `src` into `dw`, both real, at 00:30 UTC on the day after their date. A date
// is a day of November 2016.
class Nightly {
 public:
  Nightly(Engine source_engine, Engine warehouse_engine);

  // The file's `nodes`, one a line.
  void configure(const std::string& nodes, const std::string& zone = "UTC");
  Outcome run(const std::string& node, int day, bool forced = false);
  Outcome repair(int day);
  // "+1 ~2 -3" for a mirror's counts; for a run that did not succeed, its reason.
  std::string mirror(int day, bool forced = false);
  VerifyReport verify(const std::string& node, int day);
  // Of the last run.
  bool logged(std::string_view text) const;

  TestDatabase source;
  TestDatabase warehouse;
  std::function<void(std::string_view)> on_log;

 private:
  Job job(const std::string& node, int day);
  Outcome run(const Job& job);

  TempDirectory folder_;
  std::optional<Config> config_;
  std::mutex log_mutex_;
  Lines log_;
  int runs_ = 0;
};

class OnRoute : public ::testing::TestWithParam<Route>, public Nightly {
 protected:
  OnRoute() : Nightly(GetParam().source, GetParam().warehouse) {}
  // The source's type for a time with no zone.
  std::string datetime() const { return source.engine() == Engine::postgresql ? "timestamp" : "datetime"; }
};

}  // namespace daysync::testing
