#pragma once

#include <mysql.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/data/column.hpp"

namespace daysync::mysql {

// How the binary protocol writes a column's values.
enum class Wire : std::uint8_t {
  signed_integer,
  unsigned_integer,
  float32,
  float64,
  decimal,
  date,
  datetime,
  timestamp,
  time,
  utf8,
  collated_text,  // in the character set of the field's collation
  bytes,
};

struct Layout {
  Wire wire = Wire::bytes;
  std::size_t width = 0;  // 0 if each value begins with its length
};

// The type that the server must cast the field to before it can be read; empty if there is no need.
std::string_view cast_needed(const MYSQL_FIELD& field);
// Of a field that needs no cast.
Layout layout_of(const MYSQL_FIELD& field);
Column column_of(const MYSQL_FIELD& field);

}  // namespace daysync::mysql
