#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "core/job/outcome.hpp"
#include "core/job/precedents.hpp"
#include "core/job/question.hpp"
#include "core/schedule/instance_store.hpp"
#include "core/schedule/root_cause.hpp"

namespace daysync {

struct RunRequest {
  DateRange dates;
  std::vector<std::string> nodes;  // with no `matched` either: all
  bool rerun = false;
  bool only = false;
  bool force = false;
  bool repair = false;  // see Job::repair
  int retries = 0;
  std::vector<std::string> matched;  // by a pattern; they are taken as they would be among all
  bool failed = false;  // a rerun of only what has failed on those dates, and what that holds back
};

// What a request came to.
struct Submission {
  std::vector<InstanceKey> instances;  // it is over when none of these can go on
  std::vector<Instance>
      left_alone;  // asked for, but done already or parked; each says why, and how to insist
};

// A run to start. Its instance is `running` in the store.
struct Start {
  Instance instance;
  Precedents precedents;
  std::optional<Outcome> refusal;  // it is to end so at once, as its `wait_for` has failed
};

// Something about a node that needs a person, and belongs to no instance.
struct Notice {
  std::string node;
  std::string message;
  std::string hint;
  std::string cause;  // an Outcome's, if it comes of a fault that runs may share
};

// Decides what runs and when, and can say why. Events and a time go in; it reads no clock, starts no process
// and never blocks. After any event, call advance(), make the store durable, and only then start the runs.
// Methods throw Error(usage) for a request that makes no sense, before they change anything.
class Scheduler {
 public:
  enum class Mode : std::uint8_t {
    scheduling,  // dates fall due, and whatever was left open goes on
    serving,     // whatever was left open goes on, but no date falls due
    on_request,  // only what is submitted runs. Until then, nothing is written to the store
  };

  // Instances that the store has as `running` stay so, until finish() is told what became of them.
  Scheduler(std::shared_ptr<const Config> config, InstanceStore& store, Mode mode);
  ~Scheduler();

  // Runs under way go on, and are still reported to finish().
  void reconfigure(std::shared_ptr<const Config> config);
  // Until called again with false, no date falls due for the nodes that write to this connection.
  void set_awaiting_receipts(const std::string& connection, bool awaiting);
  // Takes a receipt from a warehouse as proof that its instance succeeded, unless the store knows better.
  void restore(const Receipt& receipt);
  // Once restore() has had all of a connection's receipts. It may now lead to another warehouse, so what the
  // store has as done there, and no receipt confirms, is forgotten.
  void end_restoring(const std::string& connection);

  Submission submit(const RunRequest& request, Instant now);
  void finish(const InstanceKey& key, const Outcome& outcome, Instant now);
  // True if the instance is running: the caller then stops the run and reports to finish().
  bool cancel(const InstanceKey& key, Instant now);
  void mark_done(const InstanceKey& key, const std::string& reason, Instant now);
  void set_recurrence(const std::string& node, Recurrence recurrence);

  std::vector<Start> advance(Instant now);
  // After advance(): the `wait_for` questions that should be under way, at most one for each connection.
  std::vector<Question> questions(Instant now);
  // As ask() gives it, or a failure. One that may pass counts as "not yet".
  void answer(const Question& question, const Outcome& outcome, Instant now);
  // When advance() next has something to do, if no event comes first. Call it also when the clock is stepped.
  std::optional<Instant> next_wakeup() const;

  Recurrence recurrence(const std::string& node) const;
  // Whether it is running, or will run with no help from a person.
  bool can_go_on(const InstanceKey& key) const;
  // With its present reason. One that nobody has asked for yet is `waiting`. A once node's single instance,
  // whose date may be another, answers for every date.
  Instance inspect(const InstanceKey& key, Instant now) const;
  // The instance, then what it waits for, and so on down to the cause.
  std::vector<Instance> why(const InstanceKey& key, Instant now) const;
  // All that keeps any instance from ending well, the widest first.
  std::vector<RootCause> root_causes(Instant now) const;
  std::vector<Notice> notices() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daysync
