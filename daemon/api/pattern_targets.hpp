#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/api/arguments.hpp"
#include "daemon/engine/engine.hpp"

// Nobody has looked at each node that a pattern matches. So of those, a command that could cost a date or
// overwrite a table takes only the ones for which it is safe. A node that is named is always taken.
namespace daysync {

struct RecurrenceTargets {
  std::vector<std::string> nodes;
  std::map<std::string, std::vector<std::string>> still_parked;  // by their recurrence
};

// A pattern does not park a node in another way, or resume one that the file parks. While some of its nodes
// are paused it resumes only those, so that `pause` and `resume` leave all as it was.
RecurrenceTargets recurrence_targets(const Engine& engine, const Arguments& arguments, Recurrence wanted);

// A pattern marks only what has failed or was cancelled, since the rest is done or may yet run.
std::vector<std::string> mark_done_targets(const Engine& engine, const Arguments& arguments, BizDate date);

}  // namespace daysync
