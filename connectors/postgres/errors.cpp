#include "connectors/postgres/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connectors/postgres/names.hpp"
#include "core/text.hpp"

namespace daysync::postgres {
namespace {

constexpr std::size_t sqlstate_size = 5;

// Lost connections, conflicts between transactions, exhausted resources, locks, cancels, shutdowns, I/O.
constexpr std::array<std::string_view, 12> passing_states{
    "08", "25P03", "25P04", "40", "53", "55006", "55P03", "57014", "57P0", "58000", "58030", "72000"};

ErrorCode code_of(std::string_view state) {
  // A protocol violation, a limit in the configuration and a dropped database all stay.
  if (state == "08P01" || state == "53400" || state == "57P04") return ErrorCode::rejected;
  if (std::ranges::any_of(passing_states, [&](std::string_view start) { return state.starts_with(start); })) {
    return ErrorCode::unavailable;
  }
  return state.starts_with("22") ? ErrorCode::bad_value : ErrorCode::rejected;
}

SharedFault shared_fault_of(std::string_view state, std::string_view connection_name) {
  SharedFault fault{.place = std::string(connection_name)};
  // With no state, the connection broke.
  if (state.empty() || state.starts_with("57P0")) fault.kind = SharedFault::Kind::unreachable;
  if (state == "53100") fault.kind = SharedFault::Kind::full;
  // A warehouse that has become a standby.
  if (state == "25006") fault.kind = SharedFault::Kind::refused;
  return fault;
}

std::string_view field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

std::string_view first_line(std::string_view text) {
  return trimmed(text.substr(0, text.find('\n')));
}

std::string on_one_line(std::string_view text) {
  constexpr std::size_t longest_message = 500;
  std::string line(whole_characters(text, longest_message));
  std::ranges::replace(line, '\n', ' ');
  return line.size() < text.size() ? line + "..." : line;
}

// The details of other failures can quote a whole row.
bool detail_is_safe(std::string_view state) {
  return state == "23503" || state == "23505" || state == "0A000" || state == "2BP01" ||
         state.starts_with("42");
}

// From the context `COPY t, line 3, column c: "..."`. Without a column it quotes the whole line instead.
std::string_view copied_column(std::string_view context) {
  constexpr std::string_view marker = ", column ";
  const std::size_t copy = context.find("COPY ");
  if (copy == std::string_view::npos) return {};
  context = first_line(context.substr(copy));
  context = context.substr(0, context.find(": "));
  const std::size_t column = context.find(marker);
  return column == std::string_view::npos ? std::string_view() : context.substr(column + marker.size());
}

// Where `28P01: ` begins in `... FATAL:  28P01: password authentication failed`.
std::size_t find_sqlstate(std::string_view text) {
  for (std::size_t at = text.find(":  "); at != std::string_view::npos; at = text.find(":  ", at + 1)) {
    const std::string_view rest = text.substr(at + 3);
    if (rest.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == sqlstate_size &&
        rest.substr(sqlstate_size).starts_with(": ")) {
      return at + 3;
    }
  }
  return std::string_view::npos;
}

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.contains(phrase); });
}

}  // namespace

std::string sqlstate_of(const PGresult* result) {
  return std::string(field_of(result, PG_DIAG_SQLSTATE));
}

Error statement_error(std::string_view connection_name, const PGconn* connection, const PGresult* result) {
  const std::string state = sqlstate_of(result);
  if (state.empty()) {
    return {ErrorCode::unavailable,
            fmt::format("{}: {}", connection_name, first_line(PQerrorMessage(connection))),
            {},
            shared_fault_of(state, connection_name)};
  }
  std::string message = fmt::format("{}: ", connection_name);
  if (const auto column = copied_column(field_of(result, PG_DIAG_CONTEXT)); !column.empty()) {
    message += fmt::format("column \"{}\": ", column);
  }
  message += on_one_line(field_of(result, PG_DIAG_MESSAGE_PRIMARY));
  if (const auto detail = field_of(result, PG_DIAG_MESSAGE_DETAIL);
      !detail.empty() && detail_is_safe(state)) {
    message += ": " + on_one_line(detail);
  }
  return {code_of(state), message, on_one_line(field_of(result, PG_DIAG_MESSAGE_HINT)),
          shared_fault_of(state, connection_name)};
}

Error login_error(std::string_view connection_name, const PGconn* connection) {
  const std::string_view text = PQerrorMessage(connection);
  const auto message = [&](std::string_view cause) {
    return fmt::format("{}: {}", connection_name, first_line(cause));
  };
  if (const std::size_t at = find_sqlstate(text); at != std::string_view::npos) {
    return {code_of(text.substr(at, sqlstate_size)), message(text.substr(at + sqlstate_size + 2))};
  }
  if (PQconnectionNeedsPassword(connection) != 0) {
    return {ErrorCode::rejected, message("the server asks for a password, and there is none"),
            "set `password_env` or `password_file` on the connection"};
  }
  // libpq has no codes for its own failures.
  if (mentions(text, {"certificate", "private key", "does not support SSL"})) {
    return {ErrorCode::rejected, message(text), "check the connection's `tls` and `tls_ca`"};
  }
  const bool lasting = mentions(text, {"authentication", "invalid "});
  return {lasting ? ErrorCode::rejected : ErrorCode::unavailable, message(text)};
}

}  // namespace daysync::postgres
