#include "core/schedule/obstacles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/advice.hpp"
#include "core/schedule/cause_key.hpp"

namespace daysync {
namespace {

std::string key_of_cause(RootCause::Kind kind, const Instance& instance, const Node& node) {
  if (kind == RootCause::Kind::unattended) return "unattended";
  const bool ran = kind == RootCause::Kind::failed || kind == RootCause::Kind::blocked;
  if (ran && !instance.cause.empty()) return instance.cause;
  // One command resumes a group, but for what the file has paused.
  const bool with_its_group =
      kind == RootCause::Kind::paused && !node.group.empty() && node.recurrence == Recurrence::normal;
  return cause_key::of_node(with_its_group ? node.group : node.name, instance.reason);
}

// The nodes that a cause has struck or is retrying.
struct Victims {
  std::set<NodeIndex> nodes;
  std::set<std::string> groups;

  // The one word that stands for them in a command, if there is one.
  std::string name(const Config& config) const {
    if (nodes.size() == 1) return config.nodes[*nodes.begin()].name;
    return groups.size() == 1 ? *groups.begin() : "";
  }
};

void describe_failure(RootCause& cause, const Instance& example, const Victims& victims,
                      const Config& config) {
  const bool derived = cause_key::is_derived(cause.key);
  const std::string name = derived ? victims.name(config) : "";
  if (!derived) {
    cause.title = cause.key;
  } else if (victims.nodes.size() == 1) {
    cause.title = name + " failed";
  } else {
    cause.title =
        fmt::format("{} nodes{} failed alike", victims.nodes.size(), name.empty() ? "" : " of " + name);
  }
  // What a server says begins with its connection's name.
  cause.lookalike =
      derived && !config.connections.contains(example.reason.substr(0, example.reason.find(": ")));
  if (example.hint != advice::run(example.key.node, example.key.date)) cause.hint = example.hint;
  if (!cause.struck.empty()) cause.mend = advice::rerun_failed(name);
}

// `example` is the instance whose words stand for them all.
void describe(RootCause& cause, const Instance& example, const Victims& victims, const Config& config) {
  const std::string& node = example.key.node;
  cause.reason = example.reason;
  if (cause.kind == RootCause::Kind::failed) {
    describe_failure(cause, example, victims, config);
  } else if (cause.kind == RootCause::Kind::unattended) {
    cause.title = "no daemon is running";
    cause.reason = "what was left open goes on only under one, or with `run`";
    cause.mend = "daysync serve";
  } else if (cause.kind == RootCause::Kind::paused && victims.nodes.size() > 1) {
    cause.title = fmt::format("{} nodes of {} are paused", victims.nodes.size(), victims.name(config));
    cause.mend = advice::resume(victims.name(config));
  } else {
    constexpr std::array predicates{"failed", "is blocked", "has not run", "was cancelled", "is paused"};
    cause.title = fmt::format("{} {}", node, predicates.at(static_cast<std::size_t>(cause.kind)));
    cause.mend = example.hint;
    const BizDate first = cause.struck.front().key.date;
    const BizDate last = cause.struck.back().key.date;
    // A range would also run the dates between that nothing waits for.
    if (example.hint == advice::run(node, example.key.date) && last - first < std::ssize(cause.struck)) {
      cause.mend = advice::run(node, first, last);
    }
  }
}

}  // namespace

std::vector<InstanceKey> RootCause::reach() const {
  std::vector<InstanceKey> keys;
  keys.reserve(struck.size() + retrying.size() + held.size());
  for (const Instance& instance : struck) keys.push_back(instance.key);
  keys.insert(keys.end(), retrying.begin(), retrying.end());
  keys.insert(keys.end(), held.begin(), held.end());
  return keys;
}

std::optional<Slot> origin_of_gap(const Board& board, Slot blocked) {
  const auto done = board.last_done(blocked.node, blocked.date);
  const DateRange since{done ? done->key.date + 1 : all_dates.first, blocked.date - 1};
  std::vector<NodeIndex> suspects = board.node(blocked).writers;
  suspects.push_back(blocked.node);
  std::optional<Slot> earliest;
  for (const NodeIndex node : suspects) {
    const auto instances =
        board.store().between(board.config().nodes[node].name, since, InstanceStore::Filter::any);
    const auto unfinished = std::ranges::find_if_not(instances, ended_well, &Instance::state);
    if (unfinished == instances.end()) continue;
    const Slot slot{unfinished->key.date, node};
    earliest = std::min(slot, earliest.value_or(slot));
  }
  return earliest;
}

Obstacles::Obstacles(const Board& board, const Explain& explain) : board_(board) {
  for (Instance& instance : board.store().failed_instances()) {
    if (const auto slot = board.slot(instance.key)) roots_.emplace(*slot, std::move(instance));
  }
  for (NodeIndex node = 0; node < board.config().nodes.size(); ++node) {
    for (const auto& [date, entry] : board.open_dates(node)) survey({date, node}, entry, explain);
  }
}

void Obstacles::survey(Slot slot, const OpenInstance& entry, const Explain& explain) {
  if (!entry.wait.stuck) {
    if (entry.instance.failures > 0 && !entry.instance.cause.empty()) retrying_.insert(slot);
    return;
  }
  auto [instance, awaited] = explain(slot);
  if (!awaited) {
    roots_.emplace(slot, std::move(instance));
    return;
  }
  if (board_.open(*awaited) == nullptr && !roots_.contains(*awaited)) {
    Instance root = explain(*awaited).first;
    awaited->date = root.key.date;  // a once node's may be another
    if (board_.open(*awaited) == nullptr) roots_.emplace(*awaited, std::move(root));
  }
  waiters_.emplace(*awaited, slot);
}

RootCause::Kind Obstacles::kind_of(Slot slot, const Instance& instance) const {
  if (instance.state == State::failed) return RootCause::Kind::failed;
  if (instance.state == State::cancelled) return RootCause::Kind::cancelled;
  const OpenInstance* entry = board_.open(slot);
  if (entry == nullptr) return RootCause::Kind::missing;
  if (board_.recurrence(slot.node) == Recurrence::paused && !instance.named) return RootCause::Kind::paused;
  return is_blocked(entry->instance) ? RootCause::Kind::blocked : RootCause::Kind::unattended;
}

std::vector<Slot> Obstacles::failed() const {
  std::vector<Slot> slots;
  for (const auto& [slot, instance] : roots_) {
    if (instance.state == State::failed) slots.push_back(slot);
  }
  return slots;
}

std::set<Slot> Obstacles::held_back_by(std::vector<Slot> slots) const {
  std::set<Slot> held;
  const auto reach = [&](Slot slot) {
    const OpenInstance* entry = board_.open(slot);
    if (entry == nullptr || entry->instance.state == State::running) return;
    if (held.insert(slot).second) slots.push_back(slot);
  };
  while (!slots.empty()) {
    const Slot slot = slots.back();
    slots.pop_back();
    // An instance names only one of the parents that it waits for.
    for (const NodeIndex child : board_.node(slot).children) reach({slot.date, child});
    for (auto [waiter, end] = waiters_.equal_range(slot); waiter != end; ++waiter) reach(waiter->second);
  }
  return held;
}

std::vector<RootCause> Obstacles::root_causes() const {
  struct Group {
    RootCause cause;
    std::vector<Slot> slots;
    Victims victims;
    const Instance* example = nullptr;
  };
  std::map<std::string, Group> groups;
  const auto join = [&](Slot slot, const Instance& instance, RootCause::Kind kind) -> Group& {
    const std::string key = key_of_cause(kind, instance, board_.node(slot));
    Group& group = groups.try_emplace(key, Group{.cause = {.kind = kind, .key = key}}).first->second;
    group.slots.push_back(slot);
    group.victims.nodes.insert(slot.node);
    group.victims.groups.insert(board_.node(slot).group);
    return group;
  };
  for (const auto& [slot, instance] : roots_) {
    Group& group = join(slot, instance, kind_of(slot, instance));
    group.cause.struck.push_back(instance);
    // The latest failure says best how things stand, and the earliest gap is to be filled first.
    if (group.example == nullptr ||
        (instance.state == State::failed && instance.changed_at > group.example->changed_at)) {
      group.example = &instance;
    }
  }
  for (const Slot slot : retrying_) {
    const Instance& instance = board_.open(slot)->instance;
    Group& group = join(slot, instance, RootCause::Kind::failed);
    group.cause.retrying.push_back(instance.key);
    if (group.example == nullptr || group.example->state == State::running) group.example = &instance;
  }

  std::vector<RootCause> causes;
  for (auto& [key, group] : groups) {
    RootCause& cause = causes.emplace_back(std::move(group.cause));
    describe(cause, *group.example, group.victims, board_.config());
    std::set<Slot> held = held_back_by(group.slots);
    for (const Slot slot : group.slots) held.erase(slot);
    for (const Slot slot : held) {
      cause.held.push_back(board_.key(slot));
      if (board_.open(slot)->instance.scheduled) cause.last_scheduled_held = slot.date;
    }
  }
  std::ranges::stable_sort(causes, std::greater{}, [](const RootCause& cause) {
    return cause.struck.size() + cause.retrying.size() + cause.held.size();
  });
  return causes;
}

}  // namespace daysync
