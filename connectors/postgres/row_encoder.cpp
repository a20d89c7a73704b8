#include "connectors/postgres/row_encoder.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "connectors/postgres/binary_format.hpp"
#include "connectors/postgres/types.hpp"
#include "core/data/value_text.hpp"

namespace daysync::postgres {
namespace {

template <typename Integer>
bool append_fixed_field(CopyBuffer& out, Integer number) {
  char* const field = out.claim(4 + sizeof(Integer));
  store_integer<std::int32_t>(field, sizeof(Integer));
  store_integer(field + 4, number);
  return true;
}

template <typename Integer>
bool append_narrow_field(CopyBuffer& out, std::int64_t number) {
  return std::in_range<Integer>(number) && append_fixed_field(out, static_cast<Integer>(number));
}

bool append_date_field(CopyBuffer& out, std::int64_t days) {
  if (days == time_infinity) days = std::numeric_limits<std::int32_t>::max();
  if (days == time_minus_infinity) days = std::numeric_limits<std::int32_t>::min();
  return append_narrow_field<std::int32_t>(out, days);
}

bool append_bytes_field(CopyBuffer& out, std::string_view bytes) {
  append_integer(out, static_cast<std::uint32_t>(bytes.size()));
  out.append_value(bytes);
  return true;
}

void append_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    switch (c) {
      case '\\':
        out += "\\\\";
        break;
      case '\n':
        out += "\\n";
        break;
      case '\r':
        out += "\\r";
        break;
      case '\t':
        out += "\\t";
        break;
      default:
        out += c;
    }
  }
}

void append_text_field(std::string& out, Value value) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  if (value.is_null()) {
    out += "\\N";
  } else if (value.kind() == ValueKind::binary) {
    out += "\\\\x";
    for (const char c : value.bytes()) {
      out += hex_digits[static_cast<unsigned char>(c) / 16];
      out += hex_digits[static_cast<unsigned char>(c) % 16];
    }
  } else if (value.has_bytes()) {
    append_escaped(out, value.bytes());
  } else {
    append_text(out, value);
  }
}

}  // namespace

RowEncoder::RowEncoder(std::span<const Column> columns, const Partition& partition, bool partition_is_text)
    : partition_is_text_(partition_is_text),
      width_(static_cast<std::int16_t>(columns.size() + partition.size())),
      partition_(partition) {
  for (const Column& column : columns) wires_.push_back(wire_of(column.type));
  for (const PartitionValue& part : partition) {
    append_escaped(text_ending_, part.value);
    text_ending_ += '\t';
  }
}

RowEncoder::Wire RowEncoder::wire_of(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::boolean:
      return Wire::boolean;
    case TypeKind::int16:
      return Wire::int16;
    case TypeKind::int32:
      return Wire::int32;
    case TypeKind::int64:
    case TypeKind::timestamp:
    case TypeKind::instant:
      return Wire::int64;
    case TypeKind::float32:
      return Wire::float32;
    case TypeKind::float64:
      return Wire::float64;
    case TypeKind::date:
      return Wire::date;
    case TypeKind::decimal:
      return Wire::numeric;
    case TypeKind::text:
    case TypeKind::json:
    case TypeKind::binary:
      return Wire::bytes;
    default:
      break;
  }
  if (type.declared == "uuid") return Wire::uuid;
  if (type.declared == "interval") return Wire::interval;
  if (type.declared == "jsonb") return Wire::jsonb;
  return is_enum(type) ? Wire::bytes : Wire::text_only;
}

inline bool RowEncoder::append_field(CopyBuffer& out, Wire wire, Value value) {
  // A value of another kind than its column's is left to the server to read.
  const bool wants_real = wire == Wire::float32 || wire == Wire::float64;
  const bool is_real = value.kind() == ValueKind::float32 || value.kind() == ValueKind::float64;
  if (value.has_bytes() != (wire >= Wire::numeric) || is_real != wants_real) return false;
  switch (wire) {
    case Wire::boolean:
      return append_narrow_field<std::int8_t>(out, value.number());
    case Wire::int16:
      return append_narrow_field<std::int16_t>(out, value.number());
    case Wire::int32:
      return append_narrow_field<std::int32_t>(out, value.number());
    case Wire::int64:
      return append_fixed_field(out, value.number());
    case Wire::float32:
      return append_fixed_field(out, std::bit_cast<std::int32_t>(static_cast<float>(value.real())));
    case Wire::float64:
      return append_fixed_field(out, std::bit_cast<std::int64_t>(value.real()));
    case Wire::date:
      return append_date_field(out, value.number());
    case Wire::numeric:
      return append_numeric_field(out, value.bytes());
    case Wire::bytes:
      return append_bytes_field(out, value.bytes());
    case Wire::uuid:
      return append_uuid_field(out, value.bytes());
    case Wire::interval:
      return append_interval_field(out, value.bytes());
    case Wire::jsonb:
      append_integer(out, static_cast<std::uint32_t>(value.bytes().size() + 1));
      append_integer<std::int8_t>(out, 1);  // the format's version
      out.append_value(value.bytes());
      return true;
    case Wire::text_only:
      break;
  }
  return false;
}

bool RowEncoder::append_binary(CopyBuffer& out, const RowBatch& rows) const {
  if (!partition_is_text_) return false;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::span<const Value> row = rows.row(index);
    append_integer(out, width_);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].is_null()) {
        append_integer<std::int32_t>(out, -1);
      } else if (!append_field(out, wires_[i], row[i])) {
        return false;
      }
    }
    for (const PartitionValue& part : partition_) append_bytes_field(out, part.value);
  }
  return true;
}

void RowEncoder::append_text(CopyBuffer& out, const RowBatch& rows) const {
  std::string line;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    line.clear();
    for (const Value value : rows.row(index)) {
      append_text_field(line, value);
      line += '\t';
    }
    line += text_ending_;
    line.back() = '\n';
    out.append(line);
  }
}

}  // namespace daysync::postgres
