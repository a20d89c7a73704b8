#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/data/slice.hpp"
#include "core/sql/dialect.hpp"

namespace daysync::postgres {

inline constexpr std::string_view engine_name = "postgresql";
inline constexpr Dialect sql_dialect{
    .escape_strings = true, .dollar_quotes = true, .nested_comments = true, .folds_to_lowercase = true};

// In bytes. The server cuts longer names without an error.
inline constexpr std::size_t longest_name = 63;

inline constexpr std::string_view staging_prefix = "_daysync_stage_";
inline constexpr std::string_view partition_prefix = "_daysync_part_";
inline constexpr std::string_view key_index_prefix = "_daysync_key_";
inline constexpr std::string_view bounds_constraint = "_daysync_bounds";

std::string quote(std::string_view name);
std::string quote(const TableName& table);
std::string literal(std::string_view text);

// The longest start of `text` that has at most `bytes` bytes and splits no character.
std::string_view whole_characters(std::string_view text, std::size_t bytes);
// `name` if it fits, else its start and a hash of it all.
std::string fitted_name(std::string_view name);
// As much of `stem` as fits before a random ending.
std::string unique_name(std::string_view stem);
// A new name for the partition of a slice, in its table's schema.
TableName unique_partition_name(const Slice& slice);

}  // namespace daysync::postgres
