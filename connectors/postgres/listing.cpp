#include "connectors/postgres/listing.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "connectors/postgres/names.hpp"
#include "core/sql/stamping.hpp"

namespace daysync::postgres {
namespace {

// A child's rows come with its parent's, so it is left out unless it has columns of its own.
constexpr const char* tables_in_scope = R"(
WITH listed AS (
  SELECT c.oid, n.nspname, c.relname, c.relkind, c.relhassubclass
  FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND ($1::boolean OR CASE $2::text WHEN '' THEN pg_table_is_visible(c.oid) ELSE n.nspname = $2::text END)
    AND ($3::text = '' OR c.relname = $3::text)
    AND (NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
      OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped)))
)";

// A plain parent's key does not reach over its children.
constexpr const char* select_listed_tables = R"(
SELECT oid, nspname, relname, relkind NOT IN ('r', 'p'), (relkind = 'p' OR NOT relhassubclass)
  AND EXISTS (SELECT FROM pg_index WHERE indrelid = listed.oid AND indisprimary)
FROM listed)";

// With a fixed default, a row that is deleted and inserted again has the time that it had.
constexpr const char* select_listed_columns = R"(
SELECT attrelid, attname,
  EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indkey[0] = attnum AND indisvalid),
  atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype) AND NOT EXISTS (
    SELECT FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum AND pg_get_expr(adbin, adrelid) LIKE '''%')
FROM listed JOIN pg_attribute ON attrelid = listed.oid WHERE attnum > 0 AND NOT attisdropped)";

// The bits of tgtype are FOR EACH ROW, BEFORE and UPDATE. The extension moddatetime is told its column.
constexpr const char* select_update_triggers = R"(
SELECT tgrelid, prosrc, CASE WHEN proname = 'moddatetime' AND tgnargs = 1
  THEN convert_from(substring(tgargs FOR length(tgargs) - 1), getdatabaseencoding()) END
FROM listed JOIN pg_trigger ON tgrelid = listed.oid JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgtype & 19 = 19 AND tgenabled IN ('O', 'A') AND tgqual IS NULL AND tgattr = ''::int2vector ORDER BY tgname)";

}  // namespace

std::vector<ListedTable> list_tables(Session& session, const TableScope& scope) {
  const auto select = [&](const char* query) {
    return session.run(fmt::format("{}{}", tables_in_scope, query),
                       {scope.schema ? "false" : "true", scope.schema.value_or(""), scope.name});
  };
  std::map<std::string, ListedTable> found;  // by oid
  const Result names = select(select_listed_tables);
  for (int row = 0; row < names.size(); ++row) {
    found[names.text(row, 0)] = {.name = {names.text(row, 1), names.text(row, 2)},
                                 .view = names.flag(row, 3),
                                 .has_primary_key = names.flag(row, 4)};
  }
  std::set<std::pair<std::string, std::string>> stamped;  // table and column
  const Result triggers = select(select_update_triggers);
  for (int row = 0; row < triggers.size(); ++row) {
    stamped.emplace(triggers.text(row, 0), triggers.is_null(row, 2)
                                               ? column_stamped_by(triggers.text(row, 1), sql_dialect)
                                               : triggers.text(row, 2));
  }
  const Result columns = select(select_listed_columns);
  for (int row = 0; row < columns.size(); ++row) {
    const auto table = found.find(columns.text(row, 0));
    if (table == found.end()) continue;
    const std::string& name = table->second.columns.emplace_back(columns.text(row, 1));
    if (columns.flag(row, 2)) table->second.indexed.push_back(name);
    if (columns.flag(row, 3) && stamped.contains({table->first, name})) table->second.stamp = name;
  }
  std::vector<ListedTable> tables;
  tables.reserve(found.size());
  for (auto& [oid, table] : found) tables.push_back(std::move(table));
  return tables;
}

}  // namespace daysync::postgres
