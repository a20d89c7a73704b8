#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/session.hpp"
#include "core/data/column.hpp"

// A domain counts as its base type, as it does on the wire. The `declared` of an enum, a composite or another
// type that a user defined ends in a comment with a hash of its definition, so that two which share only
// their name differ.
namespace daysync::postgres {

struct TypeReference {
  Oid oid = 0;
  int modifier = -1;
};

struct ServerType {
  ColumnType type;
  bool not_null = false;  // by its domain
  bool portable = true;   // a table can have a column of it, and its text means the same in another database
};

std::vector<ServerType> look_up_types(Session& session, std::span<const TypeReference> references);

// The columns of a SELECT, without running it.
std::vector<Column> describe_select(Session& session, const std::string& select);

// The same columns with the types that a table here would give them.
std::vector<Column> with_stored_types(Session& session, std::span<const Column> columns);

// The type in SQL, for one that this server has.
std::string spelling(const ColumnType& type);

// char(n), which pads its values.
bool is_padded(const ColumnType& type);
bool is_enum(const ColumnType& type);
// It may have no = operator, or one that finds different values equal.
bool is_compared_as_text(const ColumnType& type);

// SQL for the text that the type itself prints for `value`. A cast to text differs for some, such as inet.
std::string own_text(const std::string& value);

// SQL for what a text column would hold for `value`.
std::string as_text(const std::string& value, const ColumnType& type);
// SQL that turns `value` into the same value of another type, if that has one.
std::string conversion(const std::string& value, const ColumnType& from, const ColumnType& to);

}  // namespace daysync::postgres
