#include "daemon/api/submission_watch.hpp"

#include <utility>

#include "daemon/api/cause_documents.hpp"
#include "daemon/api/documents.hpp"

namespace daysync {

SubmissionWatch::SubmissionWatch(const Engine& engine, Submission submission, std::shared_ptr<Reply> reply,
                                 bool progress)
    : engine_(engine), submission_(std::move(submission)), reply_(std::move(reply)) {
  if (!progress) return;
  reported_.insert(submission_.instances.begin(), submission_.instances.end());
  for (const InstanceKey& key : submission_.instances) {
    if (const Run* run = engine_.running(key)) on_run(*run);
  }
}

void SubmissionWatch::on_run(const Run& run) {
  if (!reported_.contains(run.key)) return;
  pulse_.note(run);
  Json event = run_document(run, engine_.config().zone);
  event["ended"] = pulse_.ended();
  event["total"] = reported_.size();
  reply_->progress(event);
}

void SubmissionWatch::keep_pulsing() {
  next_pulse_ = engine_.loop().after(std::chrono::milliseconds(500), [this] {
    if (reply_->abandoned() || !any_can_go_on()) return;
    reply_->progress(pulse_.document(submission_.instances[witness_]));
    keep_pulsing();
  });
}

bool SubmissionWatch::on_event() {
  if (reply_->abandoned()) return false;
  if (const auto& failure = engine_.failure()) {
    reply_->finish(error_document(*failure));
    return false;
  }
  const bool unfinished = any_can_go_on();
  if (unfinished && !engine_.stopped()) return true;
  Json document = result();
  if (unfinished) {
    document.update(error_document({ErrorCode::unavailable, "daysync was stopped before the runs had ended",
                                    "its next start goes on with them, and so does the same command"}));
  }
  reply_->finish(document);
  return false;
}

Json SubmissionWatch::result() const {
  const Instant now = wall_time();
  std::vector<InstanceKey> unfinished;
  Json instances = Json::array();
  for (const InstanceKey& key : submission_.instances) {
    const Instance instance =
        engine_.config().find(key.node) != nullptr
            ? engine_.scheduler().inspect(key, now)
            : engine_.history().instances().find(key).value_or(
                  Instance{.key = key, .state = State::cancelled, .reason = "it left the configuration"});
    if (!ended_well(instance.state)) unfinished.push_back(instance.key);
    instances.push_back(instance_document(instance, engine_));
  }
  Json left_alone = Json::array();
  for (const Instance& instance : submission_.left_alone)
    left_alone.push_back(instance_document(instance, engine_));
  return {{"ok", unfinished.empty()},
          {"causes", causes_behind(unfinished, engine_.scheduler(), now)},
          {"instances", std::move(instances)},
          {"left_alone", std::move(left_alone)},
          {"notices", with_table_remarks(stale_config_notices(engine_), engine_.config())}};
}

// One that can is proof enough, and it is usually the same one as last time, or the next.
bool SubmissionWatch::any_can_go_on() {
  const std::vector<InstanceKey>& keys = submission_.instances;
  for (std::size_t looked = 0; looked < keys.size(); ++looked, witness_ = (witness_ + 1) % keys.size()) {
    const InstanceKey& key = keys[witness_];
    if (engine_.running(key) != nullptr || engine_.scheduler().can_go_on(key)) return true;
  }
  return false;
}

}  // namespace daysync
