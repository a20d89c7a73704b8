#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/slice.hpp"
#include "core/time/zone.hpp"

namespace daysync {

// Guarantee 9: the record of one publish, stored beside the data in the same commit. Ledgers only ever gain
// receipts.
struct Receipt {
  enum class Action : std::uint8_t {
    copied,    // from a source
    merged,    // from increments
    computed,  // by a sql node; with no table, if the node overwrites none
    expired,   // the partition was dropped by `lifecycle`
  };

  std::int64_t id = 0;  // given by the ledger; a later publish of a slice has a greater one
  Action action = Action::copied;
  std::string node;
  BizDate date;
  Slice slice;
  std::string
      token;  // shared by the tries of one instance, so that a later try can tell that an earlier committed
  std::int64_t run = 0;
  Instant read_at;
  Instant published_at;
  std::string sql;
  std::string job_hash;
  std::int64_t rows = 0;                       // written to the slice
  std::map<std::string, std::int64_t> counts;  // inserted, updated, deleted, bad_values, zero_dates

  BizDate first_date;        // an increment holds the dates from here to `date`
  bool history = false;      // and all earlier ones
  bool provisional = false;  // read before its day had ended
  bool late = false;         // a snapshot, read more than a day after its date
  bool forced = false;
  std::string source;                // connection.table, if the rows came from one
  bool whole_source = false;         // and are all of its rows
  std::vector<std::int64_t> inputs;  // the receipts of the increments that a merge folded
  // Set if the publish found no table and made it. Receipts up to this id describe a table that is gone.
  std::optional<std::int64_t> created_after;
  // What a mirror's next run may assume: hashes of the names of the columns that were filled, and of all else
  // that can change a row's values and not its cursor.
  std::string columns_hash;
  std::string values_hash;

  bool operator==(const Receipt&) const = default;
};

// One line of JSON, with a format version. Reading one from a newer release throws Error.
std::string to_json_text(const Receipt& receipt);
Receipt receipt_from_json_text(std::string_view text);

}  // namespace daysync
