#include "core/schedule/board.hpp"

namespace daysync {

void reopen(Instance& instance, Instant now) {
  instance.state = State::waiting;
  instance.reason = "waits for its turn";
  instance.hint.clear();
  instance.changed_at = now;
  instance.marked_done = false;
  instance.again = false;
  instance.failures = 0;
  instance.cause.clear();
  instance.seen = false;
  instance.retry_at.reset();
  instance.unmet_since.reset();
}

void close_instance(Instance& instance, State state, std::string reason, std::string hint, Instant now) {
  instance.state = state;
  instance.reason = std::move(reason);
  instance.hint = std::move(hint);
  instance.changed_at = now;
  instance.retry_at.reset();
  instance.cause.clear();
  instance.seen = false;
  instance.unmet_since.reset();
  instance.ever_done = instance.ever_done || is_done(state);
  // After a failure the token stays, in case that try committed after all.
  if (is_done(state)) instance.token.clear();
}

Board::Board(std::shared_ptr<const Config> config, InstanceStore& store, bool dormant)
    : store_(store), dormant_(dormant), memories_(store.node_memories()) {
  reconfigure(std::move(config));
}

void Board::reconfigure(std::shared_ptr<const Config> config) {
  config_ = std::move(config);
  open_.assign(config_->nodes.size(), {});
  blocked_.clear();
  stale_.clear();
  waiters_.clear();
  timers_.clear();
  // Those of a node that has left the file stay in the store, and go on if it comes back.
  for (const auto& instance : store_.open_instances()) {
    if (const auto place = slot(instance.key)) track(*place, instance);
  }
}

std::optional<Slot> Board::slot(const InstanceKey& key) const {
  const auto found = config_->index.find(key.node);
  if (found == config_->index.end()) return std::nullopt;
  return Slot{key.date, found->second};
}

const OpenInstance* Board::open(Slot slot) const {
  const auto found = open_[slot.node].find(slot.date);
  return found == open_[slot.node].end() ? nullptr : &found->second;
}

std::optional<Instance> Board::find(Slot slot) const {
  if (const auto* entry = open(slot)) return entry->instance;
  return store_.find(key(slot));
}

std::optional<Instance> Board::answering(Slot slot) const {
  if (!node(slot).schedule.once()) return find(slot);
  if (auto done = last_done(slot.node)) return done;
  return store_.last_before(node(slot).name, end_of_time, InstanceStore::Filter::any);
}

std::optional<Instance> Board::last_done(NodeIndex node, BizDate before) const {
  return store_.last_before(config_->nodes[node].name, before, InstanceStore::Filter::ever_done);
}

void Board::put(const Instance& instance) {
  store_.put(instance);
  const auto place = slot(instance.key);
  if (!place) return;
  if (is_open(instance.state)) {
    track(*place, instance);
  } else {
    untrack(*place);
    wake_bystanders(*place, instance.state);
  }
  wake_waiters(*place);
}

void Board::erase(Slot slot) {
  store_.erase(key(slot));
  untrack(slot);
  wake_waiters(slot);
}

void Board::activate(Slot slot) {
  if (dormant_ && activated_.insert(key(slot)).second) stale_.insert(slot);
}

NodeMemory Board::memory(NodeIndex node) const {
  const auto found = memories_.find(config_->nodes[node].name);
  return found == memories_.end() ? NodeMemory{} : found->second;
}

void Board::remember(NodeIndex node, const NodeMemory& memory) {
  if (memory == this->memory(node)) return;
  store_.put(config_->nodes[node].name, memory);
  memories_[config_->nodes[node].name] = memory;
}

Recurrence Board::recurrence(NodeIndex node) const {
  const Recurrence in_file = config_->nodes[node].recurrence;
  const auto found = memories_.find(config_->nodes[node].name);
  if (found == memories_.end() || found->second.in_file != in_file) return in_file;
  return found->second.commanded.value_or(in_file);
}

void Board::forget_overruled_commands() {
  for (NodeIndex node = 0; node < config_->nodes.size(); ++node) {
    auto remembered = memory(node);
    if (remembered.commanded && remembered.in_file != config_->nodes[node].recurrence) {
      remembered.commanded.reset();
      remember(node, remembered);
    }
  }
}

std::optional<Slot> Board::take_stale(Instant now) {
  if (std::exchange(all_stale_, false)) {
    for (NodeIndex node = 0; node < open_.size(); ++node) {
      for (const auto& [date, entry] : open_[node]) stale_.insert({date, node});
    }
  }
  while (!timers_.empty() && timers_.begin()->first <= now) {
    stale_.insert(timers_.extract(timers_.begin()).value().second);
  }
  while (!stale_.empty()) {
    const Slot slot = stale_.extract(stale_.begin()).value();
    if (open(slot) != nullptr) return slot;
  }
  return std::nullopt;
}

void Board::set_wait(Slot slot, const Wait& wait) {
  Wait& present = open_[slot.node].at(slot.date).wait;
  if (present.stuck != wait.stuck) wake_waiters(slot);
  unlink(slot, present);
  present = wait;
  if (wait.on) waiters_.emplace(*wait.on, slot);
  if (wait.until) timers_.emplace(*wait.until, slot);
}

void Board::set_condition(Slot slot, Wait::Condition condition) {
  open_[slot.node].at(slot.date).wait.condition = condition;
  stale_.insert(slot);
}

std::optional<Instant> Board::next_timer() const {
  if (timers_.empty()) return std::nullopt;
  return timers_.begin()->first;
}

void Board::track(Slot slot, const Instance& instance) {
  const auto [entry, added] = open_[slot.node].try_emplace(slot.date);
  entry->second.instance = instance;
  entry->second.wait.condition = Wait::Condition::none;
  if (added) entry->second.wait.stuck = instance.state != State::running && !active(slot);
  if (is_blocked(instance)) {
    blocked_.insert(slot);
  } else {
    blocked_.erase(slot);
  }
  stale_.insert(slot);
}

void Board::untrack(Slot slot) {
  if (const auto entry = open_[slot.node].extract(slot.date)) unlink(slot, entry.mapped().wait);
  blocked_.erase(slot);
}

void Board::unlink(Slot slot, const Wait& wait) {
  if (wait.on) waiters_.erase({*wait.on, slot});
  if (wait.until) timers_.erase({*wait.until, slot});
}

// An ending can also settle instances that were waiting for something else.
void Board::wake_bystanders(Slot slot, State state) {
  const Node& ended = node(slot);
  if (state == State::skipped) {
    for (const NodeIndex child : ended.children) stale_.insert({slot.date, child});
  }
  // Later dates now look back to this one, and to its readers, in place of an earlier one.
  if (const auto next = open_[slot.node].upper_bound(slot.date); next != open_[slot.node].end()) {
    stale_.insert({next->first, slot.node});
  }
  if (!is_done(state) || !is_unpartitioned_increment(ended)) return;
  if (const auto before = last_done(slot.node, slot.date)) {
    for (const NodeIndex reader : ended.readers) wake_waiters({before->key.date, reader});
  }
}

void Board::wake_waiters(Slot slot) {
  // A once node is waited for under the waiter's date until it has an instance.
  if (node(slot).schedule.once()) {
    for (const NodeIndex child : node(slot).children) {
      for (const auto& [date, entry] : open_[child]) stale_.insert({date, child});
    }
  }
  const Slot lowest{BizDate(std::chrono::sys_days::min()), 0};
  for (auto it = waiters_.lower_bound({slot, lowest}); it != waiters_.end() && it->first == slot; ++it) {
    stale_.insert(it->second);
  }
}

}  // namespace daysync
