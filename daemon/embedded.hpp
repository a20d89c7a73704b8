#pragma once

#include <span>
#include <string_view>

namespace daysync {

// A file that cmake/Embed.cmake has built into the program.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

using EmbeddedFiles = std::span<const EmbeddedFile>;

}  // namespace daysync
