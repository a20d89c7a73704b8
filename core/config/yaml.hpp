#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/problems.hpp"

namespace daysync {

struct YamlValue;
using YamlPointer = std::shared_ptr<const YamlValue>;  // aliases share their anchor's value

struct YamlEntry {
  std::string key;
  int line = 0;
  YamlPointer value;
};

// Scalars are kept as text, so `010`, `no` and `00:30` mean what the key that holds them says.
struct YamlValue {
  enum class Kind : std::uint8_t { empty, scalar, list, map };

  Kind kind = Kind::empty;
  int line = 0;
  std::string text;
  std::vector<YamlPointer> items;
  std::vector<YamlEntry> entries;  // with `<<` merged in; no key repeats

  // How a scalar was written, for the ways in which YAML changes SQL without a word.
  bool plain = false;    // with no quotes
  bool in_flow = false;  // inside [...] or {...}, where a comma ends it
  std::string comment;   // the `#...` that ended a plain one
  std::string unfolded;  // its source, if YAML may have joined its lines

  // With aliases expanded.
  std::size_t count = 1;
  std::size_t bytes = 0;
  std::size_t height = 0;
};

// Null if `text`, which is as read_text_file() gives it, cannot be read as one YAML document.
YamlPointer parse_yaml(std::string_view text, const std::string& file, Problems& problems);

}  // namespace daysync
