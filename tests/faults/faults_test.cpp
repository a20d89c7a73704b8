// DAYSYNC_FAULTS=1000 DAYSYNC_FAULTS_SEED=7 makes a long run of it.

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "campaign.hpp"

namespace daysync::testing {
namespace {

int setting_or(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value == nullptr ? otherwise : std::stoi(value);
}

TEST(Faults, LoseNoRowAndLeaveNoTrace) {
  SmallDisk::allow_if_permitted();
  Campaign campaign(setting_or("DAYSYNC_FAULTS_SEED", 1));
  const Problems problems = campaign.run(setting_or("DAYSYNC_FAULTS", 0));
  std::cout << campaign.summary();
  for (const std::string& problem : problems) ADD_FAILURE() << problem;
}

}  // namespace
}  // namespace daysync::testing
