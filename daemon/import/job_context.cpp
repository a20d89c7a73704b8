#include "daemon/import/job_context.hpp"

#include <algorithm>
#include <set>

#include "core/config/limits.hpp"
#include "core/config/probe.hpp"
#include "core/sql/statements.hpp"
#include "daemon/import/placeholders.hpp"

namespace daysync::datax {

const Connector* ImportSettings::connector(std::string_view scheme) const {
  for (const auto* candidate : connectors) {
    if (std::ranges::count(candidate->schemes, scheme) > 0) return candidate;
  }
  return nullptr;
}

void JobContext::spend(const JobValue& value, std::size_t bytes) {
  spent += bytes;
  if (spent > config_limits::file_bytes)
    throw JobError(value.line, "the job stands for more than a configuration file may hold");
}

std::string JobContext::text(const JobValue& value) {
  spend(value, value.scalar.size());
  return replace_placeholders(value.text(), [&](std::string_view placeholder) {
    const std::string name = param_name_for(placeholder);
    if (!built_in_for(name) || settings.params.contains(name))
      params.try_emplace(name, Place{file, value.line});
    return std::optional("${" + name + "}");
  });
}

std::string JobContext::sql(const JobValue& value, const Dialect& dialect) {
  std::string written = text(value);
  if (constexpr std::string_view full_width_semicolon = "\uFF1B"; written.ends_with(full_width_semicolon))
    written.resize(written.size() - full_width_semicolon.size());
  return reading(value, [&] { return as_fragment(written, dialect); });
}

JobContext::Variation JobContext::variation(std::string_view text) const {
  // A name such as ${dd} would pass for a date's format.
  bool open = false;
  replace_placeholders(text, [&](std::string_view name) {
    open = open || (!built_in_for(name) && !settings.params.contains(name));
    return std::nullopt;
  });
  if (open) return Variation::other;
  std::set<std::string> texts;
  try {
    for (const auto date : probe_dates) texts.insert(expand_parameters(text, {date, {}, &settings.params}));
  } catch (const Error&) {
    return Variation::other;
  }
  return texts.size() == 1                    ? Variation::none
         : texts.size() == probe_dates.size() ? Variation::daily
                                              : Variation::other;
}

}  // namespace daysync::datax
