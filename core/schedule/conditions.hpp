#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/job/question.hpp"
#include "core/schedule/readiness.hpp"

namespace daysync {

// `wait_for`: holds the instances that lack nothing else, and shares each answer among all that ask the same.
// An answer stands for one interval. Only the time since which an instance has waited is stored.
class Conditions {
 public:
  explicit Conditions(Board& board) : board_(board) {}

  // For an instance that is otherwise ready.
  Verdict judge(Slot slot, Instant now) const;
  // Must follow a verdict that the condition is awaited.
  void await(Slot slot);

  // Those that should be under way, at most one for each connection.
  std::vector<Question> questions(Instant now);
  void answer(const Question& question, const Outcome& outcome, Instant now);
  // Why an instance whose condition was given up fails.
  Outcome take_failure(Slot slot) { return std::move(failures_.extract(slot).mapped()); }

  void forget_answers();
  // Must follow a change of configuration.
  void clear();

 private:
  struct Inquiry {
    std::optional<Outcome> answer;
    Instant answered_at;
    bool under_way = false;
    std::set<Slot> waiters;  // and some that no longer wait

    // The least goes first, so that a connection's slow questions cannot starve the rest.
    std::pair<bool, Instant> turn() const { return {!under_way, answered_at}; }
    bool fresh(const Question& question, Instant now) const {
      return answer && answered_at <= now && now < answered_at + question.every;
    }
  };

  bool awaits(Slot slot) const;
  void tell(Slot slot, const Question& question, const Outcome& outcome, Instant now);

  Board& board_;
  std::map<Question, Inquiry> inquiries_;
  std::map<Slot, Outcome> failures_;
};

}  // namespace daysync
