#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "daemon/json.hpp"

namespace daysync {

// Shows runs on standard error: in one line that is rewritten on a terminal, and otherwise a line at a time.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay();

  void show(const Json& event);

 private:
  void redraw(const Json& event) const;

  bool terminal_;
  bool shown_ = false;
  std::map<std::int64_t, std::string> running_;
  std::chrono::steady_clock::time_point next_row_count_;
};

}  // namespace daysync
