#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/job/question.hpp"
#include "daemon/engine/active_run.hpp"

namespace daysync {

// Puts the scheduler's `wait_for` questions to the servers, each from a brief process that is no run.
class Asker {
 public:
  // Called from the loop when a process has ended. One that was stopped has no answer.
  using Handler = std::function<void(const Question&, const std::optional<Outcome>& answer)>;

  Asker(WorkerSite site, Handler ended) : site_(site), ended_(std::move(ended)) {}

  // Starts these, each once its connection is free, and stops any other, on its server too.
  void follow(const std::vector<Question>& questions, const Config& config);
  bool idle() const { return under_way_.empty(); }

 private:
  struct Asking {
    Question question;
    std::unique_ptr<Worker> worker;
    bool stopped = false;
  };

  void conclude(const std::string& connection, const WorkerEnd& ended);

  WorkerSite site_;
  Handler ended_;
  std::map<std::string, Asking> under_way_;  // by connection
};

}  // namespace daysync
