#include "core/schedule/corrections.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/advice.hpp"
#include "core/error.hpp"
#include "core/schedule/once.hpp"
#include "core/schedule/requests.hpp"

namespace daysync::corrections {

void restore(Board& board, const Receipt& receipt) {
  const InstanceKey key{receipt.node, receipt.date};
  if (const auto known = board.store().find(key)) {
    const bool newer =
        known->ever_done && (is_open(known->state) || known->changed_at > receipt.published_at);
    // The schedule may have asked for the date already, and will not ask again.
    const bool wanted_whole = receipt.provisional && known->scheduled;
    if (newer || wanted_whole || known->state == State::running) return;
  }
  if (const auto slot = board.slot(key); slot && board.node(*slot).schedule.once()) {
    const auto single = board.answering(*slot);
    if (single && !single->ever_done && single->state != State::running)
      board.erase({single->key.date, slot->node});
  }
  Instance instance{
      .key = key, .rows = receipt.rows, .provisional = receipt.provisional, .late = receipt.late};
  close_instance(instance, State::succeeded, "restored from its receipt in the warehouse", {},
                 receipt.published_at);
  board.put(instance);
}

void forget_unconfirmed(Board& board, NodeIndex index, std::vector<BizDate> confirmed) {
  std::ranges::sort(confirmed);
  const std::string& name = board.config().nodes[index].name;
  NodeMemory memory = board.memory(index);
  for (const auto& done : board.store().between(name, all_dates, InstanceStore::Filter::ever_done)) {
    if (done.marked_done || is_open(done.state) || std::ranges::binary_search(confirmed, done.key.date))
      continue;
    board.erase({done.key.date, index});
    if (done.rows) memory.scheduled_through.reset();
  }
  board.remember(index, memory);
}

bool cancel(Board& board, const InstanceKey& key, Instant now) {
  const auto slot = board.slot(key);
  auto instance = slot ? board.answering(*slot) : board.store().find(key);
  if (!instance || !is_open(instance->state)) {
    board.config().index_of(key.node);  // an unknown node is the better complaint
    throw Error(ErrorCode::usage, fmt::format("{} is not waiting, held or running", key.text()),
                instance ? fmt::format("its state is {}", to_string(instance->state)) : "");
  }
  const bool running = instance->state == State::running;
  instance->again = false;
  instance->retries = 0;
  if (!running) {
    close_instance(*instance, State::cancelled, "cancelled before it ran",
                   advice::run(key.node, instance->key.date), now);
  }
  board.put(*instance);
  return running;
}

void mark_done(Board& board, Slot slot, const std::string& reason, Instant now) {
  refuse_future(slot.date, board.config().zone, now);
  if (const auto present = board.answering(slot);
      present && (is_done(present->state) || present->state == State::running)) {
    throw Error(ErrorCode::usage,
                fmt::format("{} cannot be marked done: its state is {}", present->key.text(),
                            to_string(present->state)),
                present->state == State::running ? "cancel it first" : "");
  }
  if (board.node(slot).schedule.once()) slot = place_once(board, slot);
  Instance instance = board.find(slot).value_or(Instance{.key = board.key(slot)});
  close_instance(instance, State::succeeded, reason.empty() ? "marked done" : "marked done: " + reason, {},
                 now);
  instance.marked_done = true;
  instance.provisional = slot.date == board.config().zone.date_of(now);
  board.put(instance);
}

void set_recurrence(Board& board, NodeIndex index, Recurrence recurrence) {
  NodeMemory memory = board.memory(index);
  memory.commanded = recurrence;
  memory.in_file = board.config().nodes[index].recurrence;
  board.remember(index, memory);
  // The newer command wins over an earlier `run` that named the node.
  for (const auto& [date, entry] : board.open_dates(index)) {
    Instance instance = entry.instance;
    instance.named = false;
    if (instance.state == State::held && recurrence != Recurrence::paused)
      reopen(instance, instance.changed_at);
    board.put(instance);
  }
}

}  // namespace daysync::corrections
