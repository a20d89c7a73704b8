#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/job/job.hpp"

namespace daysync {

class TableRecord;

// Keys and values are as messages show them.
struct RowDifference {
  enum class Kind : std::uint8_t {
    changed,
    missing,  // from the target
    extra,    // in the target
  };
  struct Cell {
    std::string column;
    std::string source;
    std::string target;
  };

  Kind kind = Kind::changed;
  std::string key;  // the whole row, if the table has no key
  std::vector<Cell> cells;
};

struct VerifyReport {
  static constexpr std::size_t most_differences = 100;

  Slice slice;
  std::string source;  // what it was compared with
  BizDate held_date;   // of the target's rows; another than the job's once a later run has replaced them
  std::int64_t source_rows = 0;
  std::int64_t target_rows = 0;
  std::int64_t changed = 0;
  std::int64_t missing = 0;
  std::int64_t extra = 0;
  std::vector<RowDifference> differences;  // up to `most_differences` of them
  std::string moved_on;  // why the differences are only to be expected; empty if they are not
  bool repairable = false;

  bool equal() const { return changed + missing + extra == 0; }
};

// Whether the node has a source or an increment to be compared with.
bool can_verify(const Node& node);
// Throws Error(usage) unless it has.
void require_verifiable(const Node& node);

// Whether a Job::repair may mend the slice that `holder` published: it is a mirror's, and its newest date.
bool is_repairable(const Job& job, const TableRecord& table, const Receipt& holder);

// Compares what the job published with what it would read now, value by value and in bounded memory, changing
// nothing. A merge is compared with its date's increment. Throws Error if there is nothing to compare, or if
// the source has a value on which a run would fail.
VerifyReport verify_job(const Job& job, JobHost& host);

}  // namespace daysync
