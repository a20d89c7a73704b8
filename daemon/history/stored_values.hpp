#pragma once

#include <optional>
#include <string_view>

#include "connectors/sqlite/database.hpp"
#include "core/error.hpp"
#include "core/time/zone.hpp"

namespace daysync {

// The history keeps a date as days, and an instant as microseconds, since 1970.
inline std::int64_t stored(BizDate date) {
  return date.day().time_since_epoch().count();
}
inline std::int64_t stored(Instant instant) {
  return instant.time_since_epoch().count();
}
inline std::int64_t stored(std::int64_t number) {
  return number;
}
inline BizDate stored_date(std::int64_t days) {
  return BizDate(std::chrono::sys_days(std::chrono::days(days)));
}

// Binds a statement's parameters from left to right.
class FieldWriter {
 public:
  explicit FieldWriter(sqlite::Statement& statement) : statement_(statement.with()) {}

  FieldWriter& text(std::string_view text) {
    statement_.bind(++parameter_, text.empty() ? std::string_view("") : text);
    return *this;
  }
  template <typename Field>
  FieldWriter& number(const Field& field) {
    statement_.bind(++parameter_, stored(field));
    return *this;
  }
  template <typename Field>
  FieldWriter& number(const std::optional<Field>& field) {
    if (field) return number(*field);
    statement_.bind(++parameter_, std::nullopt);
    return *this;
  }
  FieldWriter& flag(bool set) { return number(set ? 1 : 0); }
  void run() { statement_.run(); }

 private:
  sqlite::Statement& statement_;
  int parameter_ = 0;
};

// Reads a row's columns from left to right.
class FieldReader {
 public:
  explicit FieldReader(const sqlite::Statement& row) : row_(row) {}

  std::string text() { return std::string(row_.text(column_++)); }
  std::int64_t number() { return row_.integer(column_++); }
  int count() { return static_cast<int>(number()); }
  bool flag() { return number() != 0; }
  BizDate date() { return stored_date(number()); }
  Instant instant() { return Instant(std::chrono::microseconds(number())); }
  template <typename Field>
  std::optional<Field> optional(Field (FieldReader::*read)()) {
    if (!row_.is_null(column_)) return (this->*read)();
    ++column_;
    return std::nullopt;
  }
  template <typename Field>
  Field word(std::optional<Field> (*parse)(std::string_view)) {
    const std::string written = text();
    if (const std::optional<Field> field = parse(written)) return *field;
    throw Error(ErrorCode::conflict, "the history is damaged: it holds the unknown word " + written,
                "move the state folder away, and it is rebuilt from the receipts");
  }

 private:
  const sqlite::Statement& row_;
  int column_ = 0;
};

}  // namespace daysync
