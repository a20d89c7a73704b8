#include "daemon/http/event_feed.hpp"

#include <fmt/format.h>

#include <utility>

#include "daemon/api/documents.hpp"

namespace daysync {
namespace {

// Half of a server's connections, so that the rest stay free for requests.
constexpr std::size_t most_subscribers = 64;
constexpr std::chrono::milliseconds event_gathering(250);

}  // namespace

void EventFeed::subscribe(const std::shared_ptr<HttpExchange>& client) {
  clients_.remove_if([](const auto& other) { return other->abandoned(); });
  if (clients_.size() >= most_subscribers) {
    client->refuse(503, fmt::format("{} clients are already following events", most_subscribers), {});
    return;
  }
  const Json present = event();
  if (clients_.empty()) sent_ = present;
  client->send_event(present);
  clients_.push_back(client);
}

bool EventFeed::on_event() {
  // A group's listing changes the nodes with no reload.
  if (std::exchange(config_, &engine_.config()) != &engine_.config()) ++configurations_;
  schedule();
  return true;
}

void EventFeed::schedule() {
  if (!clients_.empty() && !timer_) timer_ = loop_.after(event_gathering, [this] { publish(); });
}

void EventFeed::publish() {
  timer_.reset();
  clients_.remove_if([](const auto& client) { return client->abandoned(); });
  if (clients_.empty() || engine_.failure()) return;
  Json present;
  try {
    present = event();
  } catch (const Error&) {
    return;  // the engine meets an unreadable history at its own next event, and reports it
  }
  if (present == sent_) return;
  sent_ = std::move(present);
  for (const auto& client : clients_) client->send_event(sent_);
}

Json EventFeed::event() const {
  Json running = Json::array();
  for (const Run& recorded : engine_.history().runs().running()) {
    const Run* run = engine_.running(recorded.key);
    if (run != nullptr) running.push_back(run_document(*run, engine_.config().zone));
  }
  const std::string configuration =
      fmt::format("{}.{}", engine_.configured_at().time_since_epoch().count(), configurations_);
  return {{"configuration", configuration},
          {"revision", fmt::format("{}.{}", configuration, engine_.history().changes())},
          {"running", std::move(running)}};
}

}  // namespace daysync
