#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/schedule/board.hpp"
#include "core/schedule/scheduler.hpp"

namespace daysync {

// Opens each date of each node once, when it falls due.
class Calendar {
 public:
  Calendar(Board& board, bool enabled) : board_(board), enabled_(enabled) {}

  void open_due_dates(Instant now);
  std::optional<Instant> next_due() const { return next_due_; }
  void recompute() { current_ = false; }
  void set_awaiting_receipts(const std::string& connection, bool awaiting);

  // When the schedule is yet to ask for an instance, if it is going to.
  std::optional<Instant> due_later(Slot slot, Instant now) const;
  bool awaits_receipts(const Node& node) const { return awaiting_receipts_.contains(node.to.connection); }
  std::vector<Notice> notices() const;

 private:
  bool schedules(const Node& node) const;
  BizDate first_date(NodeIndex node, BizDate yesterday) const;
  DateRange take_due_dates(NodeIndex node, Instant now);
  std::optional<Slot> open(Slot slot, Instant now);
  void open_ancestors(std::vector<Slot> opened, Instant now);

  Board& board_;
  bool enabled_;
  bool current_ = false;
  std::optional<Instant> next_due_;
  BizDate today_ = end_of_time;
  std::set<std::string> awaiting_receipts_;
};

// Whether the date is within the node's `start` and `end`.
bool in_service(const Node& node, BizDate date);

}  // namespace daysync
