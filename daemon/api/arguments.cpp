#include "daemon/api/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/text.hpp"
#include "daemon/system/posix.hpp"

namespace daysync {
namespace {

[[noreturn]] void refuse_argument(std::string_view name, std::string_view wanted) {
  throw Error(ErrorCode::usage, fmt::format("`{}` must be {}", name, wanted));
}

std::string scalar_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : std::string(trimmed(json_line(value)));
}

}  // namespace

Arguments::Arguments(const Json& object, const Config& config, std::initializer_list<std::string> known)
    : object_(object), config_(config) {
  if (!object.is_object()) throw Error(ErrorCode::usage, "the arguments must be a JSON object");
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    throw Error(ErrorCode::usage, fmt::format("there is no argument \"{}\"", item.key()),
                did_you_mean(item.key(), {known.begin(), known.end()}));
  }
}

const Json* Arguments::find(const char* name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

bool Arguments::flag(const char* name, bool otherwise) const {
  const Json* value = find(name);
  if (value == nullptr) return otherwise;
  const std::string written = scalar_text(*value);
  if (written != "true" && written != "false") refuse_argument(name, "true or false");
  return written == "true";
}

std::optional<std::string> Arguments::text(const char* name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (value->is_structured()) refuse_argument(name, "a single value");
  return scalar_text(*value);
}

std::optional<std::int64_t> Arguments::number(const char* name, std::int64_t least, std::int64_t most) const {
  const std::optional<std::string> written = text(name);
  if (!written) return std::nullopt;
  std::int64_t number = 0;
  const char* end = written->data() + written->size();
  const auto [stop, error] = std::from_chars(written->data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most) {
    refuse_argument(name, fmt::format("a whole number from {} to {}", least, most));
  }
  return number;
}

std::optional<BizDate> Arguments::date(const char* name) const {
  const std::optional<std::string> written = text(name);
  if (!written) return std::nullopt;
  if (equal_ignoring_case(*written, "yesterday")) return yesterday();
  if (equal_ignoring_case(*written, "today")) return yesterday() + 1;
  if (const auto date = BizDate::parse(*written)) return date;
  throw Error(ErrorCode::usage, fmt::format("\"{}\" is not a date", *written),
              "write 20161114, 2016-11-14, yesterday or today");
}

BizDate Arguments::yesterday() const {
  return config_.zone.date_of(wall_time()) - 1;
}

std::vector<std::string> Arguments::names() const {
  const Json* value = find("nodes");
  if (value == nullptr) return {};
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Json& name : value->is_array() ? *value : Json::array({*value})) {
    if (!name.is_string()) refuse_argument("nodes", "a name or a list of names");
    if (seen.insert(name.get<std::string>()).second) names.push_back(name.get<std::string>());
  }
  return names;
}

std::vector<std::string> Arguments::nodes() const {
  std::vector<std::string> nodes = names();
  for (const std::string& name : nodes) config_.index_of(name);
  return nodes;
}

std::vector<std::string> Arguments::some_nodes() const {
  std::vector<std::string> named = nodes();
  if (named.empty()) throw Error(ErrorCode::usage, "name at least one node");
  return named;
}

std::string Arguments::one_node() const {
  std::vector<std::string> named = nodes();
  if (named.size() != 1) throw Error(ErrorCode::usage, "name exactly one node");
  return std::move(named.front());
}

}  // namespace daysync
