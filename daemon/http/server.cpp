#include "daemon/http/server.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>
#include <list>

#include "core/text.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/http/router.hpp"

namespace daysync {
namespace {

using AnyProtocol = boost::asio::generic::stream_protocol;
using AnySocket = AnyProtocol::socket;
using SocketError = boost::system::error_code;

constexpr std::uint32_t largest_header = 16 << 10;
constexpr std::uint64_t largest_body = 1 << 20;
constexpr std::size_t most_connections = 128;
constexpr std::size_t most_unsent_lines = 1024;
constexpr std::size_t most_unsent_events = 64;
constexpr std::chrono::seconds request_time_limit(10);
constexpr std::chrono::seconds write_stall_limit(30);
constexpr std::chrono::seconds closing_limit(2);
constexpr std::chrono::milliseconds accept_pause(100);

// A browser may run and load only the page's own files, and no other site may frame or embed a reply.
constexpr std::string_view standing_headers =
    "Connection: close\r\n"
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "X-Frame-Options: DENY\r\n";

// The end of the connection ends a body with no length, and a proxy should pass that on as it comes.
std::string response_head(unsigned status, std::string_view content_type,
                          std::optional<std::size_t> length = {}) {
  const auto reason = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status));
  return fmt::format("HTTP/1.1 {} {}\r\n{}{}Content-Type: {}\r\n{}\r\n\r\n", status,
                     std::string_view(reason.data(), reason.size()), standing_headers,
                     status == 401 ? "WWW-Authenticate: Bearer\r\n" : "", content_type,
                     length ? fmt::format("Content-Length: {}", *length) : "X-Accel-Buffering: no");
}

class HttpSession final : public HttpExchange, public std::enable_shared_from_this<HttpSession> {
 public:
  HttpSession(EventLoop& loop, AnySocket socket, HttpHandler handler)
      : loop_(loop), socket_(std::move(socket)), handler_(std::move(handler)) {}

  void read_request() {
    parser_.header_limit(largest_header);
    parser_.body_limit(largest_body);
    deadline_ =
        loop_.after(request_time_limit, [this] { refuse(408, "the request took too long to arrive", {}); });
    boost::beast::http::async_read(
        socket_, buffer_, parser_,
        [self = shared_from_this()](const SocketError& error, std::size_t) { self->take_request(error); });
  }

  void respond(std::string_view content_type, std::string_view body) override {
    conclude(200, content_type, body);
  }

  void refuse(unsigned status, const std::string& message, const std::string& hint) override {
    awaiting_request_ = false;
    const Error error(status == 503 ? ErrorCode::unavailable : ErrorCode::usage, message, hint);
    conclude(status, "application/json", json_line(error_document(error)));
  }

  void send_event(const Json& data) override {
    if (unsent_.size() >= most_unsent_events) hang_up();
    if (abandoned()) return;
    if (!std::exchange(sending_events_, true)) {
      send(response_head(200, "text/event-stream"));
      // Nothing may be written for hours, and on TCP only reading tells that the client has left.
      socket_.async_wait(AnySocket::wait_read,
                         [self = shared_from_this()](const SocketError&) { self->hang_up(); });
    }
    send("data: " + json_line(data) + '\n');
  }

  void progress(const Json& event) override {
    if (abandoned() || unsent_.size() >= most_unsent_lines) return;
    if (!std::exchange(streaming_, true)) send(response_head(200, "application/x-ndjson"));
    send(json_line({{"progress", event}}));
  }

  void finish(const Json& document) override {
    conclude(http_status_for(document), "application/json", json_line(document));
  }
  bool abandoned() const override { return !socket_.is_open(); }

  // It is waiting for its client, and not for the engine.
  bool idle() const { return awaiting_request_ || finished_; }
  bool awaiting_request() const { return awaiting_request_; }
  bool sending_events() const { return sending_events_; }

  void hang_up() {
    awaiting_request_ = false;
    deadline_.reset();
    SocketError ignored;
    socket_.close(ignored);
  }

