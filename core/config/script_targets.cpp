#include "core/config/script_targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/config/probe.hpp"
#include "core/config/problems.hpp"
#include "core/error.hpp"
#include "core/sql/statements.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// Hides the parameters that depend on the date behind markers, which pass through the SQL parser as a number
// or a name would, and then puts them back.
class DateMasks {
 public:
  explicit DateMasks(const Node& node) : node_(&node) {}

  std::string masked(std::string_view text, std::size_t depth = 0) {
    std::string result;
    while (!text.empty()) {
      const auto parameter = text.substr(0, parameter_length(text));
      const bool expands = !parameter.empty() && expand(parameter, probe_date) != parameter;
      result += expands ? mask(parameter, depth) : std::string(1, text.front());
      text.remove_prefix(expands ? parameter.size() : 1);
    }
    return result;
  }

  Slice unmasked(Slice slice) const {
    unmask(slice.table.schema);
    unmask(slice.table.name);
    for (auto& part : slice.partition) unmask(part.value);
    return slice;
  }

 private:
  static constexpr std::string_view stem = "7305918264";

  std::string expand(std::string_view text, BizDate date) const {
    return expand_parameters(text, node_->scope(date), UnknownParameter::leave);
  }

  std::string mask(std::string_view parameter, std::size_t depth) {
    if (const auto known = masks_.find(parameter); known != masks_.end()) return known->second;
    auto value = expand(parameter, probe_date);
    if (varies_with_date(*node_, parameter)) {
      // A param may hold more than a value, such as ds='${bizdate}'. A bare $bizdate means the date only
      // there.
      const auto param = node_->params.find(trimmed(parameter.substr(2, parameter.size() - 3)));
      const auto inner = param != node_->params.end() && depth < max_parameter_depth
                             ? masked(param->second, depth + 1)
                             : "$";
      value = !inner.contains('$') ? inner : new_marker(parameter, value);
    }
    return masks_[std::string(parameter)] = value;
  }

  std::string new_marker(std::string_view parameter, std::string_view value) {
    auto marker =
        fmt::format("{}{}{:07}", value.find_first_of("0123456789") == 0 ? '1' : 'p', stem, markers_.size());
    markers_.emplace(marker, parameter);
    return marker;
  }

  void unmask(std::string& text) const {
    constexpr std::size_t length = 1 + stem.size() + 7;
    for (auto at = text.find(stem, 1); at != std::string::npos; at = text.find(stem, at + 1)) {
      const auto found = markers_.find(text.substr(at - 1, length));
      if (found != markers_.end()) text.replace(at - 1, length, found->second);
    }
  }

  const Node* node_;
  std::map<std::string, std::string, std::less<>> masks_;  // by the parameter
  std::map<std::string, std::string> markers_;             // to the parameter
};

ScriptTargets targets_in(std::string_view script, const Dialect& dialect) {
  const auto statements = parse_script(script, dialect);
  if (statements.empty()) refuse_setting("the script has no statement", "write one, or remove the node");
  ScriptTargets targets;
  for (const auto& statement : statements) {
    if (!statement.overwrite) continue;
    targets.slices.push_back(statement.overwrite->slice);
    targets.reads_a_target = targets.reads_a_target || statement.overwrite->reads_target;
  }
  return targets;
}

// Nothing unless they are proved, by expanding them, to be what the script itself comes to.
std::optional<std::vector<Slice>> slices_with_parameters(const Node& node, const Dialect& dialect) {
  try {
    DateMasks masks(node);
    auto slices = targets_in(masks.masked(node.sql), dialect).slices;
    for (auto& slice : slices) slice = masks.unmasked(slice);
    for (const auto date : {probe_date, distant_probe_date}) {
      const auto expanded = [&](const Slice& slice) { return node.expand(slice, date); };
      if (!std::ranges::equal(slices, targets_in(node.expand(node.sql, date), dialect).slices, {},
                              expanded)) {
        return std::nullopt;
      }
    }
    return slices;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

ScriptTargets find_script_targets(const Node& node, const Dialect& dialect) {
  auto targets = targets_in(node.expand(node.sql, probe_date), dialect);
  if (targets.slices.empty()) return targets;
  const auto slices = slices_with_parameters(node, dialect);
  if (!slices) {
    refuse_setting("cannot tell which table and partition each date overwrites",
                   "in `insert overwrite table T partition (name=value)`, let a parameter stand only for a "
                   "value or part of a name");
  }
  targets.slices.clear();
  std::set<Slice> seen;
  for (const auto& slice : *slices) {
    if (seen.insert(slice).second) targets.slices.push_back(slice);
  }
  return targets;
}

}  // namespace daysync
