#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/slice.hpp"

namespace daysync {

// A table that a group has matched.
struct KnownTable {
  TableName name;  // with a schema only if the group names one
  bool has_primary_key = false;
  bool has_groups_key = false;  // every column of the group's `key`
  std::string cursor;           // the one that the group asks for, if the table has it
  bool vanished = false;

  bool operator==(const KnownTable&) const = default;
};

struct GroupListing {
  std::string address;  // of the source; another's tables are no guide
  bool listed = false;  // ever
  std::vector<KnownTable> tables;
  std::string failure;  // of the latest attempt
  std::string hint;

  bool operator==(const GroupListing&) const = default;
};

// What is known of the sources' tables. It is kept in `state_dir`, so that groups have their nodes whether or
// not a server answers.
struct Catalog {
  std::map<std::string, GroupListing> groups;

  bool operator==(const Catalog&) const = default;
};

std::filesystem::path catalog_file(const std::filesystem::path& state_dir);
std::string to_json_text(const Catalog& catalog);
// Both give an empty one for what they cannot read, since the next listing mends that.
Catalog catalog_from_json_text(std::string_view text);
Catalog read_catalog(const std::filesystem::path& state_dir);

}  // namespace daysync
