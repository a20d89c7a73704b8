#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/table_path.hpp"

namespace daysync {

// Whether `name` fits: * is any text and ? one character. Case counts only in quotes.
bool name_matches(const PathPart& pattern, std::string_view name);

// Its receipts, staging tables and partitions.
bool is_own_table(const TableName& table);

// Patterns for tables. One with no schema takes any.
class TableSelector {
 public:
  struct Pattern {
    PathPart schema;
    PathPart name;

    bool is_plain() const { return !schema.wildcard && !name.wildcard; }
    bool matches(const TableName& table) const;
  };

  void add(Pattern pattern);
  const std::vector<Pattern>& patterns() const { return patterns_; }
  // One that matches, with no wildcard if there is such, or null.
  const Pattern* find(const TableName& table) const;

 private:
  std::vector<Pattern> patterns_;
  std::multimap<std::string, std::size_t> plain_;  // by name, in lower case
  std::vector<std::size_t> others_;
};

// What makes an entry of `nodes` stand for one node a table.
struct TableGroup {
  static constexpr std::string_view stamp_as_cursor = "auto";

  TableSelector from;
  TableSelector exclude;
  TableName to;  // with ${table}, and perhaps ${schema}

  bool takes(const TableName& table) const;
  // Whether its tables may be in several schemas.
  bool names_schema() const;
  // These two are names as a node has them, in which a $ begins a parameter.
  TableName target_of(const TableName& table) const;
  static TableName as_setting(const TableName& table);
  // group.table, with %20 and the like for what a name cannot hold.
  std::string node_name(std::string_view group, const TableName& table) const;
};

}  // namespace daysync