 private:
  void take_request(const SocketError& error) {
    if (!std::exchange(awaiting_request_, false)) return;
    deadline_.reset();
    if (error == boost::beast::http::error::header_limit) {
      refuse(431, "the header is larger than 16 KiB", {});
    } else if (error == boost::beast::http::error::body_limit) {
      refuse(413, "the body is larger than 1 MiB", {});
    } else if (error) {
      refuse(400, "the request is not HTTP: " + error.message(), {});
    } else {
      serve_request();
    }
  }

  void serve_request() {
    auto message = parser_.release();
    HttpRequest request{.method = std::string(message.method_string()),
                        .target = std::string(message.target()),
                        .body = std::move(message.body())};
    for (const auto& field : message) {
      const auto [entry, first] = request.headers.try_emplace(lowercase(std::string(field.name_string())));
      entry->second.append(first ? "" : ", ").append(std::string(field.value()));
    }
    head_only_ = request.method == "HEAD";
    // Not a wait to read: a client that has only shut down its sending half still wants the reply.
    socket_.async_wait(AnySocket::wait_error,
                       [self = shared_from_this()](const SocketError&) { self->hang_up(); });
    handler_(std::move(request), shared_from_this());
  }

  void conclude(unsigned status, std::string_view content_type, std::string_view body) {
    if (abandoned() || std::exchange(finished_, true)) return;
    std::string bytes = streaming_ ? "" : response_head(status, content_type, body.size());
    send(std::move(bytes.append(head_only_ ? "" : body)));
  }

  void send(std::string bytes) {
    unsent_.push_back(std::move(bytes));
    if (unsent_.size() == 1) write_some();
  }

  void write_some() {
    // A client that is only behind on progress, such as one stopped with Ctrl-Z, may take its time.
    deadline_ = loop_.after(write_stall_limit, [this] { check_stall(); });
    socket_.async_write_some(boost::asio::buffer(unsent_.front()) + sent_,
                             [self = shared_from_this()](const SocketError& error, std::size_t size) {
                               self->wrote(error, size);
                             });
  }

  void check_stall() {
    if (finished_) {
      hang_up();
    } else {
      deadline_ = loop_.after(write_stall_limit, [this] { check_stall(); });
    }
  }

  void wrote(const SocketError& error, std::size_t size) {
    deadline_.reset();
    sent_ += size;
    if (sent_ == unsent_.front().size()) {
      unsent_.pop_front();
      sent_ = 0;
    }
    if (error || (finished_ && unsent_.empty())) {
      hang_up();
    } else if (!unsent_.empty()) {
      write_some();
    }
  }

  EventLoop& loop_;
  AnySocket socket_;
  HttpHandler handler_;
  boost::beast::flat_buffer buffer_{largest_header + largest_body};
  boost::beast::http::request_parser<boost::beast::http::string_body> parser_;
  EventLoop::Subscription deadline_;
  std::deque<std::string> unsent_;
  std::size_t sent_ = 0;  // of the first
  bool awaiting_request_ = true;
  bool head_only_ = false;
  bool streaming_ = false;
  bool sending_events_ = false;
  bool finished_ = false;
};

}  // namespace

