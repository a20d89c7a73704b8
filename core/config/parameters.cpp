#include "core/config/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/config/parameters_date.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

struct BuiltInParameter {
  std::string_view name;
  std::string_view expression;
  DateBase base;
};

constexpr std::array<BuiltInParameter, 6> built_in_parameters{{
    {"bdp.system.bizdate", "yyyymmdd", DateBase::business_date},
    {"bdp.system.cyctime", "yyyymmddhh24miss", DateBase::scheduled_time},
    {"bizdate", "yyyymmdd", DateBase::business_date},
    {"cyctime", "yyyymmddhh24miss", DateBase::scheduled_time},
    {"gmtdate", "yyyymmdd", DateBase::scheduled_time},
    {"bizmonth", "add_months(yyyymm,-1)", DateBase::scheduled_time},
}};

// How far the closing bracket is looked for, which keeps expansion linear in the text.
constexpr std::size_t longest_reference = 256;

const BuiltInParameter* find_built_in(std::string_view name) {
  const auto* const found = std::ranges::find(built_in_parameters, name, &BuiltInParameter::name);
  return found == built_in_parameters.end() ? nullptr : found;
}

bool opens_parameter_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

std::string_view leading_name(std::string_view text) {
  const auto in_name = [](char c) { return opens_parameter_name(c) || (c >= '0' && c <= '9'); };
  return text.substr(0, std::ranges::find_if_not(text, in_name) - text.begin());
}

// A `$`, an opening bracket and what follows them.
struct Reference {
  std::string_view written;
  std::string_view body;
  char closer;
  bool closed;

  bool square() const { return closer == ']'; }
};

std::optional<Reference> reference_at(std::string_view text) {
  const auto bracket = text.size() < 2 ? std::string_view::npos : std::string_view("{<[").find(text[1]);
  if (bracket == std::string_view::npos) return std::nullopt;
  const char closer = std::string_view("}>]")[bracket];
  text = text.substr(0, longest_reference);
  const auto end = std::min(text.find_first_of(std::string{closer, '\n'}), text.size());
  const bool closed = end < text.size() && text[end] == closer;
  return Reference{text.substr(0, closed ? end + 1 : end), trimmed(text.substr(2, end - 2)), closer, closed};
}

// Tells a slip from a JSON path, a regular expression or a literal that happens to follow a `$`.
bool looks_like_parameter(const Reference& reference) {
  if (reference.square()) {
    const std::string body = lowercase(reference.body);
    return body.starts_with("yy") || body.starts_with("hh") || opens_date_expression(body) ||
           find_built_in(body) != nullptr;
  }
  const auto start = reference.closer == '>' ? reference.written.substr(2) : reference.body;
  return !start.empty() && opens_parameter_name(start.front());
}

class Expansion {
 public:
  Expansion(const ParameterScope& scope, UnknownParameter unknown) : scope_(scope), unknown_(unknown) {}

  std::string expand(std::string_view text) {
    std::string result;
    std::size_t quote_end = std::string_view::npos;  // the second `$` of the latest $$ or $tag$
    std::size_t done = 0;
    for (auto at = text.find('$'); at != std::string_view::npos; at = text.find('$', done)) {
      result += text.substr(done, at - done);
      const bool ends_quote = at == quote_end;
      if (const auto found =
              replacement_at(text.substr(at), ends_quote ? UnknownParameter::leave : unknown_)) {
        count_growth(found->value.size());
        result += found->value;
        done = at + found->length;
      } else {
        result += '$';
        done = at + 1;
        if (!ends_quote) quote_end = done + leading_name(text.substr(done)).size();
      }
    }
    return result += text.substr(done);
  }

 private:
  struct Replacement {
    std::size_t length;
    std::string value;
  };

  std::optional<Replacement> replacement_at(std::string_view text, UnknownParameter unknown) {
    const auto reference = reference_at(text);
    if (!reference) return bare_replacement_at(text);
    if (reference->closed) {
      auto value = reference->square() ? std::nullopt : named_value(reference->body);
      if (!value) value = date_value(*reference, unknown);
      if (value) return Replacement{reference->written.size(), std::move(*value)};
    }
    if (unknown == UnknownParameter::refuse && looks_like_parameter(*reference)) refuse(*reference);
    return std::nullopt;
  }

  std::optional<Replacement> bare_replacement_at(std::string_view text) const {
    const auto* const built_in = active_.empty() ? nullptr : find_built_in(leading_name(text.substr(1)));
    if (built_in == nullptr) return std::nullopt;
    return Replacement{1 + built_in->name.size(),
                       evaluate_date_expression(built_in->expression, built_in->base, scope_)};
  }

