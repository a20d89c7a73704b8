#include "core/advice.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace daysync::advice {
namespace {

std::string dated(std::string_view command, std::string_view node, BizDate first, BizDate last) {
  return fmt::format("daysync {} --date {}{} {}", command, first.compact(),
                     first == last ? "" : " --to " + last.compact(), shell_word(node));
}

}  // namespace

std::string run(std::string_view node, BizDate first, BizDate last) {
  return dated("run", node, first, last);
}
std::string rerun(std::string_view node, BizDate date) {
  return dated("rerun", node, date, date);
}
std::string rerun_only(std::string_view node, BizDate date) {
  return rerun(node, date) + " --only";
}
std::string rerun_failed(std::string_view node) {
  return "daysync rerun --failed" + (node.empty() ? "" : " " + shell_word(node));
}
std::string force(std::string_view node, BizDate date) {
  return rerun(node, date) + " --force";
}
std::string mark_done(std::string_view node, BizDate date) {
  return dated("mark-done", node, date, date);
}
std::string resume(std::string_view node) {
  return "daysync resume " + shell_word(node);
}

}  // namespace daysync::advice
