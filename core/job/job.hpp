#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"
#include "core/job/outcome.hpp"
#include "core/job/precedents.hpp"

namespace daysync {

// One try at one instance.
struct Job {
  const Config& config;
  const Node& node;
  BizDate date;
  std::string token;
  std::int64_t run = 0;
  bool forced = false;
  bool repair = false;  // a mirror compares whole rows, or ends `kept` unless this is its newest date
  bool provisional = false;
  Precedents precedents;

  SessionTime session_time() const { return {config.zone, config.zone.instant_of(date)}; }
};

// The world outside core, as a job sees it.
class JobHost {
 public:
  virtual ~JobHost() = default;
  virtual Instant now() = 0;
  // Each connects on first use. The host owns the session, so that it can interrupt it.
  virtual Source& source(const Connection& connection, const SessionTime& time) = 0;
  virtual Warehouse& warehouse(const Connection& connection, const SessionTime& time) = 0;
  // Runs a shell node's command, whose parameters are expanded. Throws Error unless it exits with 0.
  virtual void run_command(const Job& job, const std::string& command) = 0;
  virtual void log(std::string_view line) = 0;
  virtual void progress(std::int64_t rows) = 0;  // called for every batch
  // Where to spill what does not fit in memory. Files there are unlinked as soon as they are open.
  virtual std::filesystem::path scratch_directory() = 0;
};

// Never throws: a fault is an outcome. If an earlier try with the job's token committed, that is the outcome.
Outcome run_job(const Job& job, JobHost& host);

// For a try that died or lost its connection: its success if its receipt committed, and otherwise nothing.
// Also clears away what it had staged. Throws Error if the warehouse cannot say.
std::optional<Outcome> settle_job(const Job& job, JobHost& host);

// What the job would send, for `plan`. It contacts no server.
std::vector<std::string> sketch_job(const Job& job);

struct ProbeWarning {
  std::string topic;  // equal for those that are alike
  std::string message;
};

// Proves that the node may read its source and write its target, and that its columns, keys and types fit,
// changing nothing. Throws Error.
std::vector<ProbeWarning> probe_job(const Job& job, JobHost& host);

// Gives `take` each receipt of a warehouse that records a run on a table that still exists, in order. Throws
// Error.
void read_receipts(Warehouse& warehouse, const std::function<void(const Receipt&)>& take);

}  // namespace daysync
