#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/copy_buffer.hpp"
#include "core/data/column.hpp"
#include "core/data/row_batch.hpp"
#include "core/data/slice.hpp"

namespace daysync::postgres {

// Writes conformed rows in COPY's formats, each followed by the values of a partition.
class RowEncoder {
 public:
  // `partition_is_text`: its columns take text in binary.
  RowEncoder(std::span<const Column> columns, const Partition& partition, bool partition_is_text);

  // False, leaving `out` spoilt, if a value has no binary form that is known to be stored unchanged.
  bool append_binary(CopyBuffer& out, const RowBatch& rows) const;
  void append_text(CopyBuffer& out, const RowBatch& rows) const;

 private:
  // Those from `numeric` on have bytes.
  enum class Wire : std::uint8_t {
    boolean,
    int16,
    int32,
    int64,
    float32,
    float64,
    date,
    numeric,
    bytes,
    uuid,
    interval,
    jsonb,
    text_only
  };

  static Wire wire_of(const ColumnType& type);
  static bool append_field(CopyBuffer& out, Wire wire, Value value);

  std::vector<Wire> wires_;
  bool partition_is_text_;
  std::int16_t width_;
  Partition partition_;
  std::string text_ending_;
};

}  // namespace daysync::postgres
