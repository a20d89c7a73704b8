#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/connector.hpp"
#include "core/engine/warehouse.hpp"
#include "tests/support/test_database.hpp"

// Drives a warehouse's primitives directly, with none of a job's decisions.
namespace daysync::testing {

using Row = std::vector<Value>;
using Lines = std::vector<std::string>;

// Each views its argument.
Value integer(std::int64_t number);
Value real(double number);
Value text(std::string_view bytes);
Value decimal(std::string_view digits);
Value binary(std::string_view bytes);
Value moment(std::string_view iso);

Column column(std::string name, TypeKind kind);
void fill(RowBatch& batch, std::size_t width, const std::vector<Row>& rows);
// A row as 2|'HanMM'|NULL.
Lines lines_of(RowReader& reader);
// "code: message" of the Error that `action` throws; empty if it throws none.
std::string failure_of(const std::function<void()>& action);
Receipt receipt_for(const Slice& slice);

struct Merge {
  Slice increment;
  Slice target;
  std::vector<std::string> key{"id"};
  std::string version;
  bool increment_wins_ties = true;
  std::optional<Partition> base;  // the target's own rows unless set
};

class Loader {
 public:
  Loader(const Connector& connector, const Endpoint& endpoint);

  Warehouse* operator->() const { return warehouse_.get(); }
  // The whole table, or its partition `ds`.
  Slice slice(const std::string& table, const std::string& ds = {}) const;

  // Locks the slice, and plans to create the table or to add and widen columns as need be.
  DraftPlan plan(const Slice& slice, const std::vector<Column>& columns) const;
  // A draft of the plan with the rows, conformed from `columns`.
  std::unique_ptr<Draft> draft(const DraftPlan& plan, const std::vector<Column>& columns,
                               const std::vector<Row>& rows) const;
  void load(const Slice& slice, const std::vector<Column>& columns, const std::vector<Row>& rows) const;
  void load(const Slice& slice, RowReader& reader) const;
  FoldCounts merge(const Merge& merge) const;
  // Sorted.
  Lines read(const Slice& slice, const std::vector<std::string>& columns) const;

 private:
  std::unique_ptr<Warehouse> warehouse_;
};

}  // namespace daysync::testing
