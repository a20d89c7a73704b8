#pragma once

#include <nlohmann/json_fwd.hpp>

namespace daysync {

// Where the answer to one request goes: down the socket, or straight to the command line.
class Reply {
 public:
  virtual ~Reply() = default;
  // It may be dropped, if the client is behind.
  virtual void progress(const nlohmann::json& event) = 0;
  // Called once.
  virtual void finish(const nlohmann::json& document) = 0;
  virtual bool abandoned() const = 0;
};

}  // namespace daysync
