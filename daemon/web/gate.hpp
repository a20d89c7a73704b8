#pragma once

#include <optional>
#include <string>

#include "core/config/web.hpp"
#include "daemon/http/exchange.hpp"

namespace daysync {

// Decides which requests the web listener serves.
class WebGate {
 public:
  struct Refusal {
    unsigned status = 403;
    std::string message;
    std::string hint;
  };

  // Reads the token, after making it if that is the daemon's job. Throws Error.
  explicit WebGate(const WebSettings& settings);

  // For the page's own files, which hold no data.
  std::optional<Refusal> check_site(const HttpRequest& request) const;
  // For all else.
  std::optional<Refusal> check_caller(const HttpRequest& request) const;

  bool operator==(const WebGate&) const = default;

 private:
  std::vector<std::string> hosts_;
  std::string token_digest_;
};

}  // namespace daysync
