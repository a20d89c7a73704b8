#include "daemon/http/server.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>
#include <list>

#include "daemon/api/api.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/http/router.hpp"

namespace daysync {
namespace {

using LocalProtocol = boost::asio::local::stream_protocol;
using SocketError = boost::system::error_code;

constexpr std::uint32_t largest_header = 16 << 10;
constexpr std::uint64_t largest_body = 1 << 20;
constexpr std::size_t most_connections = 128;
constexpr std::size_t most_unsent_lines = 1024;
constexpr std::chrono::seconds request_time_limit(10);
constexpr std::chrono::seconds write_stall_limit(30);
constexpr std::chrono::seconds closing_limit(2);
constexpr std::chrono::milliseconds accept_pause(100);

// The end of the connection ends a body with no length.
std::string response_head(unsigned status, std::optional<std::size_t> length) {
  const auto reason = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status));
  return fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\n{}\r\n\r\n", status,
                     std::string_view(reason.data(), reason.size()),
                     length ? fmt::format("Content-Type: application/json\r\nContent-Length: {}", *length)
                            : "Content-Type: application/x-ndjson");
}

class HttpSession final : public Reply, public std::enable_shared_from_this<HttpSession> {
 public:
  HttpSession(EventLoop& loop, LocalProtocol::socket socket, Api& api)
      : loop_(loop), socket_(std::move(socket)), api_(api) {}

  void read_request() {
    parser_.header_limit(largest_header);
    parser_.body_limit(largest_body);
    deadline_ =
        loop_.after(request_time_limit, [this] { refuse(408, "the request took too long to arrive"); });
    boost::beast::http::async_read(
        socket_, buffer_, parser_,
        [self = shared_from_this()](const SocketError& error, std::size_t) { self->take_request(error); });
  }

  void refuse(unsigned status, const std::string& message) {
    awaiting_request_ = false;
    respond(status, error_document({status == 503 ? ErrorCode::unavailable : ErrorCode::usage, message}));
  }

  void progress(const Json& event) override {
    if (abandoned() || unsent_.size() >= most_unsent_lines) return;
    if (!std::exchange(streaming_, true)) send(response_head(200, std::nullopt));
    send(json_line({{"progress", event}}));
  }

  void finish(const Json& document) override { respond(http_status_for(document), document); }
  bool abandoned() const override { return !socket_.is_open(); }

  // It is waiting for its client, and not for the engine.
  bool idle() const { return awaiting_request_ || finished_; }
  bool awaiting_request() const { return awaiting_request_; }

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
      refuse(431, "the header is larger than 16 KiB");
    } else if (error == boost::beast::http::error::body_limit) {
      refuse(413, "the body is larger than 1 MiB");
    } else if (error) {
      refuse(400, "the request is not HTTP: " + error.message());
    } else {
      serve_request();
    }
  }

  void serve_request() {
    const auto request = parser_.release();
    Route route =
        route_request(std::string(request.method_string()), std::string(request.target()), request.body());
    if (route.refusal_status != 0) {
      refuse(route.refusal_status, route.refusal);
      return;
    }
    // Not a wait to read: a client that has only shut down its sending half still wants the reply.
    socket_.async_wait(LocalProtocol::socket::wait_error,
                       [self = shared_from_this()](const SocketError&) { self->hang_up(); });
    api_.call(route.command, std::move(route.arguments), shared_from_this());
  }

  void respond(unsigned status, const Json& document) {
    if (abandoned() || std::exchange(finished_, true)) return;
    const std::string body = json_line(document);
    send(streaming_ ? body : response_head(status, body.size()) + body);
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
  LocalProtocol::socket socket_;
  Api& api_;
  boost::beast::flat_buffer buffer_{largest_header + largest_body};
  boost::beast::http::request_parser<boost::beast::http::string_body> parser_;
  EventLoop::Subscription deadline_;
  std::deque<std::string> unsent_;
  std::size_t sent_ = 0;  // of the first
  bool awaiting_request_ = true;
  bool streaming_ = false;
  bool finished_ = false;
};

}  // namespace

class Server::Listener {
 public:
  Listener(EventLoop& loop, const StateFolder& folder, Api& api)
      : loop_(loop), api_(api), path_(folder.socket()), acceptor_(loop.context()) {
    ::unlink(path_.c_str());  // an engine that died left it
    const SocketAddress address = folder.socket_address();
    SocketError error;
    acceptor_.open(LocalProtocol(), error);
    const mode_t usual_mask = ::umask(0117);
    if (!error) acceptor_.bind(LocalProtocol::endpoint(address.path), error);
    ::umask(usual_mask);
    if (!error) acceptor_.listen(LocalProtocol::socket::max_listen_connections, error);
    if (error) {
      throw Error(ErrorCode::rejected,
                  fmt::format("cannot listen on {}: {}", path_.string(), error.message()));
    }
    accept();
  }

  ~Listener() {
    stop_listening();
    for (const auto& session : sessions_) session->hang_up();
  }

  void close() {
    stop_listening();
    for (const auto& session : sessions_) {
      if (session->awaiting_request()) session->refuse(503, "daysync is stopping");
    }
    bool out_of_time = false;
    const auto timer = loop_.after(closing_limit, [&] { out_of_time = true; });
    loop_.run_until([&] { return out_of_time || std::ranges::all_of(sessions_, &HttpSession::abandoned); });
  }

 private:
  void accept() {
    acceptor_.async_accept([this](const SocketError& error, LocalProtocol::socket socket) {
      if (!acceptor_.is_open()) return;
      if (error) {
        pause_ = loop_.after(accept_pause, [this] { accept(); });  // out of descriptors, for now
        return;
      }
      admit(std::make_shared<HttpSession>(loop_, std::move(socket), api_));
      accept();
    });
  }

  // At the limit the oldest idle client makes room, so idle ones cannot keep others out.
  void admit(const std::shared_ptr<HttpSession>& session) {
    sessions_.remove_if([](const auto& other) { return other->abandoned(); });
    if (sessions_.size() >= most_connections) {
      const auto oldest = std::ranges::find_if(sessions_, &HttpSession::idle);
      if (oldest == sessions_.end()) {
        session->refuse(503, fmt::format("{} clients are already waiting for runs", most_connections));
        return;
      }
      (*oldest)->hang_up();
    }
    sessions_.push_back(session);
    session->read_request();
  }

  void stop_listening() {
    if (!acceptor_.is_open()) return;
    ::unlink(path_.c_str());
    SocketError ignored;
    acceptor_.close(ignored);
    pause_.reset();
  }

  EventLoop& loop_;
  Api& api_;
  std::filesystem::path path_;
  LocalProtocol::acceptor acceptor_;
  EventLoop::Subscription pause_;
  std::list<std::shared_ptr<HttpSession>> sessions_;
};

Server::Server(EventLoop& loop, const StateFolder& folder, Api& api)
    : listener_(std::make_unique<Listener>(loop, folder, api)) {}

Server::~Server() = default;

void Server::close() {
  listener_->close();
}

}  // namespace daysync
