#include "core/schedule/requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "core/advice.hpp"
#include "core/error.hpp"
#include "core/schedule/once.hpp"

namespace daysync {
namespace {

// The named nodes, a rerun's descendants, and the ancestors of them all.
std::int64_t nodes_reached(const RunRequest& request, const Config& config) {
  std::vector<bool> reached(config.nodes.size(), request.nodes.empty() && request.matched.empty());
  for (const auto& name : request.nodes) reached[config.index_of(name)] = true;
  for (const auto& name : request.matched) reached[config.index_of(name)] = true;
  const auto spread = [&](NodeIndex index, const std::vector<NodeIndex>& others) {
    if (!reached[index] || request.only) return;
    for (const NodeIndex other : others) reached[other] = true;
  };
  for (NodeIndex index = 0; request.rerun && index < reached.size(); ++index) {
    spread(index, config.nodes[index].children);
  }
  for (NodeIndex index = reached.size(); index-- > 0;) spread(index, config.nodes[index].parents);
  return std::ranges::count(reached, true);
}

void validate(const RunRequest& request, const Config& config, Instant now) {
  const auto [first, last] = request.dates;
  if (last < first) {
    throw Error(ErrorCode::usage,
                fmt::format("the dates run backwards, from {} to {}", first.compact(), last.compact()),
                "give the earlier one to --date");
  }
  refuse_future(last, config.zone, now);
  if (request.force && !request.matched.empty()) {
    throw Error(ErrorCode::usage,
                fmt::format("--force needs node names, and {} is not named", request.matched.front()),
                "a pattern may match more than you think; name each node whose rows may be overwritten");
  }
  if (request.force && request.nodes.empty()) {
    throw Error(ErrorCode::usage, "--force needs node names", "name each node whose rows may be overwritten");
  }
  const std::int64_t dates = last - first + 1;
  const std::int64_t nodes = nodes_reached(request, config);
  if (dates > most_dates_in_a_request || dates * nodes > most_instances_in_a_request) {
    throw Error(ErrorCode::usage,
                fmt::format("a request may span {} dates and {} instances at most", most_dates_in_a_request,
                            most_instances_in_a_request),
                "check the dates, or split the backfill");
  }
}

class RequestOpener {
 public:
  RequestOpener(Board& board, const RunRequest& request, Instant now)
      : board_(board), request_(request), now_(now) {
    for (const auto& name : request.nodes) named_.insert(board.config().index_of(name));
    for (const auto& name : request.matched) matched_.insert(board.config().index_of(name));
  }

  Submission open() {
    select();
    return open({});
  }

  Submission open(std::set<Slot> also) {
    selected_.merge(also);
    if (request_.rerun && !request_.repair) add_consequences();
    for (const Slot slot : selected_) open_selected(slot);
    if (!request_.only) open_ancestors();
    open_later_dates_of_scripts();
    for (const Slot slot : opened_) result_.instances.push_back(board_.key(slot));
    // A once node may have moved to an earlier date after it was opened.
    std::erase_if(result_.instances,
                  [&](const InstanceKey& key) { return board_.open(*board_.slot(key)) == nullptr; });
    return std::move(result_);
  }

  // The request waits for a run that is under way.
  void join(Slot slot) { opened_.insert(slot); }

  void open_ancestors_of(Slot slot) {
    opened_.insert(slot);
    open_ancestors();
  }

 private:
  bool retired(Slot slot) const { return slot.date > board_.node(slot).end.value_or(slot.date); }

  void select() {
    const auto [first, last] = request_.dates;
    const bool all = named_.empty() && matched_.empty();
    for (NodeIndex index = 0; index < board_.config().nodes.size(); ++index) {
      const bool named = named_.contains(index);
      if (!all && !named && !matched_.contains(index)) continue;
      if (board_.config().nodes[index].schedule.once()) {
        const Slot slot = place_once(board_, {first, index});
        const bool done_on_another_date = (slot.date < first || slot.date > last) && board_.last_done(index);
        if (named || !done_on_another_date) selected_.insert(slot);
        continue;
      }
      for (BizDate date = first; date <= last; ++date) {
        if (named || !retired({date, index})) selected_.insert({date, index});
      }
    }
    asked_ = selected_;
  }

