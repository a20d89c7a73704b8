#include "daemon/api/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/text.hpp"
#include "daemon/system/posix.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr int most_node_patterns = 100;

[[noreturn]] void refuse_argument(std::string_view name, std::string_view wanted) {
  throw Error(ErrorCode::usage, fmt::format("`{}` must be {}", name, wanted));
}

std::string scalar_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : std::string(trimmed(json_line(value)));
}

bool is_node_pattern(const std::string& word) {
  return word.find_first_of("*?[") != std::string::npos;  // no name has one
}

std::vector<std::string> nodes_meant_by(const std::string& word, const Config& config) {
  if (!is_node_pattern(word)) return config.nodes_named(word);
  std::vector<std::string> names;
  for (const Node& node : config.nodes) {
    if (matches_pattern(word, node.name)) names.push_back(node.name);
  }
  if (names.empty()) {
    throw Error(ErrorCode::usage, fmt::format("no node matches \"{}\"", word),
                "a pattern must match the whole name, in the same case");
  }
  return names;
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

std::vector<std::string> Arguments::node_words() const {
  const Json* value = find("nodes");
  if (value == nullptr) return {};
  std::vector<std::string> words;
  std::set<std::string> seen;
  for (const Json& word : value->is_array() ? *value : Json::array({*value})) {
    if (!word.is_string()) refuse_argument("nodes", "a name or a list of names");
    if (seen.insert(word.get<std::string>()).second) words.push_back(word.get<std::string>());
  }
  if (std::ranges::count_if(words, is_node_pattern) > most_node_patterns) {
    throw Error(ErrorCode::usage, fmt::format("a request may have {} patterns at most", most_node_patterns));
  }
  return words;
}

std::vector<std::string> Arguments::names() const {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::string& word : node_words()) {
    for (std::string& name : nodes_meant_by(word, config_)) {
      if (seen.insert(name).second) names.push_back(std::move(name));
    }
  }
  return names;
}

std::set<std::string> Arguments::named() const {
  std::set<std::string> named;
  for (std::string& word : node_words()) {
    if (config_.find(word) != nullptr) named.insert(std::move(word));
  }
  return named;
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
