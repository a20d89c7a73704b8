#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Looks at YAML as it was typed, for what yaml-cpp's events and messages leave out.
namespace daysync {

struct YamlFault {
  int line = 0;
  std::string message;  // holds nothing from the file, since any line may have a password
  std::string hint;
};

// What must not reach yaml-cpp: bytes that are not text, and brackets enough to exhaust its look-ahead.
std::optional<YamlFault> screen_yaml(std::string_view text);

// The likeliest cause of the error that yaml-cpp reported.
YamlFault explain_yaml_error(std::string_view text, int line, std::string_view reported);

// The offset after the quote that closes the one at `open`.
std::optional<std::size_t> end_of_yaml_quote(std::string_view text, std::size_t open);

YamlFault unclosed_quote_fault(int line);
YamlFault nesting_fault(int line);
YamlFault size_fault(int line);

}  // namespace daysync
