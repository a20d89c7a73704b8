#include "daemon/api/test_alert.hpp"

#include <algorithm>

#include "core/config/problems.hpp"
#include "core/config/scalars.hpp"
#include "daemon/api/arguments.hpp"

namespace daysync {

void order_test_alert(Engine& engine, const Json& request, const std::shared_ptr<Reply>& reply) {
  const std::optional<std::string> named = Arguments(request, engine.config(), {"channel"}).text("channel");
  std::vector<std::string> names;
  std::vector<const AlertChannel*> chosen;
  for (const AlertChannel& channel : engine.config().alerts) {
    names.push_back(channel.name);
    if (named.value_or(channel.name) == channel.name) chosen.push_back(&channel);
  }
  if (names.empty()) {
    throw Error(ErrorCode::usage, "the configuration has no alert channel", "add one under `alerts`");
  }
  if (chosen.empty()) {
    throw Error(ErrorCode::usage, "unknown channel " + cited(*named), suggest_or_list(*named, names));
  }
  const auto document = std::make_shared<Json>(Json{{"ok", true}, {"channels", Json::object()}});
  for (const AlertChannel* channel : chosen) {
    engine.alerting().send_test(
        *channel, [document, reply, name = channel->name, count = chosen.size()](const Outcome& outcome) {
          const bool ok = outcome.kind == Outcome::Kind::succeeded;
          Json& channels = document->at("channels");
          channels[name] = {{"ok", ok}, {"reason", outcome.reason}, {"hint", outcome.hint}};
          if (!ok) document->at("ok") = false;
          if (channels.size() == count) reply->finish(*document);
        });
  }
}

}  // namespace daysync
