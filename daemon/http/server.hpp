#pragma once

#include <memory>

#include "core/config/web.hpp"
#include "daemon/http/exchange.hpp"
#include "daemon/system/event_loop.hpp"
#include "daemon/system/state_folder.hpp"

namespace daysync {

// HTTP, one request a connection. Each server has its own limit of connections. Constructors throw Error.
class Server {
 public:
  // On the folder's socket. The caller owns the folder.
  Server(EventLoop& loop, const StateFolder& folder, HttpHandler handler);
  Server(EventLoop& loop, const TcpAddress& address, HttpHandler handler);
  ~Server();

  // Of a server on TCP.
  std::uint16_t port() const;
  void hang_up_on_all();
  // Takes no more requests, and runs the loop for a moment if replies are still to be sent.
  void close();

 private:
  class Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace daysync
