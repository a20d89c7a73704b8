#include "connectors/mysql/cell_decoder.hpp"

#include <fmt/format.h>

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <string>

#include "core/data/value_text.hpp"

namespace daysync::mysql {
namespace {

constexpr std::int64_t micros_per_second = 1'000'000;

// Little-endian, of 1, 2, 4 or 8 bytes. The protocol leaves out a time's trailing fields when they are zero.
inline std::uint64_t number_at(std::string_view cell, std::size_t start, std::size_t width) {
  if (start + width > cell.size()) return 0;
  const auto* bytes = reinterpret_cast<const unsigned char*>(&cell[start]);
  switch (width) {
    case 1:
      return *bytes;
    case 2:
      return boost::endian::load_little_u16(bytes);
    case 4:
      return boost::endian::load_little_u32(bytes);
    default:
      return boost::endian::load_little_u64(bytes);
  }
}

Value signed_value(std::string_view cell) {
  const std::size_t unused_bits = 64 - (8 * cell.size());
  const auto high = static_cast<std::int64_t>(number_at(cell, 0, cell.size()) << unused_bits);
  return Value::of_number(ValueKind::integer, high >> unused_bits);
}

Value unsigned_value(std::uint64_t number, TypeKind kind, RowBatch& rows) {
  if (kind != TypeKind::uint64)
    return Value::of_number(ValueKind::integer, static_cast<std::int64_t>(number));
  const fmt::format_int digits(number);
  return rows.keep(ValueKind::decimal, {digits.data(), digits.size()});
}

std::string_view without_zerofill(std::string_view digits) {
  while (digits.size() > 1 && digits[0] == '0' && digits[1] != '.') digits.remove_prefix(1);
  return digits;
}

// Hours, minutes, seconds and microseconds.
std::int64_t clock_micros(std::string_view cell, std::size_t start) {
  const std::uint64_t seconds = (number_at(cell, start, 1) * 3600) + (number_at(cell, start + 1, 1) * 60) +
                                number_at(cell, start + 2, 1);
  return static_cast<std::int64_t>((seconds * micros_per_second) + number_at(cell, start + 3, 4));
}

Value duration_value(std::string_view cell) {
  const std::int64_t micros =
      (static_cast<std::int64_t>(number_at(cell, 1, 4)) * micros_per_day) + clock_micros(cell, 5);
  return Value::of_number(ValueKind::duration, number_at(cell, 0, 1) != 0 ? -micros : micros);
}

Value calendar_value(std::string_view cell, ValueKind kind, std::chrono::microseconds offset,
                     RowBatch& rows) {
  const auto year = static_cast<int>(number_at(cell, 0, 2));
  const auto month = static_cast<unsigned>(number_at(cell, 2, 1));
  const auto day = static_cast<unsigned>(number_at(cell, 3, 1));
  const std::int64_t clock = clock_micros(cell, 4);
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  if (date.ok()) {
    const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count() - epoch_unix_days;
    return Value::of_number(
        kind, kind == ValueKind::date ? days : (days * micros_per_day) + clock - offset.count());
  }
  if (year == 0 && month == 0 && day == 0 && clock == 0) return Value::of_number(ValueKind::zero_date, 0);
  std::string text = fmt::format("{:04}-{:02}-{:02}", year, month, day);
  if (kind != ValueKind::date) append_text(text += ' ', Value::of_number(ValueKind::duration, clock));
  return rows.keep(ValueKind::invalid, text);
}

Value converted_text(std::string_view cell, Charset& charset, RowBatch& rows) {
  if (const auto text = charset.to_utf8(cell)) return rows.keep(ValueKind::text, *text);
  constexpr std::size_t most_shown = 64;
  std::string shown = charset.name() + " 0x";
  for (const char byte : cell.substr(0, most_shown))
    shown += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return rows.keep(ValueKind::invalid, shown);
}

}  // namespace

std::string_view CellDecoder::take(unsigned char*& position) const noexcept {
  const std::size_t length = layout.width != 0 ? layout.width : mysql_net_field_length(&position);
  const std::string_view cell(reinterpret_cast<const char*>(position), length);
  position += length;
  return cell;
}

Value CellDecoder::decode(std::string_view cell, RowBatch& rows) const {
  switch (layout.wire) {
    case Wire::signed_integer:
      return signed_value(cell);
    case Wire::unsigned_integer:
      return unsigned_value(number_at(cell, 0, cell.size()), kind, rows);
    case Wire::float32:
      return Value::of_real(ValueKind::float32,
                            std::bit_cast<float>(static_cast<std::uint32_t>(number_at(cell, 0, 4))));
    case Wire::float64:
      return Value::of_real(ValueKind::float64, std::bit_cast<double>(number_at(cell, 0, 8)));
    case Wire::decimal:
      return rows.keep(ValueKind::decimal, without_zerofill(cell));
    case Wire::date:
      return calendar_value(cell, ValueKind::date, {}, rows);
    case Wire::datetime:
      return calendar_value(cell, ValueKind::timestamp, {}, rows);
    case Wire::timestamp:
      return calendar_value(cell, ValueKind::instant, offset, rows);
    case Wire::time:
      return duration_value(cell);
    case Wire::utf8:
    case Wire::collated_text:
      return charset != nullptr ? converted_text(cell, *charset, rows)
                                : rows.keep_or_borrow(ValueKind::text, cell);
    case Wire::bytes:
      break;
  }
  return rows.keep_or_borrow(ValueKind::binary, cell);
}

}  // namespace daysync::mysql
