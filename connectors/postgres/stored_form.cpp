#include "connectors/postgres/stored_form.hpp"

#include <fmt/format.h>

#include <span>
#include <utility>
#include <vector>

#include "connectors/postgres/binary_format.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/types.hpp"
#include "core/data/utf8.hpp"
#include "core/data/value_text.hpp"

namespace daysync::postgres {
namespace {

constexpr std::string_view alteration_remedy =
    "make the target column text, have `columns` select the value as its type prints it";

// SQL for twice the number of strings in a JSON text. A repeated key that is dropped is one string fewer.
std::string count_of_quotes(const std::string& json) {
  const std::string unescaped = fmt::format(R"(replace(replace({}, '\\', ''), '\"', ''))", json);
  return fmt::format(R"((octet_length({0}) - octet_length(replace({0}, '"', ''))))", unescaped);
}

// The server says what becomes of each value, but for those that are plainly in their stored form.
class ServerForm {
 public:
  ServerForm(ColumnType type, std::function<Session&()> idle_session)
      : type_(std::move(type)),
        idle_session_(std::move(idle_session)),
        select_(fmt::format(
            "SELECT n - 1, stored, {} FROM unnest($1::text[]) WITH ORDINALITY AS given (sent, n), "
            "pg_catalog.concat(sent::{}) AS stored WHERE stored <> sent ORDER BY n",
            is_another_value(type_, "sent", "stored"), spelling(type_))) {}

  void operator()(RowBatch& rows, std::size_t column, const RefuseValue& refuse) {
    std::vector<std::size_t> doubtful;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Value value = rows.row(row)[column];
      if (!value.is_null() && !is_plainly_stored(value.bytes())) doubtful.push_back(row);
    }
    if (!doubtful.empty()) settle(rows, column, doubtful, refuse);
  }

 private:
  bool is_plainly_stored(std::string_view text) {
    if (is_padded(type_)) return std::cmp_equal(utf8_length(text).value_or(0), type_.precision.value_or(-1));
    field_.clear();
    if (type_.declared == "uuid") return append_uuid_field(field_, text);
    return type_.declared == "interval" && append_interval_field(field_, text);
  }

  // The texts that change; nothing if the type cannot read them all.
  std::optional<Result> changes_to(const std::vector<std::string>& texts) const {
    Session& session = idle_session_();
    const Transaction attempt(session);
    try {
      return session.run(select_, {array_text(texts)});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_value) throw;
      return std::nullopt;
    }
  }

  // Halves the rows to find those that the type cannot read.
  void settle(RowBatch& rows, std::size_t column, std::span<const std::size_t> asked,
              const RefuseValue& refuse) const {
    std::vector<std::string> texts;
    texts.reserve(asked.size());
    for (const std::size_t row : asked) texts.emplace_back(rows.row(row)[column].bytes());
    if (const std::optional<Result> changes = changes_to(texts)) {
      for (int i = 0; i < changes->size(); ++i) {
        const std::size_t row = asked[std::stoul(changes->text(i, 0))];
        const Value stored = rows.keep(ValueKind::text, changes->text(i, 1));
        if (changes->flag(i, 2)) {
          refuse(row, "it would be stored as " + display(stored), alteration_remedy);
        } else {
          rows.row(row)[column] = stored;
        }
      }
    } else if (asked.size() == 1) {
      refuse(asked.front(), "it is not a valid value of that type", "correct the value at the source");
    } else {
      settle(rows, column, asked.first(asked.size() / 2), refuse);
      settle(rows, column, asked.subspan(asked.size() / 2), refuse);
    }
  }

  ColumnType type_;
  std::function<Session&()> idle_session_;
  std::string select_;
  CopyBuffer field_;
};

}  // namespace

bool may_alter(const ColumnType& type) {
  return type.kind == TypeKind::other || is_padded(type);
}

std::string is_another_value(const ColumnType& type, const std::string& sent, const std::string& stored) {
  if (type.declared == "jsonb")
    return fmt::format("{} <> {}", count_of_quotes(sent), count_of_quotes(stored));
  if (type.declared == "uuid") return fmt::format("lower({}) <> {}", sent, stored);
  // Spaces of its own could not be told from the padding.
  if (is_padded(type)) return fmt::format("{0} NOT IN ({1}, rtrim({1}))", sent, stored);
  return fmt::format("{} <> {}", sent, stored);
}

StoredForm stored_form(const ColumnType& source, const ColumnType& target,
                       std::function<Session&()> idle_session) {
  const bool already_stored = source == target && (target.declared == "jsonb" || is_enum(target));
  if (!may_alter(target) || already_stored) return {};
  return ServerForm(target, std::move(idle_session));
}

}  // namespace daysync::postgres
