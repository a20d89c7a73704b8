#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/config/secret.hpp"

namespace daysync {

class Fields;
struct Config;
struct NodeDraft;
class Problems;

// Where alerts go.
struct AlertChannel {
  enum class Kind : std::uint8_t { webhook, slack, dingtalk, feishu, command };

  std::string name;
  Kind kind = Kind::webhook;
  Secret url;
  Secret secret;  // signs the requests
  std::string command;
  std::filesystem::path directory;  // where `command` runs

  // As they are now, with no space around them. Both throw Error(config).
  std::string read_url() const;
  std::string read_secret() const;
};

// The top level's `alerts`.
std::vector<AlertChannel> read_alert_channels(Fields& top, Problems& problems);
// Warns of a deadline that nobody would hear of.
void warn_of_unheard_deadline(const std::vector<NodeDraft>& drafts, Config& config);

}  // namespace daysync
