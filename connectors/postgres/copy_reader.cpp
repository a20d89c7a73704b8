#include "connectors/postgres/copy_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "connectors/postgres/binary_format.hpp"
#include "connectors/postgres/transaction.hpp"
#include "connectors/postgres/types.hpp"

namespace daysync::postgres {
namespace {

// `select` has been prepared by itself, so it is one whole statement and cannot reach past its brackets.
std::string copy_out_statement(const std::string& select, const std::vector<Column>& columns) {
  if (std::ranges::none_of(columns,
                           [](const Column& column) { return column.type.kind == TypeKind::other; })) {
    return fmt::format("COPY ({}\n) TO STDOUT (FORMAT binary)", select);
  }
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const Column& column : columns) {
    const std::string& name = names.emplace_back(fmt::format("c{}", names.size() + 1));
    values.push_back(column.type.kind == TypeKind::other ? own_text(name) : name);
  }
  return fmt::format("COPY (SELECT {} FROM ({}\n) AS selected ({})) TO STDOUT (FORMAT binary)",
                     fmt::join(values, ", "), select, fmt::join(names, ", "));
}

std::int64_t days_from_wire(std::int32_t days) {
  if (days == std::numeric_limits<std::int32_t>::max()) return time_infinity;
  return days == std::numeric_limits<std::int32_t>::min() ? time_minus_infinity : days;
}

class CopyReader final : public RowReader {
 public:
  CopyReader(Session& session, const std::string& select, std::function<void()> confirm,
             std::unique_ptr<Transaction> own_transaction)
      : session_(session), own_transaction_(std::move(own_transaction)), confirm_(std::move(confirm)) {
    session_.log(select);
    columns_ = describe_select(session_, select);
    session_.begin_copy_out(copy_out_statement(select, columns_));
  }

  const std::vector<Column>& columns() const override { return columns_; }

  bool next(RowBatch& rows) override {
    rows.reset(columns_.size());
    if (state_ == State::failed) throw session_.error(ErrorCode::unavailable, "the rows ended early");
    if (state_ == State::ended) return false;
    state_ = State::failed;
    bool more = true;
    while (more && !rows.full()) more = read_row(rows);
    if (!more) finish();
    state_ = more ? State::reading : State::ended;
    return !rows.empty();
  }

 private:
  enum class State : std::uint8_t { reading, ended, failed };

  // The server sends each row as one message, with the header before the first.
  bool read_row(RowBatch& rows) {
    const std::optional<std::string_view> message = session_.get();
    if (!message) malformed();
    std::string_view rest = *message;
    if (!std::exchange(header_seen_, true) && take(rest, binary_copy_header.size()) != binary_copy_header)
      malformed();
    const auto width = load_integer<std::int16_t>(take(rest, 2).data());
    if (width == -1) return false;
    if (width != std::ssize(columns_)) malformed();
    const std::span<Value> row = rows.add_row();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto size = load_integer<std::int32_t>(take(rest, 4).data());
      if (size != -1) row[i] = decode(columns_[i].type.kind, take(rest, size), rows);
    }
    return true;
  }

  void finish() {
    if (session_.get()) malformed();
    if (confirm_) confirm_();
    own_transaction_.reset();
  }

  Value decode(TypeKind kind, std::string_view field, RowBatch& rows) {
    switch (kind) {
      case TypeKind::boolean:
        return Value::of_number(ValueKind::boolean, exactly<std::int8_t>(field));
      case TypeKind::int16:
        return Value::of_number(ValueKind::integer, exactly<std::int16_t>(field));
      case TypeKind::int32:
        return Value::of_number(ValueKind::integer, exactly<std::int32_t>(field));
      case TypeKind::int64:
        return Value::of_number(ValueKind::integer, exactly<std::int64_t>(field));
      case TypeKind::float32:
        return Value::of_real(ValueKind::float32, std::bit_cast<float>(exactly<std::int32_t>(field)));
      case TypeKind::float64:
        return Value::of_real(ValueKind::float64, std::bit_cast<double>(exactly<std::int64_t>(field)));
      case TypeKind::date:
        return Value::of_number(ValueKind::date, days_from_wire(exactly<std::int32_t>(field)));
      case TypeKind::timestamp:
        return Value::of_number(ValueKind::timestamp, exactly<std::int64_t>(field));
      case TypeKind::instant:
        return Value::of_number(ValueKind::instant, exactly<std::int64_t>(field));
      case TypeKind::decimal:
        if (const auto digits = decode_numeric(field, digits_)) return rows.keep(ValueKind::decimal, *digits);
        malformed();
      case TypeKind::binary:
        return rows.keep_or_borrow(ValueKind::binary, field);
      default:
        return rows.keep_or_borrow(ValueKind::text, field);
    }
  }

  std::string_view take(std::string_view& rest, std::size_t size) const {
    if (size > rest.size()) malformed();
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }

  template <typename Integer>
  Integer exactly(std::string_view field) const {
    if (field.size() != sizeof(Integer)) malformed();
    return load_integer<Integer>(field.data());
  }

  [[noreturn]] void malformed() const {
    throw session_.error(ErrorCode::unavailable, "the server sent a malformed row");
  }

  Session& session_;
  std::unique_ptr<Transaction> own_transaction_;
  std::function<void()> confirm_;
  std::vector<Column> columns_;
  std::string digits_;
  State state_ = State::reading;
  bool header_seen_ = false;
};

}  // namespace

std::unique_ptr<RowReader> read_select(Session& session, const std::string& select,
                                       std::function<void()> confirm) {
  return std::make_unique<CopyReader>(session, select, std::move(confirm), nullptr);
}

std::unique_ptr<RowReader> read_select_apart(Session& session, const std::string& select) {
  auto transaction = std::make_unique<Transaction>(session);
  session.run("SET LOCAL transaction_read_only = on");
  return std::make_unique<CopyReader>(session, select, nullptr, std::move(transaction));
}

}  // namespace daysync::postgres
