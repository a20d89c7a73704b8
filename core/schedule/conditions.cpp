#include "core/schedule/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/scalars.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// A server that is down may come back. A wrong query stays wrong.
bool is_refusal(const Outcome& answer) {
  return answer.kind == Outcome::Kind::failed && !answer.retryable;
}

// The query may hold a password, so it is quoted only from the answer, in which that is masked.
std::string unmet_reason(const Outcome& answer) {
  return (answer.kind == Outcome::Kind::failed ? "cannot be asked: " : "is not true: ") + answer.reason;
}

}  // namespace

Verdict Conditions::judge(Slot slot, Instant now) const {
  const Node& node = board_.node(slot);
  if (!node.wait_for) return {};
  const auto& [instance, wait] = *board_.open(slot);
  if (wait.condition == Wait::Condition::met || wait.condition == Wait::Condition::given_up)
    return {.wait = {.condition = wait.condition}};

  const Question question = question_of(node, slot.date);
  Verdict verdict{.kind = Verdict::Kind::wait, .wait = {.condition = Wait::Condition::awaited}};
  std::string standing = "is being asked: " + question.sql;
  if (const auto found = inquiries_.find(question); found != inquiries_.end() && found->second.answer) {
    const Inquiry& inquiry = found->second;
    const bool yes = inquiry.answer->kind == Outcome::Kind::succeeded;
    if (inquiry.fresh(question, now)) {
      if (yes) return {.wait = {.condition = Wait::Condition::met}};
      verdict.wait.until = inquiry.answered_at + question.every;
    }
    if (!yes) standing = unmet_reason(*inquiry.answer);
  }
  const std::string limit =
      instance.unmet_since
          ? " until " + board_.config().zone.wall_clock(std::chrono::floor<std::chrono::seconds>(
                            *instance.unmet_since + node.wait_for->timeout))
          : "";
  verdict.reason =
      fmt::format("waits{} for its condition on {}, which {}", limit, question.connection, standing);
  return verdict;
}

void Conditions::await(Slot slot) {
  inquiries_[question_of(board_.node(slot), slot.date)].waiters.insert(slot);
}

bool Conditions::awaits(Slot slot) const {
  const OpenInstance* entry = board_.open(slot);
  return entry != nullptr && entry->wait.condition == Wait::Condition::awaited;
}

std::vector<Question> Conditions::questions(Instant now) {
  std::map<std::string_view, decltype(inquiries_)::iterator> next;
  for (auto entry = inquiries_.begin(); entry != inquiries_.end();) {
    auto& [question, inquiry] = *entry;
    auto& waiters = inquiry.waiters;
    while (!waiters.empty() && !awaits(*waiters.begin())) waiters.erase(waiters.begin());
    const bool due = !inquiry.fresh(question, now);
    if (due && waiters.empty()) {
      entry = inquiries_.erase(entry);
      continue;
    }
    if (due) {
      auto& first = next.try_emplace(question.connection, entry).first->second;
      if (inquiry.turn() < first->second.turn()) first = entry;
    }
    ++entry;
  }
  std::vector<Question> questions;
  questions.reserve(next.size());
  for (const auto& [connection, entry] : next) {
    entry->second.under_way = true;
    questions.push_back(entry->first);
  }
  return questions;
}

void Conditions::answer(const Question& question, const Outcome& outcome, Instant now) {
  const auto found = inquiries_.find(question);
  if (found == inquiries_.end()) return;
  Inquiry& inquiry = found->second;
  inquiry.answer = is_refusal(outcome) ? std::nullopt : std::optional(outcome);
  inquiry.answered_at = now;
  inquiry.under_way = false;
  for (const Slot slot : std::exchange(inquiry.waiters, {})) {
    if (awaits(slot)) tell(slot, question, outcome, now);
  }
}

// The limit is judged only on an answer, so after any downtime the question is still put once.
void Conditions::tell(Slot slot, const Question& question, const Outcome& outcome, Instant now) {
  Instance instance = board_.open(slot)->instance;
  const Instant since = std::min(instance.unmet_since.value_or(now), now);
  // All that wait in vain on one connection fail for one reason, on any date.
  const std::string cause = outcome.cause.empty()
                                ? fmt::format("wait_for on {} {}", question.connection,
                                              is_refusal(outcome) ? "is refused" : "is not met")
                                : outcome.cause;
  auto condition = Wait::Condition::given_up;
  if (outcome.kind == Outcome::Kind::succeeded) {
    condition = Wait::Condition::met;
    instance.unmet_since.reset();
  } else if (is_refusal(outcome)) {
    failures_[slot] = {
        .reason = fmt::format("wait_for on {} failed: {}", question.connection, outcome.reason),
        .hint = outcome.hint,
        .cause = cause};
  } else if (const auto timeout = board_.node(slot).wait_for->timeout; now >= since + timeout) {
    failures_[slot] = {.reason = fmt::format("after {}, wait_for on {} still {}", duration_setting(timeout),
                                             question.connection, unmet_reason(outcome)),
                       .cause = cause};
  } else {
    condition = Wait::Condition::awaited;
    instance.unmet_since = since;
    instance.reason = "waits for its condition on " + question.connection;
  }
  if (instance != board_.open(slot)->instance) board_.put(instance);
  board_.set_condition(slot, condition);
}

void Conditions::forget_answers() {
  for (auto& [question, inquiry] : inquiries_) inquiry.answer.reset();
}

void Conditions::clear() {
  inquiries_.clear();
  failures_.clear();
}

}  // namespace daysync
