#include "core/time/zone.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>

namespace daysync {
namespace {

// Ends the process, so that the variable reaches no other test.
[[noreturn]] void print_machine_zone(const std::string& tz) {
  setenv("TZ", tz.c_str(), 1);
  std::cerr << Zone::of_this_machine().name();
  std::_Exit(0);
}

TEST(ZoneDeathTest, TheMachinesZoneHasItsIanaName) {
  const auto link = std::filesystem::temp_directory_path() / ("localtime" + std::to_string(getpid()));
  std::filesystem::create_symlink("/usr/share/zoneinfo/Asia/Shanghai", link);
  EXPECT_EXIT(print_machine_zone(":" + link.string()), ::testing::ExitedWithCode(0), "^Asia/Shanghai$");
  EXPECT_EXIT(print_machine_zone("Europe/Berlin"), ::testing::ExitedWithCode(0), "^Europe/Berlin$");
  std::filesystem::remove(link);
}

TEST(Zone, APathIsNoName) {
  for (const char* path : {"/usr/share/zoneinfo/Asia/Shanghai", "../zoneinfo/Asia/Shanghai",
                           "./Asia/Shanghai", "file:/usr/share/zoneinfo/Asia/Shanghai"}) {
    EXPECT_FALSE(Zone::named(path)) << path;
  }
  EXPECT_TRUE(Zone::named("Etc/GMT+8"));
}

}  // namespace
}  // namespace daysync
