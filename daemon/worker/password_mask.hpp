#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"

namespace daysync {

// Hides the connections' passwords and the alert channels' secrets in text that daysync did not write, such
// as a command's output.
class PasswordMask {
 public:
  explicit PasswordMask(const Config& config);
  std::string apply(std::string_view text) const;

 private:
  std::vector<std::string> passwords_;  // longest first, since one may contain another
};

}  // namespace daysync
