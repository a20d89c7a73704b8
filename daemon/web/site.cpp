#include "daemon/web/site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/embedded.hpp"
#include "daemon/system/service_log.hpp"

namespace daysync {

EmbeddedFiles web_page_files();

namespace {

const EmbeddedFile* find_page_file(const HttpRequest& request) {
  if ((request.method != "GET" && request.method != "HEAD") || !request.path().starts_with('/'))
    return nullptr;
  const EmbeddedFiles files = web_page_files();
  const auto found = std::ranges::find(files, request.path() == "/" ? "index.html" : request.path().substr(1),
                                       &EmbeddedFile::name);
  return found == files.end() ? nullptr : &*found;
}

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

void WebSite::configure(const std::optional<WebSettings>& settings) {
  if (!settings) {
    if (server_) service_log(Severity::info, "the web page is off");
    server_.reset();
    return;
  }
  WebGate gate(*settings);
  if (!server_ || settings->listen != address_) {
    const TcpAddress before{.host = address_.host, .port = server_ ? server_->port() : std::uint16_t{0}};
    // Our own listener would stand in the way of another on its port.
    const bool in_the_way = server_ && before.port == settings->listen.port;
    if (in_the_way) server_.reset();
    try {
      listen(settings->listen);
    } catch (const Error&) {
      if (in_the_way) listen(before);
      throw;
    }
    address_ = settings->listen;
    service_log(Severity::info,
                fmt::format("the web page is at http://{}/, and its token is in {}",
                            TcpAddress{.host = address_.host, .port = server_->port()}.text(),
                            settings->kept.env.empty() ? settings->kept.file.string() : "the environment"));
    if (!address_.host.starts_with("127.") && address_.host != "::1") {
      service_log(Severity::warning,
                  "other machines can reach the web page, and it sends the token unencrypted; put a proxy "
                  "with TLS before it");
    }
  }
  if (gate != gate_) server_->hang_up_on_all();
  gate_ = std::move(gate);
}

void WebSite::close() {
  if (server_) server_->close();
  server_.reset();
}

void WebSite::listen(const TcpAddress& address) {
  server_ = std::make_unique<Server>(loop_, address, std::bind_front(&WebSite::take, this));
}

void WebSite::take(HttpRequest request, const std::shared_ptr<HttpExchange>& exchange) {
  const EmbeddedFile* file = find_page_file(request);
  if (const auto refusal = file != nullptr ? gate_->check_site(request) : gate_->check_caller(request)) {
    exchange->refuse(refusal->status, refusal->message, refusal->hint);
  } else if (file != nullptr) {
    exchange->respond(content_type_of(file->name), file->content);
  } else if (request.path() == "/v1/reload") {
    exchange->refuse(403, "only the local socket takes a reload", "daysync reload");
  } else {
    queue_.push_back({.request = std::move(request), .exchange = exchange});
    if (!rest_) serve_next();
  }
}

// After each request the web rests for as long as that took, so it has half of the loop's time at most.
void WebSite::serve_next() {
  rest_.reset();
  queue_.remove_if([](const Queued& queued) { return queued.exchange->abandoned(); });
  if (queue_.empty()) return;
  Queued next = std::move(queue_.front());
  queue_.pop_front();
  const auto began = std::chrono::steady_clock::now();
  endpoints_(std::move(next.request), next.exchange);
  const auto taken = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
  rest_ = loop_.after(taken, [this] { serve_next(); });
}

}  // namespace daysync
