#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/postgres/row_encoder.hpp"
#include "connectors/postgres/session.hpp"

namespace daysync::postgres {

// Sends batches through COPY FROM, in the open transaction: in binary until a value needs text. The session's
// next statement ends the COPY, and throws if the server refused a row.
class CopyWriter {
 public:
  struct Target {
    Slice into;
    std::vector<Column> columns;  // as `into` has them
    bool partition_is_text = true;
    bool freeze = false;
  };

  CopyWriter(Session& session, Target target);

  void append(const RowBatch& rows);

 private:
  void begin_copy();

  Session& session_;
  Target target_;
  RowEncoder encoder_;
  CopyBuffer buffer_;
  std::string logged_;
  bool binary_ = true;
  std::size_t bytes_in_copy_ = 0;
};

}  // namespace daysync::postgres
