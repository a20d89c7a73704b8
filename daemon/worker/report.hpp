#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/job/job.hpp"

namespace daysync {

std::string_view to_string(Outcome::Kind kind);

// What a worker tells the engine: any of its progress, receipts that it has read, and its outcome.
struct Report {
  std::optional<std::int64_t> rows;
  std::vector<Receipt> receipts;
  std::optional<Outcome> outcome;
  bool idle = false;  // the run is over, and the worker waits for another job
};

// One line.
std::string encode(const Report& report);
// Takes the whole lines out of `buffer`, as one report.
Report take_reports(std::string& buffer);

// What the engine tells an idle worker, in one line.
std::string encode(const Job& job);
Job decode_job(std::string_view line, const Config& config);

}  // namespace daysync
