#pragma once

#include <memory>

#include "daemon/system/event_loop.hpp"
#include "daemon/system/state_folder.hpp"

namespace daysync {

class Api;

// HTTP on the state folder's socket, one request a connection. The caller owns the folder.
class Server {
 public:
  Server(EventLoop& loop, const StateFolder& folder, Api& api);
  ~Server();

  // Takes no more requests, and runs the loop for a moment if replies are still to be sent.
  void close();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace daysync
