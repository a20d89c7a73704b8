#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/loader.hpp"
#include "tests/support/files.hpp"

namespace daysync::testing {

// Engines that the loader can only know through their Connector: mysql (a source), postgresql and sqlite
// (both roles) and lake (a warehouse in files). None can be opened.
std::span<const Connector* const> sample_connectors();

// Loads text as daysync.yaml of a new folder. Messages are given with that folder left out.
class Loading : public ::testing::Test {
 protected:
  LoadedConfig load(std::string_view yaml) const;
  // Throws if there is a problem.
  Config config(std::string_view yaml) const;
  // Each on its own lines, or "" if there is none.
  std::string problems(std::string_view yaml) const;
  std::string warnings(std::string_view yaml) const;

  // A file with the connections rds (mysql) and dw (postgresql), in which `nodes` begins on line 3.
  static std::string with_nodes(std::string_view nodes);
  // The same with one node, "n", whose keys begin on line 4.
  static std::string with_node(std::string_view keys);

  TempDirectory folder;

 private:
  std::string without_folder(std::string text) const;
};

inline constexpr BizDate guide_date{std::chrono::year(2016) / 11 / 14};

}  // namespace daysync::testing
