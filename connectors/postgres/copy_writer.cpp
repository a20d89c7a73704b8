#include "connectors/postgres/copy_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgres/binary_format.hpp"
#include "connectors/postgres/names.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/types.hpp"
#include "core/data/value_text.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

// The server's refusal of a row is seen only when the COPY ends, so a long load is made of several.
constexpr std::size_t most_bytes_in_copy = std::size_t{64} << 20U;

// What is wrong with the first of `texts` that the type would not give back as it is, and its index.
struct Alteration {
  std::size_t index = 0;
  std::string fault;
};

// Halves the texts to find one that the server cannot read at all.
std::optional<Alteration> find_alteration(Session& session, const ColumnType& type,
                                          std::vector<std::string> texts) {
  const std::string select = fmt::format(
      "SELECT n - 1, stored FROM unnest($1::text[]) WITH ORDINALITY AS given (sent, n), "
      "pg_catalog.concat(sent::{}) AS stored WHERE stored <> sent ORDER BY n LIMIT 1",
      spelling(type));
  try {
    const Transaction attempt(session);
    const Result altered = session.run(select, {array_text(texts)});
    if (altered.empty()) return std::nullopt;
    const std::string stored = altered.text(0, 1);
    return Alteration{.index = std::stoul(altered.text()),
                      .fault = "it would be stored as " + display(Value::of_bytes(ValueKind::text, stored))};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_value) throw;
    if (texts.size() == 1) return Alteration{.fault = "it is not a valid value of that type"};
  }
  const auto middle = texts.begin() + (std::ssize(texts) / 2);
  if (auto found = find_alteration(session, type, {texts.begin(), middle})) return found;
  auto found = find_alteration(session, type, {middle, texts.end()});
  if (found) found->index += texts.size() / 2;
  return found;
}

}  // namespace

CopyWriter::CopyWriter(Session& session, Target target)
    : session_(session),
      target_(std::move(target)),
      encoder_(target_.columns, target_.into.partition, target_.partition_is_text) {}

void CopyWriter::append(const RowBatch& rows) {
  if (rows.empty()) return;
  if (rows.width() != target_.columns.size())
    throw session_.error(ErrorCode::internal, "the rows do not have the draft's columns");
  buffer_.clear();
  if (binary_ && !encoder_.append_binary(buffer_, rows)) {
    binary_ = false;
    buffer_.clear();
    session_.end_copy_in();
  }
  if (!binary_) encoder_.append_text(buffer_, rows);
  for (std::size_t column = 0; column < rows.width(); ++column) {
    if (encoder_.may_alter(column, binary_)) check_unchanged(rows, column);
  }
  if (!session_.copying_in() || bytes_in_copy_ == 0 || bytes_in_copy_ > most_bytes_in_copy) begin_copy();
  session_.put(buffer_);
  bytes_in_copy_ += buffer_.size();
  earlier_rows_ += rows.size();
}

void CopyWriter::begin_copy() {
  std::vector<std::string> names = column_names(target_.columns);
  for (const PartitionValue& part : target_.into.partition) names.push_back(part.column);
  const std::string statement = fmt::format("COPY {} ({}) FROM STDIN (FORMAT {}{})",
                                            quote(target_.into.table), quoted_list(sql_dialect, names),
                                            binary_ ? "binary" : "text", target_.freeze ? ", FREEZE" : "");
  if (statement != logged_) session_.log(statement);
  logged_ = statement;
  session_.begin_copy_in(statement, binary_ ? binary_copy_trailer : "");
  if (binary_) session_.put(binary_copy_header);
  bytes_in_copy_ = 0;
}

// Types that core does not know can round, pad, cut or reorder what they are given, so the server is asked.
void CopyWriter::check_unchanged(const RowBatch& rows, std::size_t column) {
  std::vector<std::size_t> filled;
  std::vector<std::string> texts;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.row(row)[column].is_null()) continue;
    filled.push_back(row);
    append_text(texts.emplace_back(), rows.row(row)[column]);
  }
  if (texts.empty()) return;
  const Column& target = target_.columns[column];
  const auto alteration = find_alteration(session_, target.type, std::move(texts));
  if (!alteration) return;
  const std::size_t row = filled.at(alteration->index);
  throw Error(
      ErrorCode::bad_value,
      fmt::format("{}, column \"{}\", {}: {} does not fit {}: {}", target_.shown_as, target.name,
                  place_of(rows, row), display(rows.row(row)[column]), spelling(target.type),
                  alteration->fault),
      "make the target column text, or have `columns` select the value in the form that its type prints");
}

std::string CopyWriter::place_of(const RowBatch& rows, std::size_t row) const {
  std::vector<std::string> names;
  std::vector<Value> values;
  for (std::size_t i = 0; i < target_.columns.size(); ++i) {
    if (std::ranges::find(target_.key, target_.columns[i].name) == target_.key.end()) continue;
    names.push_back(target_.columns[i].name);
    values.push_back(rows.row(row)[i]);
  }
  return names.empty() ? fmt::format("row {}", earlier_rows_ + row + 1) : display_key(names, values);
}

}  // namespace daysync::postgres
