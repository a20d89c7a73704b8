#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/data/column.hpp"
#include "core/data/value.hpp"
#include "core/sql/dialect.hpp"

namespace daysync::sqlite {

inline constexpr std::string_view engine_name = "sqlite";
inline constexpr Dialect dialect{.backtick_names = true, .bracket_names = true};

// How a column converts what is stored in it. INTEGER affinity stores as NUMERIC does.
enum class Affinity : std::uint8_t { none, text, numeric, real };

Affinity affinity_of(std::string_view declared);
// Whether a column would give back another value, or the same number in another storage class.
bool alters(Affinity affinity, Value stored);

// What a declared type means. SQLite does not hold a column's values to it.
TypeKind declared_kind(std::string_view declared);

ColumnType source_type(std::string_view declared);

// A warehouse's column holds values of its declared kind, as a Conformer sees to, unless it was copied from
// SQLite: then it is `any`, and has this as its default to say so. Only `any` types name their engine, since
// only their spelling is carried on to other tables.
inline constexpr std::string_view any_type_mark = "NULL /* holds any type */";
ColumnType warehouse_type(std::string_view declared, bool marked_any = false);

// The warehouse type of a new column for values of `type`.
ColumnType new_column_type(const ColumnType& type);
// The type with no affinity that a column may become rather than alter a value, such as REAL does -0.0.
std::optional<ColumnType> loosened(const ColumnType& type);

// What follows a column's name in CREATE TABLE, for a warehouse type.
std::string type_definition(const ColumnType& type);
// "a" INTEGER, "b" TEXT
std::string column_definitions(std::span<const Column> columns);

}  // namespace daysync::sqlite
