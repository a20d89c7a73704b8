#pragma once

#include <chrono>
#include <string_view>

#include "connectors/mysql/charsets.hpp"
#include "connectors/mysql/types.hpp"
#include "core/data/row_batch.hpp"

namespace daysync::mysql {

// Reads one column's values from the binary protocol. The library's own conversions would need a buffer a
// column, and copy each value twice.
struct CellDecoder {
  Layout layout;
  TypeKind kind = TypeKind::binary;
  Charset* charset = nullptr;          // of text that is not UTF-8
  std::chrono::microseconds offset{};  // of the clock that shows TIMESTAMP values

  // The bytes of the value at `position`, which moves past it.
  std::string_view take(unsigned char*& position) const noexcept;
  Value decode(std::string_view cell, RowBatch& rows) const;
};

}  // namespace daysync::mysql
