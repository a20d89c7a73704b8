#pragma once

#include <cstddef>
#include <memory>
#include <set>

#include "daemon/api/pulse.hpp"
#include "daemon/api/reply.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/json.hpp"

namespace daysync {

// Reports the runs of one submission, and replies when none of its instances can go on.
class SubmissionWatch final : public EngineObserver {
 public:
  SubmissionWatch(const Engine& engine, Submission submission, std::shared_ptr<Reply> reply, bool progress);

  void on_run(const Run& run) override;
  bool on_event() override;
  // Also sends a Pulse as progress, twice a second.
  void keep_pulsing();
  bool shows(const InstanceKey& key) const override { return shown_.contains(key) && !reply_->abandoned(); }
  void show_to_a_person() { shown_.insert(submission_.instances.begin(), submission_.instances.end()); }
  // How things stand now.
  Json result() const;

 private:
  bool any_can_go_on();

  const Engine& engine_;
  Submission submission_;
  std::shared_ptr<Reply> reply_;
  std::set<InstanceKey> reported_;  // empty if no progress is wanted
  Pulse pulse_{engine_, submission_.instances};
  EventLoop::Subscription next_pulse_;
  std::set<InstanceKey> shown_;
  std::size_t witness_ = 0;  // the instance that could go on at the last look
};

}  // namespace daysync
