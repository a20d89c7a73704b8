#include "daemon/engine/asker.hpp"

#include <algorithm>

#include "core/config/scalars.hpp"

namespace daysync {
namespace {

std::chrono::milliseconds answer_limit(const Question& question) {
  return std::max<std::chrono::milliseconds>(question.every, std::chrono::minutes(1));
}

}  // namespace

void Asker::follow(const std::vector<Question>& questions, const Config& config) {
  for (auto& [connection, asking] : under_way_) {
    if (std::ranges::count(questions, asking.question) > 0) continue;
    asking.stopped = true;
    asking.worker->stop();
  }
  for (const Question& question : questions) {
    if (under_way_.contains(question.connection)) continue;
    const Task task{.config = config, .work = [&](ProcessHost& host) { return ask(question, config, host); }};
    const auto ended = [this, connection = question.connection](const WorkerEnd& end) {
      conclude(connection, end);
    };
    auto worker =
        std::make_unique<Worker>(site_.loop, site_.turn_lock, task,
                                 Worker::Handlers{.reported = [](const Report&) {}, .ended = ended});
    worker->set_time_limit(answer_limit(question));
    under_way_.emplace(question.connection, Asking{.question = question, .worker = std::move(worker)});
  }
}

void Asker::conclude(const std::string& connection, const WorkerEnd& ended) {
  const Asking asked = std::move(under_way_.extract(connection).mapped());
  const Outcome answer = ended.result("no answer in " + duration_setting(answer_limit(asked.question)));
  ended_(asked.question, asked.stopped ? std::nullopt : std::optional(answer));
}

}  // namespace daysync
