#pragma once

#include <chrono>
#include <functional>

namespace daysync::testing {

// Polls until `holds` is true: ASSERT_TRUE(eventually([&] { ... })). The limit only ends a test that has
// already failed, so it is far above what a busy machine needs.
[[nodiscard]] bool eventually(const std::function<bool()>& holds,
                              std::chrono::seconds limit = std::chrono::seconds(120));

}  // namespace daysync::testing