class Server::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(EventLoop& loop, HttpHandler handler)
      : loop_(loop), handler_(std::move(handler)), acceptor_(loop.context()) {}

  ~Listener() {
    stop_listening();
    hang_up_on_all();
  }

  void listen(const StateFolder& folder) {
    path_ = folder.socket();
    ::unlink(path_.c_str());  // an engine that died left it
    const SocketAddress address = folder.socket_address();
    const mode_t usual_mask = ::umask(0117);
    const SocketError error = listen(boost::asio::local::stream_protocol::endpoint(address.path));
    ::umask(usual_mask);
    if (error) {
      throw Error(ErrorCode::rejected,
                  fmt::format("cannot listen on {}: {}", path_.string(), error.message()));
    }
  }

  void listen(const TcpAddress& address) {
    boost::asio::ip::tcp::endpoint endpoint(boost::asio::ip::make_address(address.host), address.port);
    if (const SocketError error = listen(endpoint)) {
      const char* hint = error.value() == EADDRINUSE
                             ? "stop the program that has the port, or give `web` another"
                         : error.value() == EACCES ? "give `web` a port above 1023"
                                                   : "give `web` an address of this machine";
      throw Error(ErrorCode::rejected,
                  fmt::format("web: cannot listen on {}: {}", address.text(), error.message()), hint);
    }
    auto size = static_cast<socklen_t>(endpoint.capacity());
    checked(::getsockname(acceptor_.native_handle(), endpoint.data(), &size), "find the web page's port");
    port_ = endpoint.port();
  }

  std::uint16_t port() const { return port_; }

  void hang_up_on_all() {
    for (const auto& session : sessions_) session->hang_up();
  }

  void close() {
    stop_listening();
    for (const auto& session : sessions_) {
      if (session->awaiting_request()) session->refuse(503, "daysync is stopping", {});
      if (session->sending_events()) session->hang_up();
    }
    bool out_of_time = false;
    const auto timer = loop_.after(closing_limit, [&] { out_of_time = true; });
    loop_.run_until([&] { return out_of_time || std::ranges::all_of(sessions_, &HttpSession::abandoned); });
  }

 private:
  SocketError listen(const AnyProtocol::endpoint& endpoint) {
    SocketError error;
    acceptor_.open(endpoint.protocol(), error);
    if (!error) acceptor_.set_option(AnySocket::reuse_address(true), error);
    if (!error) acceptor_.set_option(AnySocket::keep_alive(true), error);
    if (!error) acceptor_.bind(endpoint, error);
    if (!error) acceptor_.listen(AnySocket::max_listen_connections, error);
    if (!error) accept();
    return error;
  }

  // A reload may end the listener while the loop goes on.
  void accept() {
    acceptor_.async_accept([this, alive = weak_from_this()](const SocketError& error, AnySocket socket) {
      if (alive.expired() || !acceptor_.is_open()) return;
      if (error) {
        pause_ = loop_.after(accept_pause, [this] { accept(); });  // out of descriptors, for now
        return;
      }
      admit(std::make_shared<HttpSession>(loop_, std::move(socket), handler_));
      accept();
    });
  }

  // At the limit the oldest idle client makes room, so idle ones cannot keep others out.
  void admit(const std::shared_ptr<HttpSession>& session) {
    sessions_.remove_if([](const auto& other) { return other->abandoned(); });
    if (sessions_.size() >= most_connections) {
      const auto oldest = std::ranges::find_if(sessions_, &HttpSession::idle);
      if (oldest == sessions_.end()) {
        session->refuse(503, fmt::format("{} clients are already waiting for runs", most_connections), {});
        return;
      }
      (*oldest)->hang_up();
    }
    sessions_.push_back(session);
    session->read_request();
  }

  void stop_listening() {
    if (!acceptor_.is_open()) return;
    if (!path_.empty()) ::unlink(path_.c_str());
    SocketError ignored;
    acceptor_.close(ignored);
    pause_.reset();
  }

  EventLoop& loop_;
  HttpHandler handler_;
  std::filesystem::path path_;  // empty on TCP
  std::uint16_t port_ = 0;
  boost::asio::basic_socket_acceptor<AnyProtocol> acceptor_;
  EventLoop::Subscription pause_;
  std::list<std::shared_ptr<HttpSession>> sessions_;
};

Server::Server(EventLoop& loop, const StateFolder& folder, HttpHandler handler)
    : listener_(std::make_shared<Listener>(loop, std::move(handler))) {
  listener_->listen(folder);
}

Server::Server(EventLoop& loop, const TcpAddress& address, HttpHandler handler)
    : listener_(std::make_shared<Listener>(loop, std::move(handler))) {
  listener_->listen(address);
}

Server::~Server() = default;

std::uint16_t Server::port() const {
  return listener_->port();
}

void Server::hang_up_on_all() {
  listener_->hang_up_on_all();
}

void Server::close() {
  listener_->close();
}

}  // namespace daysync