  // Each slot adds only later ones, so one pass in order reaches them all.
  void add_consequences() {
    std::set<NodeIndex> later_dates_added;
    for (const Slot slot : selected_) {
      const Node& node = board_.node(slot);
      if (node.builds_on_previous && later_dates_added.insert(slot.node).second) {
        for (const auto& later :
             board_.store().between(node.name, {slot.date + 1, end_of_time}, InstanceStore::Filter::any)) {
          if (later.ever_done || later.state == State::running) selected_.insert({later.key.date, slot.node});
        }
      }
      for (const NodeIndex next : node.before_next) {
        const Slot later{slot.date + 1, next};
        if ((next == slot.node || !request_.only) && board_.find(later)) selected_.insert(later);
      }
      if (request_.only) continue;
      const bool date_asked =
          !request_.failed && slot.date >= request_.dates.first && slot.date <= request_.dates.last;
      for (const NodeIndex index : node.children) {
        const Slot child{slot.date, index};
        const bool daily = board_.node(child).schedule.kind == Schedule::Kind::recurring;
        if ((date_asked && daily && !retired(child)) || board_.find(child)) selected_.insert(child);
      }
    }
  }

  void open_selected(Slot slot) {
    const bool named = named_.contains(slot.node);
    const bool forced = request_.force && asked_.contains(slot);
    auto existing = board_.find(slot);
    if (existing && is_done(existing->state)) {
      const Node& node = board_.node(slot);
      const Recurrence recurrence = named ? Recurrence::normal : board_.recurrence(slot.node);
      // Recording it as skipped or passed now would deny what it has published.
      const bool parked =
          recurrence != Recurrence::normal && (recurrence != Recurrence::paused || node.schedule.once());
      const bool wanted =
          request_.rerun || forced || existing->provisional || (named && existing->marked_done);
      if (parked || !wanted) {
        if (wanted) existing->reason = fmt::format("the node is set to {}", to_string(recurrence));
        if (wanted || existing->hint.empty()) existing->hint = advice::rerun(node.name, slot.date);
        result_.left_alone.push_back(*std::move(existing));
        return;
      }
    }
    // A try that failed may have committed after all, which only its token can show.
    const bool resumed = request_.failed && existing && existing->state != State::running;
    open_instance(slot, existing,
                  {.named = named, .forced = forced, .afresh = (request_.rerun || forced) && !resumed});
  }

  void open_ancestors() {
    const BizDate today = board_.config().zone.date_of(now_);
    std::vector<Slot> pending(opened_.rbegin(), opened_.rend());
    std::set<NodeIndex> placed;
    while (!pending.empty()) {
      const Slot slot = pending.back();
      pending.pop_back();
      for (const NodeIndex index : board_.node(slot).parents) {
        Slot parent{slot.date, index};
        if (board_.node(parent).schedule.once()) {
          if (!placed.insert(index).second) continue;
          parent = place_once(board_, parent);
        } else if (retired(parent)) {
          continue;
        }
        if (opened_.contains(parent)) continue;
        const auto existing = board_.find(parent);
        if (existing && serves_its_children(*existing, board_.node(parent), today)) continue;
        open_instance(parent, existing, {});
        pending.push_back(parent);
      }
    }
  }

  // Making up an old date of a script that accumulates rolls its table back, unless the later dates follow.
  // So it does if the script overwrites one table for every date, which only force can mean.
  void open_later_dates_of_scripts() {
    std::set<NodeIndex> seen;
    for (const Slot slot : opened_) {
      const Node& node = board_.node(slot);
      const bool will_run =
          board_.open(slot) != nullptr &&
          (named_.contains(slot.node) || board_.recurrence(slot.node) == Recurrence::normal) &&
          !node.schedule.is_off_day(slot.date);
      const bool rolls_back = node.builds_on_previous ||
                              (reuses_its_slice(node) && !(request_.force && named_.contains(slot.node)));
      if (node.kind != NodeKind::sql || !rolls_back || !will_run || !seen.insert(slot.node).second) continue;
      auto later_dates =
          board_.store().between(node.name, {slot.date + 1, end_of_time}, InstanceStore::Filter::ever_done);
      if (!node.builds_on_previous && !later_dates.empty()) later_dates = {later_dates.back()};
      for (const auto& later : later_dates) {
        if (opened_.contains({later.key.date, slot.node})) continue;
        std::erase_if(result_.left_alone, [&](const Instance& left) { return left.key == later.key; });
        open_instance({later.key.date, slot.node}, later,
                      {.named = named_.contains(slot.node), .afresh = true});
      }
    }
  }

