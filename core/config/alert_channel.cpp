#include "core/config/alert_channel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/fields.hpp"
#include "core/config/node_draft.hpp"
#include "core/config/scalars.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::size_t most_alert_channels = 32;
constexpr const char* webhook_url_hint = "give the whole address, from https://, with no space in it";

bool is_webhook_url(std::string_view url) {
  const std::string lower = lowercase(url);
  return (lower.starts_with("https://") || lower.starts_with("http://")) &&
         lower.find_first_of(" \t\r\n") == std::string::npos;
}

Secret read_secret_keys(Fields& fields, const std::string& key, std::string_view example) {
  Secret secret;
  const auto refuse_second = [&] {
    if (!secret.given()) return;
    refuse_setting(fmt::format("the channel already has a {}", key),
                   fmt::format("keep one of: {0}, {0}_env, {0}_file", key));
  };
  fields.read_text(key, [&](const std::string& text) {
    if (text.starts_with('$')) {
      refuse_setting("the environment is not read here", fmt::format("write \"{}_env: {}\"", key, example));
    }
    secret.written = trimmed(text);
  });
  fields.read_text(key + "_env", [&](const std::string& name) {
    refuse_second();
    check_variable_name(name, example);
    secret.env = name;
  });
  fields.read_text(key + "_file", [&](const std::string& path) {
    refuse_second();
    if (is_webhook_url(path)) refuse_setting("this is a URL, not a file", "write it as \"url: ...\"");
    secret.file = resolve_path(path, fields.file().directory);
  });
  return secret;
}

void refuse_foreign_channel_keys(Fields& fields, AlertChannel::Kind kind) {
  for (const std::string& key : alert_keys()) {
    const bool foreign =
        kind == AlertChannel::Kind::command
            ? key != "kind" && key != "command"
            : key == "command" || (kind == AlertChannel::Kind::slack && key.starts_with("secret"));
    if (!foreign || !fields.has(key)) continue;
    fields.report(key,
                  fmt::format("{} does not apply to a {} channel", key,
                              alert_kind_names().at(static_cast<std::size_t>(kind))),
                  "remove it");
  }
}

AlertChannel read_alert_channel(const YamlEntry& entry, const ConfigFile& file, Problems& problems) {
  if (entry.value->kind != YamlValue::Kind::map) {
    refuse_setting("expected a channel's name, with its keys below it",
                   "write it like \"ops: {kind: slack, url_env: SLACK_URL}\"");
  }
  check_name(entry.key);
  AlertChannel channel{.name = entry.key, .directory = file.directory};
  Fields fields(*entry.value, entry.line, file, problems);
  fields.allow_only(alert_keys(), "an alert channel");
  if (fields.has("command")) {
    channel.kind = AlertChannel::Kind::command;
  } else if (!fields.has("kind")) {
    // A chat service answers a body that is not in its own format with HTTP 200, and shows nothing.
    fields.report("kind", fmt::format("alert channel {} has no kind", cited(entry.key)),
                  fmt::format("add one of: {}", fmt::join(alert_kind_names(), ", ")));
  }
  fields.read_text("kind", [&](const auto& text) {
    channel.kind = static_cast<AlertChannel::Kind>(parse_choice(text, alert_kind_names()));
  });
  if (!fields.failed("kind")) refuse_foreign_channel_keys(fields, channel.kind);
  fields.read("command", [&](const YamlValue& value) { channel.command = command_of(value); });
  channel.url = read_secret_keys(fields, "url", "ALERT_URL");
  channel.secret = read_secret_keys(fields, "secret", "ALERT_SECRET");
  if (!channel.url.written.empty() && !is_webhook_url(channel.url.written)) {
    fields.report("url", "url: this is not an http or https address", webhook_url_hint);
  }
  const std::string needed = channel.kind == AlertChannel::Kind::command ? "command" : "url";
  if (fields.sound() && channel.command.empty() && !channel.url.given()) {
    fields.report(needed, fmt::format("alert channel {} has no {}", cited(entry.key), needed),
                  needed == "url" ? "add url, url_env or url_file" : "add \"command: ...\"");
  }
  return channel;
}

}  // namespace

std::string AlertChannel::read_url() const {
  std::string text(trimmed(url.read("alert channel " + name, "url")));
  if (is_webhook_url(text)) return text;
  throw Error(ErrorCode::config,
              fmt::format("alert channel {}: its url is not an http or https address", name),
              webhook_url_hint);
}

std::string AlertChannel::read_secret() const {
  return std::string(trimmed(secret.read("alert channel " + name, "secret")));
}

std::vector<AlertChannel> read_alert_channels(Fields& top, Problems& problems) {
  std::vector<AlertChannel> channels;
  top.read_entries("alerts", [&](const YamlEntry& entry) {
    if (channels.size() == most_alert_channels) {
      refuse_setting(fmt::format("there are more than {} channels", most_alert_channels), "use fewer");
    }
    channels.push_back(read_alert_channel(entry, top.file(), problems));
  });
  return channels;
}

void warn_of_unheard_deadline(const std::vector<NodeDraft>& drafts, Config& config) {
  const auto first =
      std::ranges::find_if(drafts, [](const auto& one) { return one.node.deadline.has_value(); });
  if (first == drafts.end() || !config.alerts.empty()) return;
  config.warnings.push_back(
      fmt::format("{}: {} has a deadline, but there is no channel under `alerts` to tell",
                  first->place.text(), first->node.name));
}

}  // namespace daysync
