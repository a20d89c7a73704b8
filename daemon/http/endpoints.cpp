#include "daemon/http/endpoints.hpp"

#include <fmt/format.h>

#include "daemon/api/documents.hpp"
#include "daemon/api/metrics.hpp"
#include "daemon/http/event_feed.hpp"
#include "daemon/http/router.hpp"

namespace daysync {

HttpHandler api_endpoints(EventLoop& loop, Engine& engine, Api& api) {
  const auto feed = std::make_shared<EventFeed>(loop, engine);
  const auto metrics = std::make_shared<Metrics>(engine);
  engine.observe(feed);
  engine.observe(metrics);
  return [&api, feed, metrics](const HttpRequest& request, const std::shared_ptr<HttpExchange>& exchange) {
    const std::string_view path = request.path();
    try {
      if (path != "/metrics" && path != "/v1/events") {
        Route route = route_request(request.method, request.target, request.body);
        if (route.refusal_status != 0) {
          exchange->refuse(route.refusal_status, route.refusal, {});
        } else {
          api.call(route.command, std::move(route.arguments), exchange);
        }
      } else if (request.method != "GET") {
        exchange->refuse(405, fmt::format("{} takes GET", path), {});
      } else if (path == "/metrics") {
        exchange->respond("text/plain; version=0.0.4; charset=utf-8", metrics->text());
      } else {
        feed->subscribe(exchange);
      }
    } catch (const std::exception& exception) {
      exchange->finish(error_document(as_error(exception)));
    }
  };
}

}  // namespace daysync
