#include "tests/config/loading.hpp"

#include <array>
#include <stdexcept>

#include "core/engine/source.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::testing {
namespace {

template <typename Session>
std::unique_ptr<Session> never_opened(const Endpoint&, const SessionTime&, SqlLog) {  // NOLINT(*-value-param)
  throw std::logic_error("loading a configuration opened a connection");
}

}  // namespace

std::span<const Connector* const> sample_connectors() {
  static const Connector mysql{.name = "mysql",
                               .schemes = {"mysql"},
                               .url_options = {"socket"},
                               .dialect = {.name_quote = '`',
                                           .double_quoted_text = true,
                                           .backslash_escapes = true,
                                           .hash_comments = true},
                               .open_source = never_opened<Source>};
  static const Connector postgresql{.name = "postgresql",
                                    .schemes = {"postgresql", "postgres"},
                                    .dialect = {.dollar_quotes = true, .folds_to_lowercase = true},
                                    .open_source = never_opened<Source>,
                                    .open_warehouse = never_opened<Warehouse>};
  static const Connector sqlite{.name = "sqlite",
                                .schemes = {"sqlite"},
                                .address = Connector::Address::file,
                                .open_source = never_opened<Source>,
                                .open_warehouse = never_opened<Warehouse>};
  static const Connector lake{.name = "lake",
                              .schemes = {"lake"},
                              .address = Connector::Address::file,
                              .open_warehouse = never_opened<Warehouse>};
  static const std::array all{&mysql, &postgresql, &sqlite, &lake};
  return all;
}

LoadedConfig Loading::load(std::string_view yaml) const {
  return load_config(folder.write("daysync.yaml", yaml), sample_connectors());
}

Config Loading::config(std::string_view yaml) const {
  auto loaded = load(yaml);
  if (!loaded.config) throw std::runtime_error(problems(yaml));
  return std::move(*loaded.config);
}

std::string Loading::problems(std::string_view yaml) const {
  std::string text;
  for (const auto& problem : load(yaml).problems) text += (text.empty() ? "" : "\n") + problem.text();
  return without_folder(text);
}

std::string Loading::warnings(std::string_view yaml) const {
  std::string text;
  for (const auto& warning : config(yaml).warnings) text += (text.empty() ? "" : "\n") + warning;
  return without_folder(text);
}

std::string Loading::with_nodes(std::string_view nodes) {
  return "connections: {rds: \"mysql://u@h/shop\", dw: \"postgresql://u@h/dw\"}\nnodes:\n" +
         std::string(nodes);
}

std::string Loading::with_node(std::string_view keys) {
  std::string node = "  n:\n    ";
  for (const char c : keys) node += c == '\n' ? "\n    " : std::string(1, c);
  return with_nodes(node + "\n");
}

std::string Loading::without_folder(std::string text) const {
  const auto prefix = (folder.path() / "").string();
  for (auto at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at))
    text.erase(at, prefix.size());
  return text;
}

}  // namespace daysync::testing
