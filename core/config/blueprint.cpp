#include "core/config/blueprint.hpp"

#include <utility>

#include "core/config/dag.hpp"
#include "core/config/group_nodes.hpp"
#include "core/config/job_hash.hpp"
#include "core/config/probe.hpp"
#include "core/config/warnings.hpp"

namespace daysync {
namespace {

void take_nodes(Config& config, std::vector<NodeDraft> drafts) {
  for (auto& draft : drafts) {
    draft.node.writes_one_slice_a_date = writes_one_slice_a_date(draft.node);
    draft.node.job_hash = job_hash_of(draft.node, config);
    // What reads a table that is no longer copied would go on with old rows, or none.
    if (!draft.node.readers.empty()) draft.node.obstacle_is_harmless = false;
  }
  config.warnings = find_warnings(drafts, config);
  warn_of_unheard_deadline(drafts, config);
  config.nodes.reserve(drafts.size());
  for (auto& draft : drafts) {
    config.index.emplace(draft.node.name, config.nodes.size());
    config.nodes.push_back(std::move(draft.node));
  }
}

}  // namespace

LoadedConfig assemble(Config config, std::vector<NodeDraft> drafts, bool complete, Problems problems) {
  LoadedConfig result;
  try {
    link_nodes(drafts, complete, problems);
    if (problems.empty()) {
      take_nodes(config, std::move(drafts));
      result.config = std::move(config);
    }
  } catch (const Error& error) {  // a parameter that holds for the probe date, but not for those near it
    problems.add({config.file.string()}, error.what(), error.hint());
  }
  result.problems = problems.sorted();
  return result;
}

LoadedConfig assemble(const std::shared_ptr<const Blueprint>& blueprint, Catalog catalog, bool complete,
                      Problems problems) {
  Catalog own;
  for (const NodeDraft& draft : blueprint->drafts) {
    if (!draft.group) continue;
    GroupListing& listing = own.groups[draft.node.name];
    if (!problems.empty()) continue;
    listing = std::move(catalog.groups[draft.node.name]);
    const std::string& address = blueprint->base.connections.at(draft.node.from.connection).address;
    if (listing.address != address) listing = {.address = address};
    std::erase_if(listing.tables, [&](const KnownTable& table) { return !draft.group->takes(table.name); });
  }
  Config config = blueprint->base;
  config.blueprint = blueprint;
  config.catalog = std::make_shared<const Catalog>(std::move(own));
  auto drafts = make_group_nodes(blueprint->drafts, *config.catalog, config.remarks, problems);
  return assemble(std::move(config), std::move(drafts), complete, std::move(problems));
}

LoadedConfig with_listings(const Config& config, const Catalog& news) {
  Catalog catalog = news;
  catalog.groups.insert(config.catalog->groups.begin(), config.catalog->groups.end());
  return assemble(config.blueprint, std::move(catalog), true, {});
}

}  // namespace daysync
