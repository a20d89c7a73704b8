#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/cli/terminal.hpp"
#include "daemon/json.hpp"

namespace daysync {

// Shows runs on standard error. A terminal gets a few lines that are redrawn at each pulse, and erased at the
// end. Anything else gets a line as each run starts and ends, and one now and then in between.
class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void show(const Json& event);

 private:
  // A run may count its rows several times over, and its rate is that of the present pass.
  struct Pass {
    double began = 0;
    std::int64_t first_rows = 0;
    std::int64_t rows = 0;
  };

  void print_plainly(const Json& event);
  void draw(const Json& pulse, const Terminal& terminal);
  std::string erasure(const Terminal& terminal);
  std::string run_text(const Json& run);

  std::map<std::int64_t, Pass> passes_;  // by run
  std::vector<std::size_t> drawn_widths_;
  std::set<std::string> failures_told_;
  std::string wait_told_;
  double seconds_told_ = 0;
};

}  // namespace daysync
