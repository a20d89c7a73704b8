#pragma once

#include <vector>

#include "core/data/column.hpp"
#include "core/data/row_batch.hpp"

namespace daysync {

// A stream of rows, in bounded memory. A connection has one open at a time, and must outlive it. Destroying
// it early is quick, and leaves the connection fit only to be destroyed.
class RowReader {
 public:
  virtual ~RowReader() = default;
  virtual const std::vector<Column>& columns() const = 0;
  // Resets `rows` and fills it. False, with no rows, only once the engine has confirmed the end: a stream
  // that stops for any other reason throws. The rows of a batch that has borrowed last only until the next
  // call.
  virtual bool next(RowBatch& rows) = 0;
};

}  // namespace daysync
