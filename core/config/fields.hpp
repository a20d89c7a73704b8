#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/keys.hpp"
#include "core/config/problems.hpp"
#include "core/config/yaml.hpp"

namespace daysync {

struct ConfigFile {
  std::string name;                 // as messages show it
  std::filesystem::path directory;  // absolute
};

// One YAML map, read key by key. An Error from a reader becomes a problem at that key, and the rest goes on.
// A key that failed, or that was misspelt, is not blamed again.
class Fields {
 public:
  using Reader = std::function<void(const YamlValue&)>;
  using TextReader = std::function<void(const std::string&)>;

  // `line` is where the map is introduced. The value, file and problems must outlive this.
  Fields(const YamlValue& map, int line, const ConfigFile& file, Problems& problems)
      : map_(&map), line_(line), file_(&file), problems_(&problems) {}

  // Reports the other keys. `owner` is like "a node".
  void allow_only(const KeyList& keys, std::string_view owner);

  // Whether the user wrote the key or, by the look of it, meant to.
  bool has(std::string_view key) const { return find(key) != nullptr || failed(key); }
  bool failed(std::string_view key) const { return failed_.contains(key); }
  bool sound() const { return failed_.empty(); }
  // The key's, or the map's if it lacks the key.
  Place place(std::string_view key = {}) const;
  const ConfigFile& file() const { return *file_; }

  // Each does nothing if the key is absent or has failed.
  void read(std::string_view key, const Reader& reader);
  void read_text(std::string_view key, const TextReader& reader);
  // Of a list, or of one item that stands for a list.
  void read_items(std::string_view key, const Reader& reader);
  void read_entries(std::string_view key, const std::function<void(const YamlEntry&)>& reader);
  void read_map(std::string_view key, const KeyList& keys, const std::function<void(Fields&)>& reader);

  // Runs `step` unless the key has failed, and blames the key for its Error. False if the key has failed.
  bool attempt(std::string_view key, const std::function<void()>& step);
  void report(std::string_view key, std::string message, std::string hint);
  // For a key whose fault is reported elsewhere.
  void give_up(std::string_view key) { failed_.emplace(key); }

 private:
  const YamlEntry* find(std::string_view key) const;
  void guard(std::string_view key, int line, const std::function<void()>& step);
  void report_unknown(const YamlEntry& entry, const KeyList& keys, std::string_view owner);

  const YamlValue* map_;
  int line_;
  const ConfigFile* file_;
  Problems* problems_;
  std::set<std::string, std::less<>> failed_;
};

// These throw Error(config) for a value of another shape.
void expect_map(const YamlValue& value);
const std::string& text_of(const YamlValue& value);
// Also for SQL or a command that YAML has cut short at a `#`, or joined to a comment.
std::string sql_of(const YamlValue& value);
std::string command_of(const YamlValue& value);
// One name or a list of them, with no repeats.
std::vector<std::string> names_of(const YamlValue& value);

}  // namespace daysync
