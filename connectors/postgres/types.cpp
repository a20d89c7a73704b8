#include "connectors/postgres/types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "connectors/postgres/names.hpp"
#include "core/text.hpp"

namespace daysync::postgres {
namespace {

constexpr std::string_view definition_mark = " /* ";
constexpr int modifier_header = 4;

// By the OIDs, which are fixed for built-in types.
constexpr std::array<std::pair<Oid, TypeKind>, 15> shared_types{{{16, TypeKind::boolean},
                                                                 {17, TypeKind::binary},
                                                                 {20, TypeKind::int64},
                                                                 {21, TypeKind::int16},
                                                                 {23, TypeKind::int32},
                                                                 {25, TypeKind::text},
                                                                 {114, TypeKind::json},
                                                                 {700, TypeKind::float32},
                                                                 {701, TypeKind::float64},
                                                                 {1042, TypeKind::text},
                                                                 {1043, TypeKind::text},
                                                                 {1082, TypeKind::date},
                                                                 {1114, TypeKind::timestamp},
                                                                 {1184, TypeKind::instant},
                                                                 {1700, TypeKind::decimal}}};

// `item` is the type itself, or that of an array's elements.
constexpr const char* select_types = R"(
WITH RECURSIVE chain (n, type, modifier, not_null) AS (
  SELECT n, type, modifier, false FROM unnest($1::oid[], $2::int4[]) WITH ORDINALITY AS given (type, modifier, n)
  UNION ALL
  SELECT n, typbasetype, typtypmod, not_null OR typnotnull
  FROM chain JOIN pg_type ON oid = type WHERE typtype = 'd')
SELECT base.oid, modifier, format_type(base.oid, modifier), not_null,
  item.typtype <> 'p' AND coalesce((SELECT relkind = 'c' FROM pg_class WHERE oid = item.typrelid), true)
    AND (item.oid >= 16384 OR item.typname !~ '^(reg|aclitem|gtsvector|pg_(?!lsn|snapshot))'),
  CASE WHEN item.oid < 16384 THEN NULL WHEN base.typtype = 'e' THEN 'enum' ELSE 'type' END,
  concat(item.typtype, item.typname, format_type(item.typbasetype, item.typtypmod),
    ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = item.oid ORDER BY enumsortorder),
    ARRAY(SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
          WHERE attrelid = item.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = item.oid AND contype = 'c' ORDER BY 1),
    ARRAY(SELECT format_type(rngsubtype, NULL) FROM pg_range WHERE rngtypid = item.oid))
FROM chain JOIN pg_type AS base ON base.oid = type AND base.typtype <> 'd'
JOIN pg_type AS item ON item.oid = CASE WHEN base.typlen = -1 AND base.typelem <> 0 THEN base.typelem ELSE base.oid END
ORDER BY n)";

ColumnType type_of(TypeReference reference, std::string declared) {
  const auto* shared = std::ranges::find(shared_types, reference.oid, &std::pair<Oid, TypeKind>::first);
  ColumnType type{.kind = shared == shared_types.end() ? TypeKind::other : shared->second,
                  .holds_nul = false,
                  .engine = std::string(engine_name),
                  .declared = std::move(declared)};
  const int limits = reference.modifier - modifier_header;
  if (type.kind == TypeKind::timestamp || type.kind == TypeKind::instant) {
    type.scale = reference.modifier < 0 ? 6 : reference.modifier;
  } else if (type.kind == TypeKind::text && limits >= 0) {
    type.precision = limits;
  } else if (type.kind == TypeKind::decimal && limits >= 0) {
    // The scale is 11 bits with a sign.
    const int scale = limits % 0x800;
    type.precision = limits / 0x10000;
    type.scale = scale < 0x400 ? scale : scale - 0x800;
  }
  return type;
}

std::vector<ServerType> types_of(Session& session, const Result& description) {
  std::vector<TypeReference> references;
  references.reserve(description.width());
  for (int i = 0; i < description.width(); ++i) {
    references.push_back({.oid = PQftype(description.get(), i), .modifier = PQfmod(description.get(), i)});
  }
  return look_up_types(session, references);
}

std::string_view definition_of(const ColumnType& type) {
  const std::string_view declared = type.declared;
  const std::size_t mark = declared.rfind(definition_mark);
  return mark == std::string_view::npos || !declared.ends_with("*/") ? std::string_view()
                                                                     : declared.substr(mark);
}

std::string decimal_spelling(const ColumnType& type) {
  constexpr int most_precision = 1000;
  if (!type.precision || !type.scale || *type.precision > most_precision || *type.precision < 1 ||
      *type.scale < 0 || *type.scale > *type.precision) {
    return "numeric";
  }
  return fmt::format("numeric({},{})", *type.precision, *type.scale);
}

std::string spelling_by_kind(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::boolean:
      return "boolean";
    case TypeKind::int16:
      return "smallint";
    case TypeKind::int32:
      return "integer";
    case TypeKind::int64:
      return "bigint";
    case TypeKind::uint64:
      return "numeric(20,0)";
    case TypeKind::decimal:
      return decimal_spelling(type);
    case TypeKind::float32:
      return "real";
    case TypeKind::float64:
      return "double precision";
    case TypeKind::date:
      return "date";
    case TypeKind::timestamp:
      return "timestamp";
    case TypeKind::instant:
      return "timestamptz";
    case TypeKind::duration:
      return "interval";
    case TypeKind::json:
      return "json";
    case TypeKind::binary:
      return "bytea";
    case TypeKind::text:
    case TypeKind::other:
    case TypeKind::any:
      break;
  }
  return "text";
}

