#include "connectors/postgres/names.hpp"

#include <fmt/format.h>

#include <random>

#include "core/text.hpp"

namespace daysync::postgres {
namespace {

std::string with_ending(std::string_view stem, const std::string& ending) {
  return std::string(whole_characters(stem, longest_name - ending.size())) + ending;
}

std::string hex_ending(std::uint64_t bits) {
  return fmt::format("_{:012x}", bits & 0xffff'ffff'ffffU);
}

}  // namespace

std::string quote(std::string_view name) {
  return sql_dialect.quote(name);
}

std::string quote(const TableName& table) {
  return sql_dialect.quote(table);
}

std::string literal(std::string_view text) {
  return sql_dialect.literal(text);
}

std::string_view whole_characters(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80U) --bytes;
  return text.substr(0, bytes);
}

std::string fitted_name(std::string_view name) {
  return name.size() <= longest_name ? std::string(name) : with_ending(name, hex_ending(stable_hash(name)));
}

std::string unique_name(std::string_view stem) {
  std::random_device random;
  if (stem.ends_with('_')) stem.remove_suffix(1);
  return with_ending(stem, hex_ending(std::uniform_int_distribution<std::uint64_t>()(random)));
}

TableName unique_partition_name(const Slice& slice) {
  constexpr std::size_t room_for_table = 24;
  std::string stem =
      fmt::format("{}{}", partition_prefix, whole_characters(slice.table.name, room_for_table));
  for (const PartitionValue& part : slice.partition) stem += "_" + part.value;
  return {slice.table.schema, unique_name(stem)};
}

}  // namespace daysync::postgres
