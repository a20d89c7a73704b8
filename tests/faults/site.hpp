#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client.hpp"
#include "small_disk.hpp"

namespace daysync::testing {

// All that the suite knows of an engine. One that has `connect` is tested as a warehouse too.
struct EngineTraits {
  Engine engine;
  std::string time_type;
  std::string widen_qty;  // of the table `item`

  // For a server. {} is the port of a client, or the id of its session.
  std::string session_of_port;
  std::string busy_session_of_port;
  std::string kill_query;
  std::string kill_session;
  std::string network_sessions;

  std::unique_ptr<Client> (*connect)(const TestDatabase&) = nullptr;
  std::string prepare;  // leaves no table
  std::string begin_snapshot;
  std::string list_tables;         // but for partitions, which are read through their parents
  std::string list_columns;        // of the table `t`
  std::vector<std::string> locks;  // ways for another user to hold `t`
  std::string waiting_sessions;    // empty if one that waits shows it by sleeping
};

const std::vector<EngineTraits>& engines_under_test();

// A source or a warehouse.
class Site {
 public:
  // On `server`, which faults may then kill. Without one, on the shared server or in a file.
  explicit Site(Engine engine, const OwnServer* server = nullptr);

  const EngineTraits& traits() const { return traits_; }
  const TestDatabase& database() const { return database_.value(); }
  const OwnServer* server() const { return server_; }
  const std::optional<SmallDisk>& disk() const { return disk_; }
  bool is_file() const { return traits_.session_of_port.empty(); }
  std::unique_ptr<Client> connect() const { return traits_.connect(database()); }

  // Makes it an empty warehouse. No client may be connected.
  void clear();

  // Each takes the port of a client, and is false if it found nothing to hit.
  bool kill_query(std::uint16_t port) const;
  bool kill_session(std::uint16_t port) const;
  bool forbid_file_writes(std::uint16_t port) const;

 private:
  TextCell find_session(const std::string& select, std::uint16_t port) const;
  bool kill(const std::string& statement, const TextCell& session) const;

  const EngineTraits& traits_;
  const OwnServer* server_;
  std::optional<TestDatabase> database_;
  std::optional<SmallDisk> disk_;
};

}  // namespace daysync::testing
