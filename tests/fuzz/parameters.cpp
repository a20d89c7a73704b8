#include "core/config/parameters.hpp"

#include "tests/fuzz/fuzz.hpp"

namespace daysync {
namespace {

// The input is the text, then the values of the params a, b and c, with | between them.
void check_parameters(std::string_view input) {
  Params params;
  for (const char* name : {"c", "b", "a"}) {
    const auto bar = input.rfind('|');
    if (bar == std::string_view::npos) break;
    params[name] = input.substr(bar + 1);
    input = input.substr(0, bar);
  }
  const ParameterScope scope{*BizDate::parse("20240229"), std::chrono::minutes(150), &params};
  const auto strict = unless_refused([&] { return expand_parameters(input, scope); });
  const auto lenient =
      unless_refused([&] { return expand_parameters(input, scope, UnknownParameter::leave); });

  require(!strict || lenient, "what SQL may hold, a command may hold");
  require(!strict || strict->size() <= input.size() + max_parameter_growth, "growth is limited");
  if (input.find_first_of("{<[") == std::string_view::npos) {
    require(strict == input, "text with no bracket is left as it is");
  }
  if (strict) {
    const auto twice =
        unless_refused([&] { return expand_parameters(std::string(input) + "\n${dd}", scope); });
    require(twice == *strict + "\n29" || strict->size() > max_parameter_growth / 2,
            "a line does not change how the next is read");
  }

  std::string escaped;
  for (const char c : input) escaped += c == '$' ? std::string_view("${dollar}") : std::string_view(&c, 1);
  require(expand_parameters(escaped, scope) == input, "any text can be written with ${dollar}");
}

}  // namespace
}  // namespace daysync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  daysync::check_parameters(daysync::as_text(data, size));
  return 0;
}
