#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "core/data/column.hpp"
#include "core/data/decimal_digits.hpp"
#include "core/data/utf8.hpp"
#include "core/data/value.hpp"
#include "core/time/zone.hpp"

namespace daysync {

// A value in another type, or why there is none.
struct Converted {
  Value value;
  std::string_view fault;  // such as "it is out of range"; empty on success

  static Converted failure(std::string_view fault) { return {.fault = fault}; }
  bool failed() const { return !fault.empty(); }
};

// Finds the same value in one column's type. It goes by each value's own kind, since a column of a loosely
// typed source may hold any.
class ValueConverter {
 public:
  ValueConverter(const ColumnType& source, ColumnType target, Zone source_zone, Zone target_zone);

  // A quick test that most values pass, and that no NULL does. One that fails it may still convert.
  bool takes_as_is(Value value) const {
    if (value.kind() != quick_kind_) return false;
    switch (quick_test_) {
      case QuickTest::always:
        return true;
      case QuickTest::in_range:
        return value.number() >= lowest_ && value.number() <= highest_;
      case QuickTest::not_nan:
        return !std::isnan(value.real());
      case QuickTest::short_ascii:
        return std::ssize(value.bytes()) <= highest_ && is_plain_ascii(value.bytes());
      case QuickTest::whole_seconds:
        return value.number() % micros_per_second == 0;
      case QuickTest::fitting_digits:
        return is_plain_decimal(value.bytes(), highest_, target_.scale.value_or(0));
      case QuickTest::never:
        break;
    }
    return false;
  }

  // `value` is neither NULL nor a zero date. New bytes last until the next call.
  Converted convert(Value value);
  // Whether the result of convert() has new bytes, rather than those of its argument.
  bool owns(Value value) const { return value.has_bytes() && value.bytes().data() == spelling_.data(); }

 private:
  enum class QuickTest : std::uint8_t {
    never,
    always,
    in_range,
    not_nan,
    short_ascii,
    whole_seconds,
    fitting_digits
  };

  void choose_quick_test();
  // The value's one text form.
  std::string_view spell(Value value);

  static Converted to_boolean(Value value);
  Converted to_integer(Value value) const;
  Converted to_unsigned(Value value);
  Converted to_decimal(Value value);
  Converted to_real(Value value) const;
  Converted to_time(Value value) const;
  Converted to_duration(Value value) const;
  Converted to_text(Value value);
  Converted to_json(Value value);
  Converted to_any(Value value);
  Converted within_time_scale(Value value) const;

  ColumnType target_;
  bool source_is_json_;
  Zone source_zone_;
  Zone target_zone_;
  ValueKind quick_kind_ = ValueKind::null;  // the kind of the target's values
  QuickTest quick_test_ = QuickTest::never;
  std::int64_t lowest_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t highest_ =
      std::numeric_limits<std::int64_t>::max();  // of an integer, or a count of characters or whole digits
  std::int64_t time_unit_ = 1;                   // in microseconds
  std::string spelling_;
};

}  // namespace daysync
