#include "connectors/sqlite/window.hpp"

#include <fmt/format.h>

#include "connectors/sqlite/text_order.hpp"
#include "connectors/sqlite/user_sql.hpp"
#include "core/data/value_text.hpp"
#include "core/error.hpp"

namespace daysync::sqlite {
namespace {

// Between two clocks, or a clock and its offset, there are less than this many days.
constexpr int days_of_slack = 2;
// Of SQLite's machine. A look-up in an index takes about twenty.
constexpr int most_steps_of_a_seek = 1000;

// Text sorts by the date that it starts with, so a range of text finds the candidates through an index.
std::string near_window(const Window& window) {
  std::string before = fmt::format("{} < '{}'", window.column, (window.until.date + days_of_slack + 1).iso());
  if (!window.from) return before;
  return fmt::format("{} >= '{}' AND {}", window.column, (window.from->date - days_of_slack).iso(), before);
}

class TimeCheck {
 public:
  TimeCheck(const Database& database, const std::string& column, const std::string& relation)
      : database_(database), column_(column), relation_(relation) {}

  void check_all(const std::string& condition) const {
    Statement stray = select(fmt::format("{} AND {} LIMIT 1", condition, is_no_time(column_)));
    if (stray.step()) refuse(stray);
  }

  // Steps through an index from one date to the next, and so meets any value that does not start with a
  // date: numbers sort before text, and blobs after it. False if no index makes that quick.
  bool check_first_of_each_date() const {
    constexpr std::size_t date_size = 10;
    Statement first = select(fmt::format("{0} IS NOT NULL ORDER BY {0} LIMIT 1", column_));
    Statement next = select(fmt::format("{0} > ?1 ORDER BY {0} LIMIT 1", column_));
    const std::vector<std::string> plan = database_.plan_of(next);
    if (plan.size() != 1 || !plan.front().starts_with("SEARCH")) return false;
    for (Statement* found = &first; found->step(); found = &next) {
      if (found->integer(1) != 0) refuse(*found);
      if (sqlite3_stmt_status(next.handle(), SQLITE_STMTSTATUS_VM_STEP, 1) > most_steps_of_a_seek)
        return false;
      // A time follows its date after a space or a T.
      next.with(std::string(found->text(0).substr(0, date_size)) + "U");
    }
    return true;
  }

 private:
  Statement select(const std::string& condition) const {
    return prepare_select(database_, fmt::format("SELECT {}, {} FROM {} WHERE {}", column_,
                                                 is_no_time(column_), relation_, condition));
  }

  [[noreturn]] void refuse(const Statement& stray) const {
    throw Error(
        ErrorCode::bad_value,
        fmt::format("the cursor {} of {} holds {}, which is not a date or time such as 2016-11-14 10:00:00",
                    column_, relation_, display(stray.value(0))),
        "correct the value, or choose the day's rows with a `where` that suits the column");
  }

  const Database& database_;
  const std::string& column_;
  const std::string& relation_;
};

}  // namespace

std::string window_condition(const Window& window) {
  const std::string until =
      fmt::format("{} AND {}", near_window(window), is_before(window.column, window.until));
  if (!window.from) return fmt::format("({} IS NULL OR ({}))", window.column, until);
  return fmt::format("({} AND NOT {})", until, is_before(window.column, *window.from));
}

void require_times(const Database& database, const Window& window, const std::string& relation) {
  const TimeCheck check(database, window.column, relation);
  check.check_all(check.check_first_of_each_date() ? near_window(window) : window.column + " IS NOT NULL");
}

}  // namespace daysync::sqlite
