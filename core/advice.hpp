#pragma once

#include <string>
#include <string_view>

#include "core/time/bizdate.hpp"

// The commands that hints tell people to run, ready to paste.
namespace daysync::advice {

std::string run(std::string_view node, BizDate first, BizDate last);
inline std::string run(std::string_view node, BizDate date) {
  return run(node, date, date);
}
std::string rerun(std::string_view node, BizDate date);
std::string rerun_only(std::string_view node, BizDate date);
std::string rerun_failed(std::string_view node);  // of every node, if that is empty
std::string force(std::string_view node, BizDate date);
std::string mark_done(std::string_view node, BizDate date);
std::string resume(std::string_view node);

}  // namespace daysync::advice
