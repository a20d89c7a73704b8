#include "core/config/table_group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/config/limits.hpp"
#include "core/config/scalars.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// Of the one that `text` begins with.
std::size_t character_length(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) ++length;
  return length;
}

// In one pass, so that what is put in is not looked at again.
std::string with_replaced(std::string_view text,
                          std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  std::string result;
  while (!text.empty()) {
    const auto* found =
        std::ranges::find_if(pairs, [&](const auto& pair) { return text.starts_with(pair.first); });
    result += found == pairs.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == pairs.end() ? 1 : found->first.size());
  }
  return result;
}

std::string as_part_of_name(std::string_view text, std::string_view also_escaped) {
  std::string result;
  while (!text.empty()) {
    const auto character = text.substr(0, character_length(text));
    text.remove_prefix(character.size());
    if (can_be_in_name(character) && !also_escaped.contains(character)) {
      result += character;
      continue;
    }
    for (const char byte : character) result += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return result;
}

}  // namespace

bool name_matches(const PathPart& pattern, std::string_view name) {
  if (pattern.quoted) return pattern.text == name;
  const std::string_view text = pattern.text;
  std::size_t in_text = 0;
  std::size_t in_name = 0;
  std::size_t after_star = 0;  // where to try again, with the latest * taking one more character
  std::size_t star_took = 0;
  while (in_name < name.size()) {
    const auto next = text.substr(in_text, 1);
    if (next == "*") {
      after_star = ++in_text;
      star_took = in_name;
    } else if (next == "?" || equal_ignoring_case(next, name.substr(in_name, 1))) {
      in_name += next == "?" ? character_length(name.substr(in_name)) : 1;
      ++in_text;
    } else if (after_star != 0) {
      in_text = after_star;
      in_name = star_took += character_length(name.substr(star_took));
    } else {
      return false;
    }
  }
  return text.find_first_not_of('*', in_text) == std::string_view::npos;
}

bool is_own_table(const TableName& table) {
  return table.name.starts_with("_daysync_");
}

bool TableSelector::Pattern::matches(const TableName& table) const {
  return name_matches(name, table.name) && (schema.text.empty() || name_matches(schema, table.schema));
}

void TableSelector::add(Pattern pattern) {
  if (pattern.name.wildcard) {
    others_.push_back(patterns_.size());
  } else {
    plain_.emplace(lowercase(pattern.name.text), patterns_.size());
  }
  patterns_.push_back(std::move(pattern));
}

const TableSelector::Pattern* TableSelector::find(const TableName& table) const {
  for (auto [next, end] = plain_.equal_range(lowercase(table.name)); next != end; ++next) {
    if (patterns_[next->second].matches(table)) return &patterns_[next->second];
  }
  for (const std::size_t other : others_) {
    if (patterns_[other].matches(table)) return &patterns_[other];
  }
  return nullptr;
}

bool TableGroup::takes(const TableName& table) const {
  return from.find(table) != nullptr && exclude.find(table) == nullptr &&
         table.schema.empty() == from.patterns().front().schema.text.empty() && !is_own_table(table);
}

bool TableGroup::names_schema() const {
  return to.text().contains("${schema}");
}

TableName TableGroup::as_setting(const TableName& table) {
  return {with_replaced(table.schema, {{"$", "${dollar}"}}), with_replaced(table.name, {{"$", "${dollar}"}})};
}

TableName TableGroup::target_of(const TableName& table) const {
  const TableName own = as_setting(table);
  const auto fill = [&](const std::string& text) {
    return with_replaced(text, {{"${table}", own.name}, {"${schema}", own.schema}});
  };
  return {fill(to.schema), fill(to.name)};
}

std::string TableGroup::node_name(std::string_view group, const TableName& table) const {
  std::string name =
      fmt::format("{}.{}{}", group, names_schema() ? as_part_of_name(table.schema, "%.") + "." : "",
                  as_part_of_name(table.name, "%"));
  if (name.size() <= config_limits::name_bytes) return name;
  const std::string ending = fmt::format("~{:016x}", stable_hash(name));
  std::size_t kept = group.size() + 1;
  while (kept + 4 + ending.size() <= config_limits::name_bytes)
    kept += character_length(std::string_view(name).substr(kept));
  return name.substr(0, kept) + ending;
}

}  // namespace daysync
