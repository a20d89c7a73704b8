#include "core/config/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "core/config/blueprint.hpp"
#include "core/config/includes.hpp"
#include "core/config/limits.hpp"
#include "core/config/node_reader.hpp"
#include "core/config/scalars.hpp"
#include "core/config/state_dir.hpp"
#include "core/config/text_file.hpp"
#include "core/error.hpp"

namespace daysync {
namespace {

namespace fs = std::filesystem;

// What a node holds that its own entry may not show: defaults, params and a script from a file.
std::size_t borrowed_bytes(const Node& node) {
  constexpr std::size_t overhead = 64;
  std::size_t bytes = node.sql.size() + (node.wait_for ? node.wait_for->sql.size() : 0);
  const auto add = [&](const std::vector<std::string>& texts) {
    for (const auto& text : texts) bytes += overhead + text.size();
  };
  for (const auto& [name, value] : node.params) bytes += overhead + name.size() + value.size();
  for (const auto& part : node.to.slice.partition) bytes += part.column.size() + part.value.size();
  for (const auto& shard : node.shards) bytes += 4 * overhead + shard.text().size();
  for (const auto& columns : node.checks.unique) add(columns);
  add(node.checks.not_null);
  add(node.checks.assertions);
  return bytes;
}

class Loader {
 public:
  explicit Loader(std::span<const Connector* const> connectors)
      : connections_(connectors, config_, problems_) {}

  LoadedConfig load(const fs::path& file) {
    std::optional<fs::path> state_dir;
    config_.file = file;
    if (auto* const main = open(file, top_level_keys())) {
      config_.file = main->file().directory / file.filename();
      state_dir = read_globals(*main);
      read_includes(*main, file.parent_path());
      read_connections_and_nodes();
    }
    LoadedConfig result = finish();
    result.state_dir = state_dir;
    return result;
  }

 private:
  struct Document {
    Document(ConfigFile source, YamlValue tree, Problems& problems)
        : file(std::move(source)), root(std::move(tree)), top(root, 1, file, problems) {}

    ConfigFile file;
    YamlValue root;
    Fields top;
  };

  // Null if the file has been opened before, or cannot be read.
  Fields* open(const fs::path& path, const KeyList& keys) {
    const auto name = path.string();
    try {
      std::error_code error;
      const auto real = fs::canonical(path, error);
      if (!error && !opened_.insert(real).second) return nullptr;
      const auto text = read_text_file(path);
      const auto tree = parse_yaml(text, name, problems_);
      if (tree && spend({name}, text.size() + tree->bytes, tree->count))
        return &add_document(path, *tree, keys);
    } catch (const Error& error) {
      problems_.add({name}, error.what(), error.hint());
    }
    complete_ = false;
    return nullptr;
  }

  Fields& add_document(const fs::path& path, YamlValue root, const KeyList& keys) {
    expect_map(root);
    std::erase_if(root.entries, [](const YamlEntry& entry) { return entry.key.starts_with("x-"); });
    const bool included = !documents_.empty();
    auto& top =
        documents_
            .emplace_back(ConfigFile{path.string(), absolute_folder_of(path)}, std::move(root), problems_)
            .top;
    top.allow_only(keys, included ? "an included file" : "the top level");
    // Such a key may be a node or connection that has lost its indentation.
    complete_ = complete_ && top.sound();
    return top;
  }

  // False past the limit, which all files share.
  bool spend(const Place& place, std::size_t bytes, std::size_t values) {
    bytes_ += bytes;
    values_ += values;
    if (bytes_ > config_limits::expanded_bytes || values_ > config_limits::values) {
      stop(place,
           fmt::format("{} values or {} MiB", config_limits::values,
                       config_limits::expanded_bytes / config_limits::mebibyte),
           "aliases, params, defaults and scripts count once for each node that has them");
    }
    return !past_limit_;
  }

  void stop(const Place& place, std::string_view limit, std::string hint) {
    if (!std::exchange(past_limit_, true))
      problems_.add(place, fmt::format("the configuration has more than {}", limit), std::move(hint));
  }

