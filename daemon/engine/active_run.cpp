#include "daemon/engine/active_run.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/config/scalars.hpp"
#include "core/job/shared_cause.hpp"

namespace daysync {
namespace {

constexpr std::chrono::seconds settle_limit(30);
constexpr std::chrono::seconds settle_limit_when_stopped(10);

// A group with no tables fails as one node. If its source is the reason, it shares the cause with the others.
Outcome run_empty_group(const Job& job, ProcessHost& host) {
  Outcome outcome = run_job(job, host);
  try {
    host.source(job.config.connections.at(job.node.from.connection),
                {.zone = job.config.zone, .at = host.now()});
  } catch (const Error& error) {
    outcome.cause = failure_of(error, job.config).cause;
  }
  return outcome;
}

}  // namespace

ActiveRun::ActiveRun(WorkerSite site, std::shared_ptr<const Config> config, Start start, Run run,
                     Handlers handlers)
    : site_(site),
      config_(std::move(config)),
      node_(config_->find(run.key.node)),
      start_(std::move(start)),
      run_(std::move(run)),
      handlers_(std::move(handlers)) {}

void ActiveRun::launch(ActiveRun* predecessor) {
  open_log(RunLog::Opening::fresh);
  const auto reported = [this](const Report& report) {
    run_.rows = report.rows;
    handlers_.progressed();
  };
  Worker::Handlers handlers{.reported = reported,
                            .ended = [this](WorkerEnd ended) { judge(std::move(ended)); }};
  if (predecessor != nullptr && predecessor->config_ == config_ && predecessor->node_ != nullptr &&
      predecessor->node_->to.connection == node_->to.connection && shares_workers()) {
    worker_ = predecessor->take_idle_worker();
  }
  if (worker_) {
    worker_->resume(job(), std::move(handlers));
  } else {
    const auto work = [this](ProcessHost& host) {
      return node_->name == node_->group ? run_empty_group(job(), host) : run_job(job(), host);
    };
    const Task task{
        .config = *config_, .log = site_.folder.log(run_.id), .work = work, .may_linger = shares_workers()};
    worker_ = std::make_unique<Worker>(site_.loop, site_.turn_lock, task, std::move(handlers));
  }
  worker_->set_time_limit(node_->timeout);
}

std::unique_ptr<Worker> ActiveRun::take_idle_worker() {
  return worker_ && worker_->idle() ? std::move(worker_) : nullptr;
}

// A user's statements or command may leave anything behind, and may count on a clean start.
bool ActiveRun::shares_workers() const {
  return node_->kind != NodeKind::sql && node_->kind != NodeKind::shell && node_->name != node_->group;
}

void ActiveRun::refuse(const Outcome& outcome) {
  open_log(RunLog::Opening::fresh);
  end_soon(outcome);
}

void ActiveRun::adopt() {
  open_log(RunLog::Opening::append);
  settle({.kind = Outcome::Kind::interrupted, .reason = "daysync died during the run", .in_doubt = true});
}

void ActiveRun::stop(Outcome outcome) {
  if (stopped_as_) return;
  log_.write("stopping: " + outcome.reason);
  stopped_as_ = std::move(outcome);
  if (!worker_) return;
  if (settling_) {
    worker_->set_time_limit(settle_limit_when_stopped);
  } else {
    worker_->stop();
  }
}

Job ActiveRun::job() const {
  return {.config = *config_,
          .node = *node_,
          .date = run_.key.date,
          .token = run_.token,
          .run = run_.id,
          .forced = start_.instance.forced,
          .repair = start_.instance.repair,
          .provisional = start_.instance.provisional,
          .precedents = start_.precedents};
}

void ActiveRun::open_log(RunLog::Opening opening) {
  log_ = RunLog(site_.folder.log(run_.id), config_->zone, opening);
  if (opening == RunLog::Opening::append) return;
  log_.write(
      fmt::format("run {}: {}, try {}, by {}", run_.id, run_.key.text(), run_.try_number, run_.trigger));
}

void ActiveRun::judge(WorkerEnd ended) {
  if (ended.outcome && ended.outcome->kind == Outcome::Kind::failed && ended.outcome->retryable) {
    settle(std::move(*ended.outcome));  // the reply to its commit may be what was lost
  } else if (ended.outcome) {
    end(*ended.outcome);
  } else if (ended.timed_out) {
    settle({.reason = "timed out after " + duration_setting(node_->timeout),
            .hint = "raise the node's `timeout` if it needs longer",
            .retryable = true,
            .in_doubt = true});
  } else {
    settle({.reason = ended.death, .retryable = true, .in_doubt = true});
  }
}

void ActiveRun::settle(Outcome otherwise) {
  settling_ = true;
  worker_.reset();
  if (node_ == nullptr || node_->to.connection.empty()) {
    end_soon(otherwise);
    return;
  }
  log_.write("asking the warehouse whether the run committed");
  const Task task{.config = *config_, .log = site_.folder.log(run_.id), .work = [this](ProcessHost& host) {
                    return settle_job(job(), host).value_or(Outcome{.kind = Outcome::Kind::interrupted});
                  }};
  const auto settled = [this, otherwise = std::move(otherwise)](const WorkerEnd& ended) {
    const Outcome answer = ended.result();
    const bool answered = answer.kind != Outcome::Kind::failed;
    if (answered && answer.kind != Outcome::Kind::interrupted) {
      end(answer);
      return;
    }
    log_.write(answered ? "it did not commit" : "the warehouse cannot say: " + answer.reason);
    Outcome outcome = stopped_as_.value_or(otherwise);
    if (!answered && otherwise.in_doubt)
      outcome.reason += "; the warehouse could not say whether it had committed";
    end(outcome);
  };
  worker_ = std::make_unique<Worker>(site_.loop, site_.turn_lock, task,
                                     Worker::Handlers{.reported = [](const Report&) {}, .ended = settled});
  worker_->set_time_limit(stopped_as_ ? settle_limit_when_stopped : settle_limit);
}

void ActiveRun::end_soon(const Outcome& outcome) {
  ending_ = site_.loop.after({}, [this, outcome] { end(stopped_as_.value_or(outcome)); });
}

void ActiveRun::end(const Outcome& outcome) {
  log_.write(fmt::format("{}: {}", to_string(outcome.kind), outcome.reason));
  if (!outcome.hint.empty()) log_.write("hint: " + outcome.hint);
  const auto ended = std::move(handlers_.ended);
  ended(outcome);
}

}  // namespace daysync
