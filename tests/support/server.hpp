#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>

#include "tests/support/files.hpp"

namespace daysync::testing {

enum class Engine : std::uint8_t { mysql, postgresql, sqlite };

// The engine's URL scheme.
std::string to_string(Engine engine);
std::ostream& operator<<(std::ostream& stream, Engine engine);

// A server that scripts/servers started on 127.0.0.1. Its user may do everything.
struct Server {
  Engine engine = Engine::sqlite;
  std::uint16_t port = 0;
  std::string user;
  std::string password;
  std::filesystem::path socket;  // MySQL's file, or the folder that holds PostgreSQL's
  std::filesystem::path client;  // its own command-line client
  std::filesystem::path ca;      // signs its certificate, which names 127.0.0.1 alone; empty without TLS
};

// The server that all tests share, and none may stop or reconfigure. Throws if there is none.
Server shared_server(Engine engine);

enum class OfferTls : std::uint8_t { no, yes };

// A server for one test alone. It takes seconds to start.
class OwnServer {
 public:
  explicit OwnServer(Engine engine, OfferTls tls = OfferTls::no);
  ~OwnServer();
  OwnServer(const OwnServer&) = delete;
  OwnServer& operator=(const OwnServer&) = delete;

  const Server& server() const { return server_; }

  // Each returns once it is done.
  void stop() const;     // cleanly
  void kill() const;     // SIGKILL to all of its processes
  void restart() const;  // on the same port and data, whether it runs or not

 private:
  void control(const std::string& command) const;

  TempDirectory directory_;
  Server server_;
};

}  // namespace daysync::testing
