#include "daemon/alerts/alert_document.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <array>

#include "daemon/api/cause_documents.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/cli/cause_text.hpp"
#include "daemon/cli/rendering.hpp"
#include "daemon/system/posix.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

// Slack splits a message of more than 4,000 characters. DingTalk and Feishu refuse a body of more than 20 KB,
// which this stays under however it is escaped.
constexpr std::size_t most_alert_text_bytes = 3000;
constexpr std::size_t most_alert_items = 100;

std::string machine_name() {
  utsname names{};
  checked(::uname(&names), "get the machine's name");
  return names.nodename;
}

std::string alert_text(const Json& document) {
  const Json& causes = document.at("causes");
  std::string text = fmt::format("daysync on {}: ", document.at("host").get<std::string>());
  const bool titled_by_its_cause = causes.size() == 1 && causes.front().at("title") == document.at("title");
  std::vector<std::string> parts;
  if (!titled_by_its_cause) parts.push_back(document.at("title").get<std::string>() + '\n');
  for (const Json& cause : causes) parts.push_back(cause_text(cause));
  for (const Json& detail : document.at("details"))
    parts.push_back(printable_line(detail.get<std::string>()) + '\n');

  for (const std::string& part : parts) text += printable(part);
  text.pop_back();
  if (text.size() <= most_alert_text_bytes) return text;
  std::size_t end = most_alert_text_bytes;
  while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
  // Half of a command must not be pasted.
  text.resize(std::min(end, text.rfind('\n', end)));
  return text + "\n... and more: " + document.at("hint").get<std::string>();
}

}  // namespace

Json alert_document(const Alert& alert, const std::string& id, const Config& config, Instant now) {
  constexpr std::array events{"failure", "deadline", "recovery", "test"};
  Json document{{"id", id},
                {"event", events.at(static_cast<std::size_t>(alert.event))},
                {"incidents", alert.incidents},
                {"time", time_document(now, config.zone)},
                {"host", machine_name()},
                {"title", alert.title},
                {"causes", Json::array()},
                {"details", Json::array()},
                {"hint", "daysync why"}};
  for (std::size_t at = 0; at < most_alert_items; ++at) {
    if (at < alert.causes.size()) document["causes"].push_back(cause_document(alert.causes[at]));
    if (at < alert.details.size()) document["details"].push_back(alert.details[at]);
  }
  // Whoever reads it may be in any folder.
  if (config.file != "/etc/daysync/daysync.yaml") add_config_option(document, config.file.string());
  document["text"] = alert_text(document);
  return document;
}

}  // namespace daysync