// As spelling(), for a type that may come from another server, which may be newer.
std::string known_spelling(Session& session, const ColumnType& type) {
  constexpr int first_version_with_any_scale = 150'000;
  if (type.kind == TypeKind::decimal && session.server_version() < first_version_with_any_scale)
    return decimal_spelling(type);
  const std::string name = spelling(type);
  const bool missing =
      type.kind == TypeKind::other && session.run("SELECT to_regtype($1) IS NULL", {name}).flag();
  return missing ? "text" : name;
}

bool is_string(const ColumnType& type) {
  return type.kind == TypeKind::text || type.kind == TypeKind::json || type.kind == TypeKind::binary ||
         type.kind == TypeKind::other;
}

bool is_float(const ColumnType& type) {
  return type.kind == TypeKind::float32 || type.kind == TypeKind::float64;
}

}  // namespace

std::vector<ServerType> look_up_types(Session& session, std::span<const TypeReference> references) {
  std::vector<std::string> oids;
  std::vector<std::string> modifiers;
  for (const TypeReference& reference : references) {
    oids.push_back(std::to_string(reference.oid));
    modifiers.push_back(std::to_string(reference.modifier));
  }
  const Result found = session.run(select_types, {array_text(oids), array_text(modifiers)});
  if (found.size() != std::ssize(references))
    throw session.error(ErrorCode::unavailable, "a column's type changed while it was being read");
  std::vector<ServerType> types;
  for (int row = 0; row < found.size(); ++row) {
    std::string declared = found.text(row, 2);
    if (!found.is_null(row, 5)) {
      declared += fmt::format("{}{} {:08x} */", definition_mark, found.text(row, 5),
                              static_cast<std::uint32_t>(stable_hash(found.text(row, 6))));
    }
    const TypeReference base{.oid = static_cast<Oid>(std::stoul(found.text(row, 0))),
                             .modifier = std::stoi(found.text(row, 1))};
    types.push_back({.type = type_of(base, std::move(declared)),
                     .not_null = found.flag(row, 3),
                     .portable = found.flag(row, 4)});
  }
  return types;
}

std::vector<Column> describe_select(Session& session, const std::string& select) {
  const Result description = session.describe(select);
  std::vector<Column> columns;
  for (ServerType& type : types_of(session, description)) {
    columns.push_back(
        {.name = PQfname(description.get(), static_cast<int>(columns.size())), .type = std::move(type.type)});
  }
  return columns;
}

std::vector<Column> with_stored_types(Session& session, std::span<const Column> columns) {
  std::string select = "SELECT ";
  for (const Column& column : columns)
    select += fmt::format("NULL::{}, ", known_spelling(session, column.type));
  const std::vector<ServerType> types = types_of(session, session.describe(select + "NULL::text"));
  std::vector<Column> stored(columns.begin(), columns.end());
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const bool same =
        types.at(i).portable && (columns[i].type.engine != engine_name ||
                                 definition_of(types[i].type) == definition_of(columns[i].type));
    stored[i].type = same ? types[i].type : types.back().type;
  }
  return stored;
}

std::string spelling(const ColumnType& type) {
  if (type.engine != engine_name || type.declared.empty()) return spelling_by_kind(type);
  return type.declared.substr(0, type.declared.size() - definition_of(type).size());
}

bool is_padded(const ColumnType& type) {
  return type.kind == TypeKind::text && type.declared.starts_with("character(");
}

bool is_enum(const ColumnType& type) {
  return definition_of(type).starts_with(" /* enum");
}

bool is_compared_as_text(const ColumnType& type) {
  return type.kind == TypeKind::json || (type.kind == TypeKind::other && type.declared != "uuid");
}

// IS NULL is also true of a composite whose fields are all NULL.
std::string own_text(const std::string& value) {
  return fmt::format("CASE pg_catalog.num_nulls({0}) WHEN 0 THEN pg_catalog.concat({0}) END", value);
}

std::string as_text(const std::string& value, const ColumnType& type) {
  if (type.kind == TypeKind::binary) return fmt::format("convert_from({}, 'UTF8')", value);
  const bool cast_differs = type.kind == TypeKind::other || is_padded(type) || type.declared == "bpchar";
  return cast_differs ? own_text(value) : value + "::text";
}

std::string conversion(const std::string& value, const ColumnType& from, const ColumnType& to) {
  if (from.declared == to.declared) return value;
  if (to.kind == TypeKind::text) return as_text(value, from);
  if (to.kind == TypeKind::binary) return fmt::format("convert_to({}, 'UTF8')", as_text(value, from));
  // The direct cast of a float keeps only 15 digits.
  const bool by_text = is_string(from) || is_string(to) || (is_float(from) && to.kind == TypeKind::decimal);
  if (by_text) return fmt::format("({})::{}", as_text(value, from), spelling(to));
  const bool by_integer = from.kind == TypeKind::boolean || to.kind == TypeKind::boolean;
  return fmt::format("{}{}::{}", value, by_integer ? "::integer" : "", spelling(to));
}

}  // namespace daysync::postgres
