#include "core/data/value_converter.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "core/data/value_text.hpp"

namespace daysync {
namespace {

ValueKind kind_of_values(TypeKind type) {
  switch (type) {
    case TypeKind::boolean:
      return ValueKind::boolean;
    case TypeKind::int16:
    case TypeKind::int32:
    case TypeKind::int64:
    case TypeKind::any:
      return ValueKind::integer;
    case TypeKind::uint64:
    case TypeKind::decimal:
      return ValueKind::decimal;
    case TypeKind::float32:
      return ValueKind::float32;
    case TypeKind::float64:
      return ValueKind::float64;
    case TypeKind::date:
      return ValueKind::date;
    case TypeKind::timestamp:
      return ValueKind::timestamp;
    case TypeKind::instant:
      return ValueKind::instant;
    case TypeKind::duration:
      return ValueKind::duration;
    case TypeKind::binary:
      return ValueKind::binary;
    case TypeKind::text:
    case TypeKind::json:
    case TypeKind::other:
      break;
  }
  return ValueKind::text;
}

bool is_json_text(std::string_view text) {
  // The library stops at a NUL and passes over a byte order mark. Databases do neither.
  return !text.contains('\0') && !text.starts_with("\xef\xbb\xbf") && nlohmann::json::accept(text);
}

}  // namespace

ValueConverter::ValueConverter(const ColumnType& source, ColumnType target, Zone source_zone,
                               Zone target_zone)
    : target_(std::move(target)),
      source_is_json_(source.kind == TypeKind::json),
      source_zone_(source_zone),
      target_zone_(target_zone),
      quick_kind_(kind_of_values(target_.kind)) {
  choose_quick_test();
}

void ValueConverter::choose_quick_test() {
  constexpr int finest_scale = 6;
  switch (target_.kind) {
    case TypeKind::int16:
    case TypeKind::int32:
      highest_ = target_.kind == TypeKind::int16 ? std::numeric_limits<std::int16_t>::max()
                                                 : std::numeric_limits<std::int32_t>::max();
      lowest_ = -highest_ - 1;
      quick_test_ = QuickTest::in_range;
      break;
    case TypeKind::float32:
    case TypeKind::float64:
      quick_test_ = QuickTest::not_nan;
      break;
    case TypeKind::timestamp:
    case TypeKind::instant:
    case TypeKind::duration:
      for (int scale = target_.scale.value_or(finest_scale); scale < finest_scale; ++scale) time_unit_ *= 10;
      quick_test_ = time_unit_ == 1 ? QuickTest::always : QuickTest::whole_seconds;
      break;
    case TypeKind::text:
      if (target_.precision) highest_ = *target_.precision;
      [[fallthrough]];
    case TypeKind::other:
      quick_test_ = QuickTest::short_ascii;
      break;
    case TypeKind::json:
      quick_test_ = source_is_json_ ? QuickTest::short_ascii : QuickTest::never;
      break;
    case TypeKind::boolean:
    case TypeKind::int64:
    case TypeKind::date:
    case TypeKind::binary:
    case TypeKind::any:
      quick_test_ = QuickTest::always;
      break;
    case TypeKind::decimal:
      if (!target_.precision || target_.scale.value_or(-1) < 0) break;
      highest_ = *target_.precision - target_.scale.value_or(0);
      quick_test_ = QuickTest::fitting_digits;
      break;
    case TypeKind::uint64:
      break;
  }
}

Converted ValueConverter::convert(Value value) {
  if (value.kind() == ValueKind::invalid)
    return Converted::failure("it is not a valid value of its own type");
  switch (target_.kind) {
    case TypeKind::boolean:
      return to_boolean(value);
    case TypeKind::int16:
    case TypeKind::int32:
    case TypeKind::int64:
      return to_integer(value);
    case TypeKind::uint64:
      return to_unsigned(value);
    case TypeKind::decimal:
      return to_decimal(value);
    case TypeKind::float32:
    case TypeKind::float64:
      return to_real(value);
    case TypeKind::date:
    case TypeKind::timestamp:
    case TypeKind::instant:
      return to_time(value);
    case TypeKind::duration:
      return to_duration(value);
    case TypeKind::text:
    case TypeKind::other:
      return to_text(value);
    case TypeKind::json:
      return to_json(value);
    case TypeKind::any:
      return to_any(value);
    case TypeKind::binary:
      break;
  }
  if (value.kind() != ValueKind::binary && value.kind() != ValueKind::text) {
    return Converted::failure("it is neither bytes nor text");
  }
  return {Value::of_bytes(ValueKind::binary, value.bytes())};
}

std::string_view ValueConverter::spell(Value value) {
  if (value.has_bytes()) return value.bytes();
  spelling_.clear();
  append_text(spelling_, value);
  return spelling_;
}

Converted ValueConverter::to_text(Value value) {
  const std::string_view text = spell(value);
  const auto length = utf8_length(text);
  if (!length) return Converted::failure("it is not valid UTF-8");
  if (std::cmp_greater(*length, highest_)) return Converted::failure("it is too long");
  if (!target_.holds_nul && text.contains('\0')) {
    return Converted::failure("it contains a NUL character");
  }
  return {Value::of_bytes(ValueKind::text, text)};
}

Converted ValueConverter::to_json(Value value) {
  const Converted text = to_text(value);
  if (text.failed() || (source_is_json_ && value.kind() == ValueKind::text)) return text;
  return is_json_text(text.value.bytes()) ? text : Converted::failure("it is not valid JSON");
}

Converted ValueConverter::to_any(Value value) {
  switch (value.kind()) {
    case ValueKind::boolean:
    case ValueKind::integer:
      return {Value::of_number(ValueKind::integer, value.number())};
    case ValueKind::float32:
    case ValueKind::float64:
      return to_real(value);
    case ValueKind::binary:
      return {value};
    default:
      return {Value::of_bytes(ValueKind::text, spell(value))};
  }
}

}  // namespace daysync
