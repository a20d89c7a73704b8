#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/data/slice.hpp"
#include "daemon/import/job_context.hpp"

namespace daysync::datax {

// What is left of preSql or postSql.
struct Script {
  std::string sql;
  std::optional<Remark> decision;  // why it must not run unseen
};

// What a job writes, and what becomes of the rows that are there.
struct Load {
  enum class Mode : std::uint8_t { append, upsert, replace };

  Address address;
  std::string table;  // as `to` spells it; empty if the writer has none
  Partition partition;
  std::vector<std::string> columns;  // none for all
  Mode mode = Mode::append;
  std::vector<std::string> key;  // of an upsert, if the job says
  Partition deleted;             // preSql deletes the rows that have these values
  Script before;
  Script after;
};

// Throws JobError.
Load read_load(const Plugin& writer, JobContext& job);

}  // namespace daysync::datax
