#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/engine/warehouse.hpp"
#include "core/relational/sql_session.hpp"

namespace daysync {

// A ledger in a table of the warehouse. Only its `receipt` and `statement` columns are read back; the others
// are for look-ups and for people.
class SqlLedger final : public Ledger {
 public:
  static constexpr std::string_view table_name = "_daysync_receipts";

  struct Options {
    std::string schema;            // may be empty
    std::string id_type;           // the definition of a primary key that numbers rows in rising order
    std::string time_type;         // of a column that takes 2016-11-14 02:00:00+00:00
    std::function<bool()> exists;  // whether the table does, now
  };

  SqlLedger(SqlSession& session, Options options);

  std::vector<Receipt> of_table(const TableName& table) override;
  std::vector<Receipt> with_token(const std::string& token) override;
  std::vector<Receipt> after(std::int64_t id, std::size_t limit) override;

  // Makes the table and its indexes if it is missing. The caller keeps other sessions from doing so at once.
  void create();
  // After create(), in the transaction that publishes.
  void append(const Receipt& receipt);

 private:
  struct Reading {
    std::vector<TextRow> rows;
    std::vector<Receipt> receipts;
  };

  std::vector<TextRow> select(std::string_view statement_column, const std::string& clauses);

  SqlSession& session_;
  Options options_;
  std::string table_;
  std::map<TableName, Reading> last_read_;  // so that only the rows that have changed are parsed again
};

}  // namespace daysync
