#include "core/job/question.hpp"

#include <fmt/format.h>

#include "core/data/value_text.hpp"
#include "core/engine/source.hpp"
#include "core/error.hpp"
#include "core/job/job.hpp"
#include "core/sql/statements.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// A count is as good as a comparison, and some engines have no boolean.
bool affirms(Value value) {
  if (value.is_null()) return false;
  if (value.kind() == ValueKind::boolean || value.kind() == ValueKind::integer) return value.number() != 0;
  if (value.kind() == ValueKind::decimal)
    return value.bytes().find_first_of("123456789") != std::string::npos;
  throw Error(ErrorCode::rejected, fmt::format("it gave {}, which is neither true nor false", display(value)),
              "make its first column a comparison or a count");
}

bool affirms_every_row(RowReader& result) {
  if (result.columns().empty()) throw Error(ErrorCode::rejected, "it gave no column");
  bool any_row = false;
  for (RowBatch rows; result.next(rows); any_row = true) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!affirms(rows.row(i)[0])) return false;
    }
  }
  return any_row;
}

}  // namespace

Question question_of(const Node& node, BizDate date) {
  const WaitFor& wait = *node.wait_for;
  return {wait.connection, std::string(trimmed(node.expand(wait.sql, date))), wait.every};
}

Outcome ask(const Question& question, const Config& config, JobHost& host) {
  const Connection& connection = config.connections.at(question.connection);
  // In brackets, nothing but a query parses.
  const std::string query =
      fmt::format("SELECT * FROM ({}) AS awaited", as_fragment(question.sql, connection.connector->dialect));
  const auto result = host.source(connection, {.zone = config.zone, .at = host.now()}).read(query);
  if (affirms_every_row(*result)) return {.kind = Outcome::Kind::succeeded};
  return {.kind = Outcome::Kind::blocked, .reason = question.sql};
}

}  // namespace daysync
