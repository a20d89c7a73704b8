#pragma once

#include <memory>
#include <vector>

#include "core/config/catalog.hpp"
#include "core/config/node_draft.hpp"

namespace daysync {

// What a file says, before its groups are made into nodes. New tables never make the file be read again, so
// an edit that is half done cannot slip in with them.
struct Blueprint {
  Config base;                    // with no nodes
  std::vector<NodeDraft> drafts;  // they point into `base`
};

// Links the drafts, and makes them the nodes of `config`. With `complete`, an unknown name is a problem.
LoadedConfig assemble(Config config, std::vector<NodeDraft> drafts, bool complete, Problems problems);
// The same, with a node for each of the catalog's tables in place of a group.
LoadedConfig assemble(const std::shared_ptr<const Blueprint>& blueprint, Catalog catalog, bool complete,
                      Problems problems);

// A configuration that has groups, with these listings in place of its own.
LoadedConfig with_listings(const Config& config, const Catalog& news);

}  // namespace daysync
