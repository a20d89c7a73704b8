#include "core/config/catalog.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace daysync {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, schema, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownTable, name, has_primary_key, has_groups_key, cursor, vanished)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupListing, address, listed, tables, failure, hint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Catalog, groups)

std::filesystem::path catalog_file(const std::filesystem::path& state_dir) {
  return state_dir / "tables.json";
}

std::string to_json_text(const Catalog& catalog) {
  return nlohmann::json(catalog).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Catalog catalog_from_json_text(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<Catalog>();
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

Catalog read_catalog(const std::filesystem::path& state_dir) {
  std::ostringstream text;
  text << std::ifstream(catalog_file(state_dir)).rdbuf();
  return catalog_from_json_text(text.view());
}

}  // namespace daysync
