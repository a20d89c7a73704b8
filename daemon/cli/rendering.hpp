#pragma once

#include <string>

#include "daemon/cli/invocation.hpp"

namespace daysync {

// A reply, for people. Either text may be empty, and neither has control characters but the
// grid's colours.
struct Rendering {
  std::string out;
  std::string err;
};

Rendering render_reply(const Invocation& invocation, const Json& document);

// Puts `-c FILE` into each daysync command that a reply suggests, so that it works as printed.
void add_config_option(Json& document, const std::string& file);

}  // namespace daysync
