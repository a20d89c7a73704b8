#pragma once

#include <list>
#include <memory>
#include <optional>

#include "daemon/engine/engine.hpp"
#include "daemon/http/server.hpp"
#include "daemon/web/gate.hpp"

namespace daysync {

// The web listener: the page's files, and behind the token the same endpoints as on the socket.
class WebSite final : public EngineObserver {
 public:
  WebSite(EventLoop& loop, HttpHandler endpoints) : loop_(loop), endpoints_(std::move(endpoints)) {}

  // Starts, moves or stops listening. If it throws Error, it goes on as it was.
  void configure(const std::optional<WebSettings>& settings);
  void close();

  void before_reload(const Config& next) override { configure(next.web); }
  void on_run(const Run& /*run*/) override {}
  bool on_event() override { return true; }

 private:
  struct Queued {
    HttpRequest request;
    std::shared_ptr<HttpExchange> exchange;
  };

  void listen(const TcpAddress& address);
  void take(HttpRequest request, const std::shared_ptr<HttpExchange>& exchange);
  void serve_next();

  EventLoop& loop_;
  HttpHandler endpoints_;
  std::optional<WebGate> gate_;
  TcpAddress address_;  // as configured
  std::unique_ptr<Server> server_;
  std::list<Queued> queue_;
  EventLoop::Subscription rest_;
};

}  // namespace daysync
