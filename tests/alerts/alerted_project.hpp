#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/alerts/receiver.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/project.hpp"

namespace daysync::testing {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr const char* hook = "/hook/T0KEN-of-the-url";

// A project in UTC whose channel `ops` posts plain JSON to the receiver, at `hook`.
class Alerted : public ::testing::Test {
 protected:
  // Whatever proxy the machine has.
  Alerted() { ::setenv("no_proxy", "127.0.0.1", 1); }

  // `more_channels` are lines under `alerts`.
  void define(const std::string& rest, const std::string& more_channels = "") const {
    project.configure(
        fmt::format("timezone: UTC\nstate_dir: state\nalerts:\n  ops: {{kind: webhook, url: '{}'}}\n{}{}",
                    receiver.url(hook), more_channels, rest));
  }

  std::string out(const Project::Arguments& arguments, int exit_code = 0) const {
    const ProcessResult result = project.daysync(arguments);
    EXPECT_EQ(result.exit_code, exit_code) << result;
    return result.out;
  }

  // "event: title" of each alert that `ops` has taken.
  std::vector<std::string> told() const {
    std::vector<std::string> lines;
    for (const Json& alert : receiver.taken(hook)) {
      lines.push_back(fmt::format("{}: {}", alert.value("event", ""), alert.value("title", "")));
    }
    return lines;
  }
  [[nodiscard]] bool gets_told(std::size_t count) const {
    return eventually([&] { return told().size() >= count; });
  }

  Receiver receiver;
  Project project{DAYSYNC_BINARY};
};

}  // namespace daysync::testing
