#include "daemon/setup/init_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/config/table_group.hpp"
#include "core/engine/source.hpp"
#include "core/engine/warehouse.hpp"
#include "core/text.hpp"
#include "daemon/system/posix.hpp"

namespace daysync {
namespace {

template <typename Open>
auto open_given(const GivenConnection& given, Open open, const Zone& zone) {
  try {
    return open(given.url.endpoint, {.zone = zone, .at = wall_time()}, {});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::rejected || given.url.endpoint.host.empty()) throw;
    throw Error(error.code(), error.what(),
                fmt::format("check the URL; a password can be given in ${}", given.variable));
  }
}

}  // namespace

Survey survey_servers(const GivenConnection& from, const GivenConnection& to, const Zone& zone) {
  Survey survey;
  const auto source = open_given(from, from.url.connector->open_source, zone);
  const auto warehouse = open_given(to, to.url.connector->open_warehouse, zone);
  const Endpoint& endpoint = from.url.endpoint;
  auto tables = source->list_tables({});
  if (endpoint.database.empty() || !from.url.connector->schemas_are_databases) {
    auto all = source->list_tables({.schema = std::nullopt});
    survey.many_schemas = std::ranges::count(all, false, &ListedTable::view) >
                          std::ranges::count(tables, false, &ListedTable::view);
    if (survey.many_schemas) tables = std::move(all);
  }
  survey.views = std::erase_if(tables, [](const ListedTable& table) { return table.view; });
  std::erase_if(tables, [](const ListedTable& table) { return is_own_table(table.name); });
  if (tables.empty()) {
    throw Error(ErrorCode::schema, "--from has no table that its user can see",
                "check the URL's database, and grant the user SELECT on it");
  }
  std::ranges::sort(tables, {}, &ListedTable::name);

  survey.target = survey.many_schemas ? "ods_${schema}_${table}" : "ods_${table}";
  std::set<std::string> targets;
  for (ListedTable& table : tables) {
    if (!survey.many_schemas) table.name.schema.clear();
    const std::string name = "ods_" + (survey.many_schemas ? table.name.schema + "_" : "") + table.name.name;
    const TableName target = warehouse->resolve({.name = name});
    if (!targets.insert(lowercase(name)).second) {
      survey.left_out.push_back({table.name, fmt::format("another table goes into {}", name)});
    } else if (warehouse->describe(target) && warehouse->ledger().of_table(target).empty()) {
      survey.left_out.push_back(
          {table.name, fmt::format("it would replace the rows of {}, which daysync did not load", name)});
    } else {
      if (survey.mirrored.empty() && survey.copied_whole.empty()) warehouse->require_writable(target);
      (table.has_primary_key && !table.stamp.empty() ? survey.mirrored : survey.copied_whole)
          .push_back(table.name.text());
    }
  }
  return survey;
}

}  // namespace daysync
