#pragma once

#include <chrono>
#include <compare>
#include <string>

#include "core/config/config.hpp"
#include "core/job/outcome.hpp"

namespace daysync {

class JobHost;

// A node's `wait_for` on one date. Instances whose questions are equal share the answer.
struct Question {
  std::string connection;
  std::string sql;  // with its parameters expanded
  std::chrono::milliseconds every{};

  auto operator<=>(const Question&) const = default;
};

// The node has a `wait_for`.
Question question_of(const Node& node, BizDate date);

// Asks in a read-only session. `succeeded` is true, and `blocked` is not yet. Throws Error.
Outcome ask(const Question& question, const Config& config, JobHost& host);

}  // namespace daysync
