#include "connectors/mysql/window.hpp"

#include <fmt/format.h>

#include "connectors/mysql/dialect.hpp"
#include "connectors/mysql/types.hpp"
#include "core/data/value_text.hpp"

namespace daysync::mysql {
namespace {

// The spellings that every server reads alike. One with an offset is not among them.
constexpr std::string_view time_text_pattern =
    "^([0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6})?)?)?|[0-9]{8}([0-9]{6})?)$";

// The time that a text column holds, NULL where it is blank. Reads the whole column, since a text that is no
// time would be in no window.
std::string time_of_text(Session& session, const std::string& column, const std::string& relation) {
  const std::string text = fmt::format("convert({} using utf8mb4)", column);
  std::string time = fmt::format("cast(if({0} = '', null, {0}) as datetime(6))", text);
  const TextRows strays = session.query(fmt::format(
      "select left({0}, 100) from {1} where {0} <> '' and ({0} not regexp '{2}' or {3} is null) limit 1",
      text, relation, time_text_pattern, time));
  if (!strays.empty()) {
    throw Error(
        ErrorCode::bad_value,
        fmt::format("{}: {} cannot choose a day's rows: it holds {}", session.name(), column,
                    display(Value::of_bytes(ValueKind::text, strays[0].at(0)))),
        "text must read like 2016-11-14 10:00:00 or 20161114; for other forms write the filter in where");
  }
  return time;
}

std::string edge_literal(const DayEdge& edge, TypeKind kind, std::chrono::minutes offset) {
  if (kind == TypeKind::date) return dialect.literal(edge.date.iso());
  // The session's offset is fixed, so this is the edge's instant even on a day when the clocks change.
  if (kind == TypeKind::instant) return dialect.literal(Zone().wall_clock(edge.instant + offset));
  return dialect.literal(edge.wall_clock);
}

}  // namespace

std::string window_condition(Session& session, const Window& window, const std::string& relation) {
  const ColumnType type =
      column_of(fields_of(session.prepare(fmt::format("select {} from {}", window.column, relation))).front())
          .type;
  std::string time = window.column;
  if (type.kind == TypeKind::text) {
    time = time_of_text(session, window.column, relation);
  } else if (type.kind != TypeKind::date && type.kind != TypeKind::timestamp &&
             type.kind != TypeKind::instant) {
    throw Error(ErrorCode::schema,
                fmt::format("{}: {} cannot choose a day's rows: its type is {}", session.name(),
                            window.column, type.declared),
                "use a DATE, DATETIME or TIMESTAMP column, or write the comparison yourself in where");
  }
  const std::string until = edge_literal(window.until, type.kind, session.offset());
  // The all-zero date is before every other.
  if (!window.from) return fmt::format("({0} < {1} or {0} is null)", time, until);
  return fmt::format("({0} >= {1} and {0} < {2})", time,
                     edge_literal(*window.from, type.kind, session.offset()), until);
}

}  // namespace daysync::mysql
