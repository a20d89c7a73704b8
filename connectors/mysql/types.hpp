#pragma once

#include <mysql.h>

#include <cstddef>
#include <cstdint>

#include "core/data/column.hpp"

namespace daysync::mysql {

// How the binary protocol writes a column's values.
enum class Wire : std::uint8_t {
  signed_integer,
  unsigned_integer,
  bits,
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

Layout layout_of(const MYSQL_FIELD& field);
Column column_of(const MYSQL_FIELD& field);

}  // namespace daysync::mysql
