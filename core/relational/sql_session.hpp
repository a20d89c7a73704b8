#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/data/column.hpp"
#include "core/sql/dialect.hpp"

namespace daysync {

using TextRow = std::vector<std::optional<std::string>>;

// What the SQL that all warehouses share needs of an engine's connection. Statements run in whatever
// transaction is open. Values reach them as Dialect literals.
class SqlSession {
 public:
  virtual ~SqlSession() = default;
  virtual const Dialect& dialect() const = 0;
  // Returns the number of rows that it changed.
  virtual std::int64_t execute(const std::string& statement) = 0;
  // For small results only.
  virtual std::vector<TextRow> select(const std::string& select) = 0;

  // The hooks take and give SQL for a value of `type`, and must keep NULL as NULL.
  // What =, GROUP BY and DISTINCT find equal exactly when the values are the same, under no collation.
  virtual std::string compared(const std::string& value, const ColumnType& /*type*/) const { return value; }
  // What < and ORDER BY put in the order of the values.
  virtual std::string ordered(const std::string& value, const ColumnType& /*type*/) const { return value; }
  // What can be compared with, and stored in, a column of type `target`.
  virtual std::string converted(const std::string& value, const ColumnType& /*type*/,
                                const ColumnType& /*target*/) const {
    return value;
  }
  // Words, each followed by a space, that come straight after INSERT or UPDATE.
  virtual std::string conflict_option() const { return {}; }
  // Words between an INSERT's columns and its SELECT.
  virtual std::string insert_option() const { return {}; }
};

}  // namespace daysync
