#pragma once

#include <list>
#include <memory>

#include "daemon/engine/engine.hpp"
#include "daemon/http/exchange.hpp"
#include "daemon/json.hpp"

namespace daysync {

// Tells its clients that something has changed, and how far each run has got. Changes that come close
// together make one event, and with no change no timer runs.
class EventFeed final : public EngineObserver {
 public:
  EventFeed(EventLoop& loop, const Engine& engine) : loop_(loop), engine_(engine) {}

  void subscribe(const std::shared_ptr<HttpExchange>& client);
  void on_run(const Run& /*run*/) override { schedule(); }
  bool on_event() override;

 private:
  void schedule();
  void publish();
  Json event() const;

  EventLoop& loop_;
  const Engine& engine_;
  const Config* config_ = nullptr;  // only to compare
  std::size_t configurations_ = 0;
  std::list<std::shared_ptr<HttpExchange>> clients_;
  EventLoop::Subscription timer_;
  Json sent_;
};

}  // namespace daysync
