#include "tests/support/server.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <functional>
#include <iostream>

#include "core/error.hpp"
#include "tests/support/process.hpp"

namespace daysync::testing {
namespace {

// From the variables that scripts/servers exports.
Server describe_server(Engine engine, const std::function<std::string(const std::string&)>& variable) {
  const std::string prefix = engine == Engine::mysql ? "DAYSYNC_TEST_MYSQL_" : "DAYSYNC_TEST_POSTGRESQL_";
  return {.engine = engine,
          .port = static_cast<std::uint16_t>(std::stoi(variable(prefix + "PORT"))),
          .user = variable(prefix + "USER"),
          .password = variable(prefix + "PASSWORD"),
          .socket = variable(prefix + "SOCKET"),
          .client = variable(prefix + "CLIENT"),
          .ca = variable(prefix + "CA")};
}

}  // namespace

std::string to_string(Engine engine) {
  if (engine == Engine::sqlite) return "sqlite";
  return engine == Engine::mysql ? "mysql" : "postgresql";
}

std::ostream& operator<<(std::ostream& stream, Engine engine) {
  return stream << to_string(engine);
}

Server shared_server(Engine engine) {
  if (engine == Engine::sqlite) return {.engine = engine, .client = "sqlite3"};
  return describe_server(engine, [&](const std::string& name) -> std::string {
    if (const char* value = std::getenv(name.c_str())) return value;
    throw Error(
        ErrorCode::usage,
        fmt::format("this test needs a {} server and {} is not set: run it through scripts/test, or run "
                    "`scripts/servers start DIR` and `. DIR/env` first",
                    to_string(engine), name));
  });
}

OwnServer::OwnServer(Engine engine, OfferTls tls) {
  Command start{.argv = {checkout_path("scripts/servers"), "start", directory_.path(), to_string(engine)}};
  if (tls == OfferTls::yes) start.argv.emplace_back("--tls");
  output_of(start);
  server_ = describe_server(engine, [&](const std::string& name) {
    return output_of(
        {.argv = {"bash", "-c", R"(. "$0" && printf %s "${!1}")", directory_.path() / "env", name}});
  });
}

OwnServer::~OwnServer() {
  try {
    stop();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
}

void OwnServer::stop() const {
  control("stop");
}

void OwnServer::kill() const {
  control("kill");
}

void OwnServer::restart() const {
  control("restart");
}

void OwnServer::control(const std::string& command) const {
  output_of({.argv = {checkout_path("scripts/servers"), command, directory_.path()}});
}

}  // namespace daysync::testing