  std::optional<std::string> named_value(std::string_view name) {
    const auto* const built_in = find_built_in(name);
    // `bizdate: ${bizdate}` means the built-in one.
    const bool hidden =
        !active_.empty() && active_.back() == name && (built_in != nullptr || opens_date_expression(name));
    if (scope_.params != nullptr && !hidden) {
      if (const auto param = scope_.params->find(name); param != scope_.params->end()) {
        return param_value(param->first, param->second);
      }
    }
    if (built_in != nullptr) return evaluate_date_expression(built_in->expression, built_in->base, scope_);
    if (name == "dollar") return "$";
    return std::nullopt;
  }

  std::optional<std::string> date_value(const Reference& reference, UnknownParameter unknown) const {
    const bool lenient = unknown == UnknownParameter::leave;
    const bool capitals = std::ranges::none_of(reference.body, [](char c) { return c >= 'a' && c <= 'z'; });
    // ${YYYY} is how a shell script names its own variable.
    if (!opens_date_expression(reference.body) || (lenient && capitals && !reference.square())) {
      return std::nullopt;
    }
    try {
      const auto base = reference.square() ? DateBase::scheduled_time : DateBase::business_date;
      return evaluate_date_expression(reference.body, base, scope_);
    } catch (const Error& error) {
      if (lenient && !reference.body.starts_with("yyyy")) return std::nullopt;
      throw Error(ErrorCode::config,
                  fmt::format("bad parameter {}{}: {}", reference.written, whereabouts(), error.what()),
                  error.hint());
    }
  }

  const std::string& param_value(std::string_view name, std::string_view definition) {
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    if (const auto first = std::ranges::find(active_, name); first != active_.end()) {
      throw Error(ErrorCode::config, fmt::format("params refer to each other in a cycle: {} -> {}",
                                                 fmt::join(first, active_.end(), " -> "), name));
    }
    if (active_.size() == max_parameter_depth) {
      throw Error(ErrorCode::config, fmt::format("params are nested more than {} deep, from \"{}\" to \"{}\"",
                                                 max_parameter_depth, active_.front(), name));
    }
    active_.push_back(name);
    std::string value = expand(definition);
    active_.pop_back();
    return values_[name] = std::move(value);
  }

  void count_growth(std::size_t bytes) {
    growth_ += bytes;
    if (growth_ > max_parameter_growth) {
      throw Error(ErrorCode::config, fmt::format("parameters expand to more than {} MiB{}",
                                                 max_parameter_growth >> 20, whereabouts()));
    }
  }

  [[noreturn]] void refuse(const Reference& reference) const {
    const std::string literal_hint =
        fmt::format("if it is meant as text, write ${{dollar}}{}", reference.written.substr(1, 1));
    if (!reference.closed) {
      throw Error(
          ErrorCode::config,
          fmt::format("parameter {}{}{} has no closing \"{}\"", reference.written.substr(0, 2),
                      reference.body.substr(0, reference.body.find(' ')), whereabouts(), reference.closer),
          literal_hint);
    }
    std::string hint = suggestion_for(reference);
    if (hint.empty()) hint = "define it under params; " + literal_hint;
    throw Error(ErrorCode::config, fmt::format("unknown parameter {}{}", reference.written, whereabouts()),
                hint);
  }

  std::string suggestion_for(const Reference& reference) const {
    if (reference.square()) {
      return "$[...] takes a format made of yyyy, yy, mm, dd, hh24, mi and ss, as in $[yyyymmdd-1]";
    }
    const auto sign = reference.body.find_first_of("+-");
    if (sign != std::string_view::npos && find_built_in(trimmed(reference.body.substr(0, sign))) != nullptr) {
      return "only a format takes an offset, as in ${yyyymmdd-1}";
    }
    std::vector<std::string> names;
    if (scope_.params != nullptr) {
      for (const auto& param : *scope_.params) names.push_back(param.first);
    }
    for (const auto& built_in : built_in_parameters) names.emplace_back(built_in.name);
    names.insert(names.end(), {"yyyymmdd", "yyyy-mm-dd"});
    return did_you_mean(reference.body, names);
  }

  std::string whereabouts() const {
    return active_.empty() ? "" : fmt::format(" in the value of \"{}\"", active_.back());
  }

  ParameterScope scope_;
  UnknownParameter unknown_;
  std::vector<std::string_view> active_;  // the params being expanded, outermost first
  std::map<std::string_view, std::string> values_;
  std::size_t growth_ = 0;
};

}  // namespace

std::string expand_parameters(std::string_view text, const ParameterScope& scope, UnknownParameter unknown) {
  return Expansion(scope, unknown).expand(text);
}

}  // namespace daysync
