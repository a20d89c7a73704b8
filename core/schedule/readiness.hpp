#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/schedule/board.hpp"
#include "core/schedule/calendar.hpp"

namespace daysync {

struct Verdict {
  enum class Kind : std::uint8_t { run, wait, hold, skip, pass };

  Kind kind = Kind::run;
  std::string reason;
  std::string hint;
  Wait wait;
};

// Judges one open instance that is not running, leaving aside whether there is room for it.
class Readiness {
 public:
  Readiness(const Board& board, const Calendar& calendar, Instant now)
      : board_(board), calendar_(calendar), now_(now) {}

  Verdict judge(Slot slot) const;
  // Why there is no instance in a slot.
  Verdict judge_absent(Slot slot) const;
  Verdict wait_for(Slot other, std::string_view purpose = {}) const;

 private:
  using Objection = std::optional<Verdict>;

  Objection own_circumstances(Slot slot, const Instance& instance) const;
  Objection parents(Slot slot) const;
  Objection parent(Slot slot, NodeIndex index) const;
  Objection previous_dates(Slot slot) const;
  Objection earlier_work(Slot slot, const Instance& instance) const;
  Objection unread_increment(Slot slot, const Instance& instance) const;

  const Board& board_;
  const Calendar& calendar_;
  Instant now_;
};

// Whether no two dates of the node may run side by side.
bool runs_one_date_at_a_time(const Board& board, NodeIndex index);

}  // namespace daysync