  static bool serves_its_children(const Instance& instance, const Node& node, BizDate today) {
    if (instance.provisional && instance.key.date < today) return false;
    return is_done(instance.state) || instance.state == State::passed ||
           (node.schedule.once() && instance.ever_done);
  }

  struct Manner {
    bool named = false;
    bool forced = false;
    bool afresh = false;  // no earlier try counts, even one that is under way
  };

  void open_instance(Slot slot, const std::optional<Instance>& existing, Manner manner) {
    Instance instance = existing.value_or(Instance{.key = board_.key(slot)});
    // What others wait for too keeps the priority and the retries that they gave it.
    const bool shared = existing && is_open(existing->state) && board_.active(slot);
    instance.scheduled = shared && instance.scheduled;
    instance.named = manner.named || (shared && instance.named);
    instance.forced = manner.forced || (shared && instance.forced);
    instance.repair = (request_.repair && manner.named) || (shared && instance.repair);
    instance.retries = std::max(request_.retries, shared ? instance.retries - instance.failures : 0);
    instance.failures = 0;
    if (instance.state == State::running) {
      instance.again = instance.again || manner.afresh;
    } else {
      reopen(instance, now_);
      if (manner.afresh) instance.token.clear();
    }
    board_.activate(slot);
    board_.put(instance);
    opened_.insert(slot);
  }

  Board& board_;
  const RunRequest& request_;
  Instant now_;
  std::set<NodeIndex> named_;
  std::set<NodeIndex> matched_;
  std::set<Slot> asked_;     // by name and date
  std::set<Slot> selected_;  // those, and what a rerun of them outdates
  std::set<Slot> opened_;
  Submission result_;
};

// A group whose tables were not known failed as one node. Now that they are, its nodes owe those dates.
template <typename Predicate>
std::vector<Slot> take_over_failures_of_groups(Board& board, Predicate wanted) {
  const Config& config = board.config();
  std::vector<Slot> owed;
  for (const Instance& failure : board.store().failed_instances()) {
    if (config.find(failure.key.node) != nullptr) continue;
    bool all_taken = true;
    for (const std::string& name : config.nodes_named(failure.key.node)) {
      auto slot = board.slot({name, failure.key.date});
      const bool taken = slot && wanted(*slot);
      all_taken = all_taken && taken;
      if (!taken) continue;
      if (board.node(*slot).schedule.once()) slot = place_once(board, *slot);
      if (const auto found = board.find(*slot); !found || is_open(found->state)) owed.push_back(*slot);
    }
    if (all_taken) board.store().erase(failure.key);
  }
  return owed;
}

}  // namespace

Submission open_request(Board& board, const RunRequest& request, Instant now) {
  validate(request, board.config(), now);
  return RequestOpener(board, request, now).open();
}

Submission open_failed(Board& board, const RunRequest& request, const Obstacles& obstacles, Instant now) {
  if (request.force) {
    throw Error(ErrorCode::usage, "--failed forces nothing", "rerun the node by name and date with --force");
  }
  if (request.dates != all_dates) validate(request, board.config(), now);
  std::set<NodeIndex> named;
  for (const auto& name : request.nodes) named.insert(board.config().index_of(name));
  for (const auto& name : request.matched) named.insert(board.config().index_of(name));
  const auto wanted = [&](Slot slot) {
    return slot.date >= request.dates.first && slot.date <= request.dates.last &&
           (named.empty() || named.contains(slot.node));
  };
  std::vector<Slot> failed = obstacles.failed();
  std::erase_if(failed, std::not_fn(wanted));
  RequestOpener opener(board, request, now);
  for (const Slot slot : take_over_failures_of_groups(board, wanted)) {
    const OpenInstance* entry = board.open(slot);
    if (entry != nullptr && entry->instance.state == State::running) {
      opener.join(slot);
    } else {
      failed.push_back(slot);
    }
  }
  std::set<Slot> slots = request.only ? std::set<Slot>{} : obstacles.held_back_by(failed);
  slots.insert(failed.begin(), failed.end());
  return opener.open(std::move(slots));
}

void open_ancestors_of(Board& board, Slot slot, Instant now) {
  const RunRequest nothing_named;
  RequestOpener(board, nothing_named, now).open_ancestors_of(slot);
}

void refuse_future(BizDate date, const Zone& zone, Instant now) {
  const BizDate today = zone.date_of(now);
  if (date <= today) return;
  throw Error(ErrorCode::usage, fmt::format("{} is in the future", date.compact()),
              fmt::format("today is {} in {}", today.compact(), zone.name()));
}

}  // namespace daysync
