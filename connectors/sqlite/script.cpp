#include "connectors/sqlite/script.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/sqlite/catalog.hpp"
#include "connectors/sqlite/column_types.hpp"
#include "connectors/sqlite/join_indexes.hpp"
#include "connectors/sqlite/staging_table.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "connectors/sqlite/table_changes.hpp"
#include "connectors/sqlite/user_sql.hpp"
#include "core/error.hpp"
#include "core/relational/slice_changes.hpp"
#include "core/relational/slice_queries.hpp"
#include "core/text.hpp"

namespace daysync::sqlite {
namespace {

std::vector<std::string> written_names(std::span<const Column> columns, const Partition& partition) {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    const bool of_partition = std::ranges::any_of(
        partition, [&](const PartitionValue& part) { return equal_ignoring_case(part.column, column.name); });
    if (!column.generated && !of_partition) names.push_back(column.name);
  }
  return names;
}

class SqliteScript final : public Script {
 public:
  explicit SqliteScript(Session& session) : session_(session), publication_(session) {}

  std::int64_t execute(const std::string& statement) override {
    session_.require_lock();
    return with_join_indexes(session_, statement, [&](const std::string& served) {
      session_.log(served);
      return prepare_in_transaction(session_.database(), served).run();
    });
  }

  Overwritten overwrite(const Slice& slice, std::span<const std::string> columns,
                        const std::string& select) override {
    std::vector<Column> result = result_columns(prepare_select(session_.database(), select));
    const std::vector<Column> present = table_columns(session_.database(), slice.table.name);
    const bool create = present.empty();
    std::vector<std::string> names(columns.begin(), columns.end());
    if (names.empty()) names = create ? names_of(result) : written_names(present, slice.partition);
    if (names.size() != result.size()) {
      throw Error(ErrorCode::schema,
                  fmt::format("the select gives {} columns, but {} takes {}: {}", result.size(), slice.text(),
                              names.size(), quoted_list(dialect, names)));
    }
    for (std::size_t i = 0; i < names.size(); ++i) result[i].name = names[i];
    // Also finds a column that is listed twice, or is the partition's, which SQLite would let pass.
    std::vector<Column> created = new_table_columns(result, slice.partition);
    if (!create) created.clear();

    // The select may read the slice, so its rows are put aside first, under no affinity.
    for (Column& column : result) column.type = warehouse_type("");
    const Slice staged = create_staging_table(session_, "selected", result);
    with_join_indexes(session_, select, [&](const std::string& served) {
      return insert_into_slice(session_, staged, names, served);
    });
    prepare_table(session_, slice, {.create = create, .added = std::move(created)});
    delete_slice(session_, slice);
    const std::int64_t rows = insert_into_slice(session_, slice, names, select_slice(dialect, staged, names));
    drop_staging_table(session_, staged);
    return {.rows = rows, .created = create};
  }

  void commit(std::span<const Receipt> receipts) override { publication_.commit(receipts); }

 private:
  Session& session_;
  Publication publication_;
};

}  // namespace

std::unique_ptr<Script> open_script(Session& session) {
  return std::make_unique<SqliteScript>(session);
}

}  // namespace daysync::sqlite
