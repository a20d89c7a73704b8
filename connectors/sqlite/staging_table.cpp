#include "connectors/sqlite/staging_table.hpp"

#include <fmt/format.h>

#include "connectors/sqlite/row_inserter.hpp"
#include "connectors/sqlite/statement_reader.hpp"
#include "core/data/conformer.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::sqlite {

Slice create_staging_table(Session& session, const std::string& name, std::span<const Column> columns) {
  Slice staged{.table = {.schema = "temp", .name = "_daysync_" + name}};
  session.execute(
      fmt::format("CREATE TABLE {} ({})", dialect.quote(staged.table), column_definitions(columns)));
  return staged;
}

void drop_staging_table(Session& session, const Slice& staged) {
  session.execute("DROP TABLE " + dialect.quote(staged.table));
}

void copy_converting(Session& session, const std::string& select, std::vector<Column> from,
                     const Slice& target, std::vector<Column> to, const std::string& origin,
                     const std::vector<std::string>& key) {
  // A column that keeps its type keeps its values, even those that somebody stored against that type.
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (from[i].type == to[i].type) from[i].type.kind = to[i].type.kind = TypeKind::any;
  }
  Conformer::Options options{.table = origin, .source_zone = session.zone(), .target_zone = session.zone()};
  for (const std::string& name : key)
    options.key.push_back(require_column(to, name, "column", target.table.text()));
  Conformer conformer(from, to, std::move(options));
  RowInserter inserter(session, target, std::move(to), {.table = origin, .key = key});
  StatementReader reader(session.database().prepare(select), std::move(from));
  reader.restore_types(session.zone());
  for (RowBatch rows; reader.next(rows);) {
    conformer.apply(rows);
    inserter.insert(rows);
  }
}

}  // namespace daysync::sqlite
