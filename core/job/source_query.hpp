#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/source.hpp"
#include "core/job/job.hpp"

namespace daysync {

// The dates whose rows a run reads: `first_date` to its own and, with `history`, all earlier ones.
struct DateSpan {
  BizDate first_date;
  bool history = false;
};

// The SELECT of a node that copies, with its day filters and cursor turned into ranges.
class SourceQuery {
 public:
  // Without a source, for `plan`, columns are not checked and a cursor is taken for a time with no zone.
  SourceQuery(const Job& job, DateSpan span, Source* source);

  std::string select() const;
  // Those of its rows that meet a condition on the source's own columns; with `list`, these in place of its
  // own.
  std::string select_where(const std::string& condition, const std::string& list = {}) const;
  // `list` of the rows of select(), whose columns it and `clauses`, such as a WHERE, name.
  std::string select_among(std::string_view list, std::string_view clauses = {}) const;
  // All of select() that makes a row's values, and nothing that picks rows.
  std::string projection() const { return select_list_ + " FROM " + relation_; }
  // connection.table; empty for a `query`.
  const std::string& table() const { return table_; }
  // For messages.
  std::string origin() const;
  const std::vector<std::string>& primary_key() const { return described_.primary_key; }
  bool takes_whole_table() const { return !table_.empty() && conditions_.empty(); }
  // The SQL for a column of the source that the user named as `role`.
  std::string column(const std::string& name, std::string_view role) const;

 private:
  std::string select_list() const;
  std::string filter(DateSpan span);
  std::string range(const std::string& column, BizDate last, DateSpan span);

  const Job& job_;
  const Connection& connection_;
  const Dialect& dialect_;
  Source* source_;
  SourceTable described_;
  std::string table_;
  std::string relation_;
  std::string select_list_;
  std::vector<std::string> conditions_;
};

}  // namespace daysync
