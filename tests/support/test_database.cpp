#include "tests/support/test_database.hpp"

#include <fmt/format.h>

#include <iostream>
#include <random>
#include <utility>

#include "core/error.hpp"

namespace daysync::testing {
namespace {

constexpr const char* null_marker = "<null-5f0c1e9a>";
constexpr const char* loopback = "127.0.0.1";

std::string unique_database_name() {
  std::random_device random;
  return fmt::format("test_{:08x}{:08x}", random(), random());
}

}  // namespace

TestDatabase::TestDatabase(Engine engine) : TestDatabase(shared_server(engine), engine != Engine::sqlite) {}

// The test may leave its server dead, and the data goes with the server anyway.
TestDatabase::TestDatabase(const OwnServer& server) : TestDatabase(server.server(), false) {}

TestDatabase::TestDatabase(Server server, bool drop_afterwards)
    : server_(std::move(server)), drop_afterwards_(drop_afterwards), name_(unique_database_name()) {
  if (engine() == Engine::sqlite) {
    directory_.write(endpoint().path, "");
  } else {
    administer("create database " + name_);
  }
}

TestDatabase::~TestDatabase() {
  if (!drop_afterwards_) return;
  try {
    administer(engine() == Engine::mysql ? "set lock_wait_timeout = 10; drop database " + name_
                                         : "drop database " + name_ + " with (force)");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
}

std::string TestDatabase::url() const {
  if (engine() == Engine::sqlite) return "sqlite:" + endpoint().path.string();
  return fmt::format("{}://{}:{}@{}:{}/{}", to_string(engine()), server_.user, server_.password, loopback,
                     server_.port, name_);
}

Endpoint TestDatabase::endpoint() const {
  if (engine() == Engine::sqlite) return {.name = "test", .path = directory_.path() / (name_ + ".db")};
  return {.name = "test",
          .host = loopback,
          .port = server_.port,
          .user = server_.user,
          .password = server_.password,
          .database = name_};
}

void TestDatabase::execute(std::string_view sql) const {
  output_of(client(sql));
}

TextRows TestDatabase::query(std::string_view sql) const {
  const std::string output = output_of(client(sql));
  return engine() == Engine::mysql ? parse_client_xml(output) : parse_client_csv(output, null_marker);
}

std::vector<std::string> TestDatabase::lines(std::string_view sql) const {
  std::vector<std::string> result;
  for (const TextRow& row : query(sql)) {
    std::string line;
    for (const TextCell& cell : row) line += "|" + cell.value_or("NULL");
    result.push_back(line.substr(1));
  }
  return result;
}

TextCell TestDatabase::value(std::string_view sql) const {
  const TextRows rows = query(sql);
  if (rows.size() != 1 || rows[0].size() != 1) {
    throw Error(ErrorCode::internal,
                fmt::format("expected one value, got {} rows from: {}", rows.size(), sql));
  }
  return rows[0][0];
}

Command TestDatabase::client(std::string_view sql) const {
  return client_in(name_, sql);
}

void TestDatabase::administer(std::string_view sql) const {
  output_of(client_in(engine() == Engine::mysql ? "mysql" : "postgres", sql));
}

Command TestDatabase::client_in(const std::string& database, std::string_view sql) const {
  Command command{.input = std::string(sql) + "\n"};
  switch (engine()) {
    case Engine::mysql:
      command.argv = {server_.client,
                      "--no-defaults",
                      "--socket=" + server_.socket.string(),
                      "--user=" + server_.user,
                      "--default-character-set=utf8mb4",
                      "--max-allowed-packet=256M",
                      "--init-command=set time_zone = '+00:00'",
                      "--binary-mode",
                      "--binary-as-hex",
                      "--unbuffered",
                      "--xml",
                      database};
      command.env = {{"MYSQL_PWD", server_.password}, {"MYSQL_HOST", std::nullopt}};
      break;
    case Engine::postgresql:
      command.argv = {server_.client,
                      "--no-psqlrc",
                      "--quiet",
                      "--csv",
                      "--tuples-only",
                      "--set=ON_ERROR_STOP=1",
                      std::string("--pset=null=") + null_marker,
                      "--host=" + server_.socket.string(),
                      fmt::format("--port={}", server_.port),
                      "--username=" + server_.user,
                      database};
      command.env = {{"PGPASSWORD", server_.password},
                     {"PGCLIENTENCODING", "UTF8"},
                     {"PGTZ", "UTC"},
                     {"PGHOSTADDR", std::nullopt},
                     {"PGSERVICE", std::nullopt}};
      break;
    case Engine::sqlite:
      command.argv = {server_.client, "-init",     "/dev/null", "-batch",         "-bail",        "-csv",
                      "-nullvalue",   null_marker, "-cmd",      ".timeout 60000", endpoint().path};
      break;
  }
  return command;
}

}  // namespace daysync::testing
