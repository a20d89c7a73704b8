#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "daemon/import/column_map.hpp"
#include "daemon/import/job_reader.hpp"
#include "daemon/import/job_writer.hpp"

namespace daysync::datax {

// One reader and one writer, in daysync's terms. A load that still appends has a decision in `context`.
struct Job {
  JobContext context;
  Remark origin;  // the writer's place
  Extract extract;
  Load load;
  ColumnMap columns;
  bool dated = false;  // its rows depend on the date
  int streams = 1;
  std::optional<Rate> rate;
};

// The jobs of one file: DataX's, or those of either version of DataWorks's script mode. Throws JobError.
std::vector<Job> read_jobs(const JobValue& root, const std::string& file, const ImportSettings& settings);

}  // namespace daysync::datax
