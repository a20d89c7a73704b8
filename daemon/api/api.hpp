#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "daemon/api/reply.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// What a command asks of an engine.
enum class Access : std::uint8_t {
  read,
  edit,
  run,
  daemon,  // it makes sense only for one
};

// Nothing if the API has no such command.
std::optional<Access> access_for(std::string_view command);

// The one implementation of the commands that need an engine, for the socket and the command line alike.
class Api {
 public:
  explicit Api(Engine& engine) : engine_(engine) {}

  // Never throws: an error is a reply.
  void call(std::string_view command, Json request, const std::shared_ptr<Reply>& reply);
  // Cancels what a foreground engine was started for.
  void cancel_foreground_run();

 private:
  void dispatch(std::string_view command, const Json& request, const std::shared_ptr<Reply>& reply);

  Engine& engine_;
  bool asked_to_run_ = false;
  std::optional<Submission> foreground_run_;
};

}  // namespace daysync
