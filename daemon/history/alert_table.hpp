#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/sqlite/database.hpp"
#include "core/alerts/alert_policy.hpp"

namespace daysync {

// An alert that one channel has yet to take.
struct QueuedAlert {
  std::int64_t id = 0;
  std::string channel;
  std::string document;  // JSON
  Instant queued_at;
  int failures = 0;
  std::string error;  // of its last try
  std::string hint;
  std::int64_t behind = 0;  // how many wait after it
};

// The history's tables `alert_memory`, `incidents` and `alert_queue`.
class AlertTable {
 public:
  explicit AlertTable(const sqlite::Database& database) : database_(database) {}

  AlertMemory memory() const;
  void remember(const AlertMemory& memory);

  void enqueue(const std::string& channel, const std::string& document, Instant now);
  // The oldest of each channel.
  std::vector<QueuedAlert> heads() const;
  void note_failure(std::int64_t id, const std::string& error, const std::string& hint);
  void remove(std::int64_t id);
  void remove_channel(const std::string& channel);

 private:
  const sqlite::Database& database_;
};

}  // namespace daysync