  std::optional<fs::path> read_globals(Fields& top) {
    config_.zone = Zone::of_this_machine();
    config_.state_dir = resolve_state_dir(top.file().directory);
    top.read_text("timezone", [&](const auto& text) { config_.zone = parse_zone(text); });
    top.read_text("workers",
                  [&](const auto& text) { config_.workers = static_cast<int>(parse_count(text, 1, 1000)); });
    top.read_text("retention", [&](const auto& text) { config_.retention = parse_days_or_forever(text); });
    config_.alerts = read_alert_channels(top, problems_);
    top.read_text("state_dir", [&](const auto& text) {
      config_.state_dir = resolve_state_dir(top.file().directory, text);
    });
    config_.web = read_web(top, config_.state_dir);
    return top.failed("state_dir") ? std::nullopt : std::optional(config_.state_dir);
  }

  void read_includes(Fields& top, const fs::path& shown_directory) {
    std::size_t count = 0;
    top.read_items("include", [&](const YamlValue& item) {
      if (past_limit_) return;
      const auto matches = match_include(text_of(item), top.file().directory);
      count += std::max<std::size_t>(1, matches.size());
      if (count > config_limits::included_files) {
        stop(top.place("include"), fmt::format("{} included files", config_limits::included_files),
             "put several nodes in a file");
      }
      for (const auto& match : matches) {
        if (!past_limit_ && !problems_.full()) open(shown_directory / match, included_file_keys());
      }
    });
    complete_ = complete_ && !top.failed("include");
  }

  void read_connections_and_nodes() {
    if (past_limit_) return;
    if (!complete_) connections_.set_incomplete();
    for (auto& document : documents_) connections_.read(document.top);
    Settings main;
    for (auto& document : documents_) {
      auto settings = main;
      read_file_settings(document.top, connections_, settings);
      if (&document == &documents_.front()) main = settings;
      if (!spend(document.top.place(), borrowed_bytes(settings.node), 0)) return;
      document.top.read("nodes", expect_map);
      complete_ = complete_ && !document.top.failed("nodes");
      document.top.read_entries("nodes",
                                [&](const YamlEntry& entry) { add_node(entry, document.file, settings); });
    }
  }

  void add_node(const YamlEntry& entry, const ConfigFile& file, const Settings& settings) {
    const Place place{file.name, entry.line};
    if (places_.size() == config_limits::nodes)
      stop(place, fmt::format("{} nodes", config_limits::nodes), "split them between daemons");
    if (past_limit_) return;
    if (const auto [first, added] = places_.try_emplace(entry.key, place); !added) {
      refuse_setting(cited(entry.key) + " is defined twice",
                     fmt::format("it is also at {}; rename one", first->second.text()));
    }
    auto& draft = drafts_.emplace_back();
    draft.node.name = entry.key;  // so that others can name it, whatever is wrong with it
    check_name(entry.key);
    expect_map(*entry.value);
    draft = read_node(entry, file, settings, connections_, problems_);
    spend(place, borrowed_bytes(draft.node), 0);
  }

  LoadedConfig finish() {
    if (past_limit_) return {.problems = problems_.sorted()};
    if (std::ranges::none_of(drafts_, [](const NodeDraft& draft) { return draft.group != nullptr; }))
      return assemble(std::move(config_), std::move(drafts_), complete_, problems_);
    Catalog known = read_catalog(config_.state_dir);
    return assemble(std::make_shared<const Blueprint>(Blueprint{std::move(config_), std::move(drafts_)}),
                    std::move(known), complete_, problems_);
  }

  Config config_;
  Problems problems_;
  ConnectionReader connections_;
  std::deque<Document> documents_;  // the main file first
  std::set<fs::path> opened_;
  std::map<std::string, Place> places_;  // of nodes
  std::vector<NodeDraft> drafts_;
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
  bool past_limit_ = false;
  bool complete_ = true;  // every node and connection that the user meant has been seen
};

}  // namespace

LoadedConfig load_config(const std::filesystem::path& file, std::span<const Connector* const> connectors) {
  return Loader(connectors).load(file);
}

}  // namespace daysync
