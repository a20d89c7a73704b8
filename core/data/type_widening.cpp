#include "core/data/type_widening.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace daysync {
namespace {

constexpr int unlimited = std::numeric_limits<int>::max();

bool is_signed_integer(TypeKind kind) {
  return kind == TypeKind::int16 || kind == TypeKind::int32 || kind == TypeKind::int64;
}

bool is_exact_number(TypeKind kind) {
  return is_signed_integer(kind) || kind == TypeKind::uint64 || kind == TypeKind::decimal;
}

bool is_float_type(TypeKind kind) {
  return kind == TypeKind::float32 || kind == TypeKind::float64;
}

bool is_string_type(TypeKind kind) {
  return kind == TypeKind::text || kind == TypeKind::json || kind == TypeKind::other;
}

bool may_be_nan(const ColumnType& type) {
  return type.holds_nan &&
         (is_float_type(type.kind) || type.kind == TypeKind::decimal || type.kind == TypeKind::any);
}

// The most digits before and after the point.
struct DigitRoom {
  int whole = unlimited;
  int scale = unlimited;
};

// Of a boolean or a number.
DigitRoom digit_room(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::boolean:
      return {.whole = 1, .scale = 0};
    case TypeKind::int16:
      return {.whole = 5, .scale = 0};
    case TypeKind::int32:
      return {.whole = 10, .scale = 0};
    case TypeKind::int64:
      return {.whole = 19, .scale = 0};
    case TypeKind::uint64:
      return {.whole = 20, .scale = 0};
    default:
      if (type.kind != TypeKind::decimal || !type.precision) return {};
      if (!type.scale) return {.whole = *type.precision, .scale = *type.precision};
      return {.whole = *type.precision - *type.scale, .scale = *type.scale};
  }
}

int time_scale(const ColumnType& type) {
  constexpr int finest = 6;
  return type.kind == TypeKind::date ? 0 : std::min(type.scale.value_or(finest), finest);
}

bool integer_holds(const ColumnType& target, const ColumnType& source) {
  if (source.kind != TypeKind::decimal) return is_signed_integer(source.kind) && source.kind <= target.kind;
  const DigitRoom room = digit_room(source);
  return !source.holds_nan && room.scale <= 0 && room.whole < digit_room(target).whole;
}

bool decimal_holds(const ColumnType& target, const ColumnType& source) {
  if (!is_exact_number(source.kind) && !is_float_type(source.kind)) return false;
  const DigitRoom has = digit_room(target);
  const DigitRoom needs = digit_room(source);
  return has.whole >= needs.whole && has.scale >= needs.scale;
}

bool float_holds(const ColumnType& target, const ColumnType& source) {
  if (is_float_type(source.kind)) return source.kind <= target.kind;
  const DigitRoom room = digit_room(source);
  const int safe_digits = target.kind == TypeKind::float32 ? std::numeric_limits<float>::digits10
                                                           : std::numeric_limits<double>::digits10;
  return room.whole <= safe_digits && room.scale <= safe_digits && room.whole + room.scale <= safe_digits;
}

bool text_holds(const ColumnType& target, const ColumnType& source) {
  if (source.kind == TypeKind::binary || source.kind == TypeKind::any) return false;
  if (source.kind == TypeKind::text && source.holds_nul && !target.holds_nul) return false;
  if (!target.precision) return true;
  if (source.kind == TypeKind::text) return source.precision.value_or(unlimited) <= *target.precision;
  return is_signed_integer(source.kind) && digit_room(source).whole < *target.precision;
}

// Whether changing a column's type leaves what it has stored meaning the same. A number does not become a
// text.
bool can_become(const ColumnType& present, const ColumnType& next) {
  if (present.kind == next.kind) return true;
  if (next.kind == TypeKind::any) {
    return is_signed_integer(present.kind) || is_float_type(present.kind) || is_string_type(present.kind) ||
           present.kind == TypeKind::binary;
  }
  if (is_signed_integer(present.kind) && is_float_type(next.kind)) return true;
  if (is_exact_number(present.kind)) return is_exact_number(next.kind);
  return (present.kind == TypeKind::float32 && next.kind == TypeKind::float64) ||
         (present.kind == TypeKind::date && next.kind == TypeKind::timestamp) ||
         (present.kind == TypeKind::json && next.kind == TypeKind::text);
}

ColumnType decimal_for_both(const ColumnType& one, const ColumnType& other) {
  constexpr int most_precision = 1000;  // past it, a decimal is left without limits
  ColumnType both{.kind = TypeKind::decimal};
  const int whole = std::max(digit_room(one).whole, digit_room(other).whole);
  const int scale = std::max(digit_room(one).scale, digit_room(other).scale);
  if (whole != unlimited && whole + scale <= most_precision) {
    both.precision = whole + scale;
    both.scale = scale;
  }
  return both;
}

ColumnType text_for_both(const ColumnType& present, const ColumnType& wanted) {
  ColumnType both{.kind = TypeKind::text, .holds_nul = present.holds_nul};
  if (wanted.kind != TypeKind::text) return both;
  both.holds_nul = present.holds_nul || wanted.holds_nul;
  if (present.precision && wanted.precision) both.precision = std::max(present.precision, wanted.precision);
  return both;
}

// Narrowest first.
std::vector<ColumnType> candidates_for_both(const ColumnType& present, const ColumnType& wanted) {
  std::vector<ColumnType> types;
  if (is_float_type(present.kind) || is_float_type(wanted.kind)) {
    types.push_back({.kind = TypeKind::float64, .holds_nan = may_be_nan(present) || may_be_nan(wanted)});
  }
  types.push_back(decimal_for_both(present, wanted));
  types.push_back(text_for_both(present, wanted));
  return types;
}

}  // namespace

bool holds(const ColumnType& target, const ColumnType& source) {
  if (source.kind == TypeKind::boolean && (is_exact_number(target.kind) || is_float_type(target.kind))) {
    return digit_room(target).whole >= 1 && digit_room(target).scale >= 0;
  }
  const bool keeps_nan = target.holds_nan || !may_be_nan(source);
  switch (target.kind) {
    case TypeKind::int16:
    case TypeKind::int32:
    case TypeKind::int64:
      return integer_holds(target, source);
    case TypeKind::decimal:
      return keeps_nan && decimal_holds(target, source);
    case TypeKind::float32:
    case TypeKind::float64:
      return keeps_nan && float_holds(target, source);
    case TypeKind::timestamp:
      if (source.kind == TypeKind::date) return true;
      [[fallthrough]];
    case TypeKind::instant:
    case TypeKind::duration:
      return source.kind == target.kind && time_scale(source) <= time_scale(target);
    case TypeKind::text:
      return text_holds(target, source);
    case TypeKind::binary:
      return source.kind == TypeKind::binary || is_string_type(source.kind);
    case TypeKind::other:
      return source.kind == TypeKind::other && source.engine == target.engine &&
             source.declared == target.declared;
    case TypeKind::any:
      return keeps_nan || source.kind == TypeKind::decimal;
    case TypeKind::boolean:
    case TypeKind::uint64:
    case TypeKind::date:
    case TypeKind::json:
      break;
  }
  return source.kind == target.kind;
}

std::optional<ColumnType> widened(const ColumnType& present, const ColumnType& wanted) {
  if (holds(present, wanted)) return present;
  if (holds(wanted, present) && can_become(present, wanted)) return wanted;
  for (const ColumnType& type : candidates_for_both(present, wanted)) {
    if (can_become(present, type) && holds(type, present) && holds(type, wanted)) return type;
  }
  return std::nullopt;
}

}  // namespace daysync
