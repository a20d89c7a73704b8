#include "core/config/state_dir.hpp"

#include <algorithm>
#include <string>
#include <system_error>

#include "core/config/fields.hpp"
#include "core/config/scalars.hpp"
#include "core/config/text_file.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// The unindented lines that set `state_dir` or are a slip away from it, each with the lines under it. Nothing
// if there is none and the word stands elsewhere, as it does in a file that is all in braces.
std::optional<std::string> state_dir_lines(std::string_view text) {
  const std::string key = "state_dir";
  std::string lines;
  bool taking = false;
  bool mentioned = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const std::string_view content = trimmed(line);
    if (!content.empty() && !content.starts_with('#')) {
      mentioned = mentioned || content.contains(key);
      if (content.data() == line.data()) {
        const std::string_view word = trimmed(content.substr(0, content.find(':')));
        taking = word == key || !did_you_mean(word, {&key, 1}).empty();
      }
    }
    if (taking) lines += line;
  }
  return lines.empty() && mentioned ? std::nullopt : std::optional(lines);
}

}  // namespace

std::filesystem::path absolute_folder_of(const std::filesystem::path& file) {
  std::error_code error;
  const auto absolute = std::filesystem::absolute(file, error);
  if (error)
    refuse_setting("cannot find the current folder: " + error.message(), "name the file by its full path");
  return (resolve_path(".", absolute.parent_path()) / absolute.filename()).parent_path();
}

std::filesystem::path resolve_state_dir(const std::filesystem::path& directory, std::string_view text) {
  const auto path = resolve_path(text, directory);
  return path.has_filename() ? path : path.parent_path();
}

std::optional<std::filesystem::path> skim_state_dir(const std::filesystem::path& file) {
  // A pipe can be read only once.
  if (std::error_code error; !std::filesystem::is_regular_file(file, error)) return std::nullopt;
  try {
    const auto lines = state_dir_lines(read_text_file(file));
    if (!lines) return std::nullopt;
    if (lines->empty()) return resolve_state_dir(absolute_folder_of(file));
    Problems problems;
    const YamlPointer tree = parse_yaml(*lines, file.string(), problems);
    if (!tree || !problems.empty()) return std::nullopt;
    const auto entry = std::ranges::find(tree->entries, "state_dir", &YamlEntry::key);
    if (entry == tree->entries.end()) return std::nullopt;
    return resolve_state_dir(absolute_folder_of(file), text_of(*entry->value));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace daysync
