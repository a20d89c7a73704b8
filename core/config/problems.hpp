#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/loader.hpp"

namespace daysync {

struct Place {
  std::string file;
  int line = 0;

  std::string text() const;  // file:line
};

// Collects what is wrong with a configuration. A mistake that many nodes share through an anchor counts once.
class Problems {
 public:
  void add(const Place& place, std::string message, std::string hint);
  bool empty() const { return problems_.empty(); }
  // It takes no more, so there is no point in looking further.
  bool full() const;
  // File by file, and by line.
  std::vector<ConfigProblem> sorted() const;

 private:
  std::vector<ConfigProblem> problems_;
  std::set<std::string> seen_;
};

// The user's text for a message: in quotes, cut short, and withheld if it may be part of a URL.
std::string cited(std::string_view text);

// Throws Error(config).
[[noreturn]] void refuse_setting(const std::string& message, std::string hint);

}  // namespace daysync
