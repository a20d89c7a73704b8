#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

namespace daysync {

// Where an output stream leads, as of now. A pipe or a dumb terminal has no bounds and no colour.
struct Terminal {
  static Terminal of(int descriptor);

  // In the colour of an instance's state, if there are colours.
  std::string painted(std::string_view text, std::string_view state) const;

  bool interactive = false;
  bool colour = false;
  std::size_t columns = std::numeric_limits<int>::max();
  std::size_t lines = std::numeric_limits<int>::max();
};

// A printable line, with "..." in place of its middle if it is wider than `columns`. Names in a long list
// often differ only at their ends.
std::string shortened(std::string_view line, std::size_t columns);
// The same, filled with spaces to that width.
std::string padded(std::string_view line, std::size_t columns);

}  // namespace daysync
