#include "core/config/problems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/config/limits.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {

std::string Place::text() const {
  return line == 0 ? file : fmt::format("{}:{}", file, line);
}

std::string ConfigProblem::text() const {
  return fmt::format("{}: {}{}{}", Place{file, line}.text(), message, hint.empty() ? "" : "\nhint: ", hint);
}

void Problems::add(const Place& place, std::string message, std::string hint) {
  if (full()) return;
  // The parsers of schedules, parameters and SQL repeat what they were given, and that may be a URL.
  if (const auto url = message.find("://"); url != std::string::npos)
    message.replace(url + 3, std::string::npos, "...");
  if (!seen_.insert(place.text() + message).second) return;
  problems_.push_back({place.file, place.line, std::move(message), std::move(hint)});
}

bool Problems::full() const {
  return problems_.size() >= config_limits::problems;
}

std::vector<ConfigProblem> Problems::sorted() const {
  std::map<std::string, std::size_t> rank;
  for (const auto& problem : problems_) rank.try_emplace(problem.file, rank.size());
  auto result = problems_;
  std::ranges::stable_sort(result, {},
                           [&](const auto& one) { return std::pair(rank.at(one.file), one.line); });
  if (full()) {
    result.push_back({problems_.front().file, 0, fmt::format("stopped after {} problems", problems_.size()),
                      "fix these and check again"});
  }
  return result;
}

std::string cited(std::string_view text) {
  const auto lower = lowercase(text);
  for (const char* sign : {"://", "@", "password=", "password:"}) {
    if (lower.contains(sign)) return "(not shown: it may hold a password)";
  }
  const auto control = std::ranges::find_if(text, [](char c) { return static_cast<unsigned char>(c) < ' '; });
  auto length = std::min(static_cast<std::size_t>(control - text.begin()), config_limits::name_bytes);
  while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0) == 0x80) ++length;
  return fmt::format("\"{}{}\"", text.substr(0, length), length < text.size() ? "..." : "");
}

void refuse_setting(const std::string& message, std::string hint) {
  throw Error(ErrorCode::config, message, std::move(hint));
}

}  // namespace daysync
