#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/sqlite/database.hpp"
#include "core/job/outcome.hpp"
#include "core/schedule/instance.hpp"

namespace daysync {

// One try at an instance, as the history has it.
struct Run {
  std::int64_t id = 0;
  InstanceKey key;
  std::string token;
  int try_number = 1;
  std::string trigger;  // schedule, command, or receipt for one that was rebuilt
  Instant started_at;
  std::optional<Instant> ended_at;
  std::string state;  // running, or an Outcome::Kind
  std::string reason;
  std::optional<std::int64_t> rows;
  std::string job_hash;

  bool rebuilt() const { return trigger == "receipt"; }
};

struct RunFilter {
  std::optional<std::string> node;
  std::optional<BizDate> date;
  std::int64_t limit = 1;
};

struct PruningStep {
  std::vector<std::int64_t> removed;
  bool more = false;  // else the next step begins again with the oldest run
};

// The history's tables `runs`, `receipts` and `pruning`. No two runs ever have one id.
class RunTable {
 public:
  explicit RunTable(const sqlite::Database& database);

  Run begin(const Instance& instance, const std::string& job_hash, Instant now);
  // A receipt of an earlier try also corrects that try's record, since it committed after all.
  void end(std::int64_t id, const Outcome& outcome, Instant now);
  // Records the run that a warehouse's receipt proves, under its old number if that is free.
  void restore(const Receipt& receipt);
  // Looks at the next `limit` old runs, and removes those that ended before `before`, but for each node's
  // latest and the tries of an instance that is open or failed.
  PruningStep prune(Instant before, std::int64_t limit);

  std::optional<Run> find(std::int64_t id);
  std::vector<Run> running();
  std::vector<Run> latest(const RunFilter& filter);       // newest first
  std::vector<std::string> receipts_of(std::int64_t id);  // as JSON

 private:
  Run insert(Run run, std::optional<std::int64_t> number_in_receipts);
  bool never_used(std::int64_t id);
  void attach(std::int64_t id, const Receipt& receipt);
  std::optional<Run> author_of(const Receipt& receipt);
  void correct(const Run& run, const Receipt& receipt);

  const sqlite::Database& database_;
  sqlite::Statement insert_;
  sqlite::Statement end_;
  sqlite::Statement tries_;
  sqlite::Statement find_;
  sqlite::Statement author_;
  sqlite::Statement attach_;
  sqlite::Statement receipts_;
};

}  // namespace daysync
