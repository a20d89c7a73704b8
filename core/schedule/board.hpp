#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/schedule/instance_store.hpp"

namespace daysync {

inline constexpr BizDate end_of_time{std::chrono::year(9999) / 12 / 31};
inline constexpr DateRange all_dates{BizDate(std::chrono::year(1) / 1 / 1), end_of_time};

// An instance's place in the present configuration. Whatever it waits for sorts before it.
struct Slot {
  BizDate date;
  NodeIndex node = 0;

  auto operator<=>(const Slot&) const = default;
};

// What an open instance waits for.
struct Wait {
  // Of its `wait_for`, which comes last. Any change to the instance puts that in question again.
  enum class Condition : std::uint8_t { none, awaited, met, given_up };

  std::optional<Slot> on;
  std::optional<Instant> until;
  bool stuck = false;  // only a person can end it
  Condition condition = Condition::none;
};

struct OpenInstance {
  Instance instance;
  Wait wait;
};

// Its last run ended `blocked`: only such a waiting instance is stored with a hint.
inline bool is_blocked(const Instance& instance) {
  return instance.state == State::waiting && !instance.hint.empty();
}

// Whether a date replaces what another wrote, so that readers must get their turn in between.
inline bool reuses_its_slice(const Node& node) {
  return !node.writes.empty() && !node.writes_one_slice_a_date;
}

inline bool is_unpartitioned_increment(const Node& node) {
  return node.kind == NodeKind::incremental && reuses_its_slice(node);
}

// A dry run, unlike an off day, is stored with the command that would make it up.
inline bool passed_as_off_day(const Instance& instance) {
  return instance.state == State::passed && instance.hint.empty();
}

// Makes an instance wait for a first try.
void reopen(Instance& instance, Instant now);
// Records how a try, or the wait for one, ended.
void close_instance(Instance& instance, State state, std::string reason, std::string hint, Instant now);

// The instances and node memories, written through to the store. It tracks what each open instance waits for,
// so that an event has only its own waiters judged again.
class Board {
 public:
  // With `dormant`, an open instance goes nowhere until it is activated.
  Board(std::shared_ptr<const Config> config, InstanceStore& store, bool dormant);
  void reconfigure(std::shared_ptr<const Config> config);

  const Config& config() const { return *config_; }
  const std::shared_ptr<const Config>& shared_config() const { return config_; }
  InstanceStore& store() const { return store_; }
  const Node& node(Slot slot) const { return config_->nodes[slot.node]; }
  InstanceKey key(Slot slot) const { return {node(slot).name, slot.date}; }
  std::optional<Slot> slot(const InstanceKey& key) const;

  const std::map<BizDate, OpenInstance>& open_dates(NodeIndex node) const { return open_[node]; }
  const OpenInstance* open(Slot slot) const;
  std::optional<Instance> find(Slot slot) const;
  // As find(), but a once node's single instance answers for every date.
  std::optional<Instance> answering(Slot slot) const;
  std::optional<Instance> last_done(NodeIndex node, BizDate before = end_of_time) const;
  const std::set<Slot>& blocked() const { return blocked_; }
  void put(const Instance& instance);
  void erase(Slot slot);

  bool active(Slot slot) const { return !dormant_ || activated_.contains(key(slot)); }
  void activate(Slot slot);

  NodeMemory memory(NodeIndex node) const;
  void remember(NodeIndex node, const NodeMemory& memory);
  Recurrence recurrence(NodeIndex node) const;
  // Makes a change of the file's recurrence final, even if the file is changed back.
  void forget_overruled_commands();

  // The next open instance that must be judged again; set_wait() records the judgement.
  std::optional<Slot> take_stale(Instant now);
  void set_wait(Slot slot, const Wait& wait);
  void set_condition(Slot slot, Wait::Condition condition);
  void mark_all_stale() { all_stale_ = true; }
  std::optional<Instant> next_timer() const;

 private:
  void track(Slot slot, const Instance& instance);
  void untrack(Slot slot);
  void unlink(Slot slot, const Wait& wait);
  void wake_bystanders(Slot slot, State state);
  void wake_waiters(Slot slot);

  std::shared_ptr<const Config> config_;
  InstanceStore& store_;
  bool dormant_;
  std::set<InstanceKey> activated_;
  std::map<std::string, NodeMemory> memories_;
  std::vector<std::map<BizDate, OpenInstance>> open_;
  std::set<Slot> blocked_;
  std::set<Slot> stale_;
  bool all_stale_ = false;
  std::set<std::pair<Slot, Slot>> waiters_;  // what is waited for, and by whom
  std::set<std::pair<Instant, Slot>> timers_;
};

}  // namespace daysync
