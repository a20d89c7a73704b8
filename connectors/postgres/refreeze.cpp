#include "connectors/postgres/refreeze.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "connectors/postgres/set_aside.hpp"
#include "core/data/row_batch.hpp"
#include "core/data/scratch_file.hpp"

namespace daysync::postgres {
namespace {

constexpr std::string_view select_files = R"(
SELECT c.oid::regclass, c.relfilenode FROM family JOIN pg_class AS c ON c.oid = id WHERE c.relkind = 'r')";

// `keys` are the foreign keys that a reload of the family would set off, as their users declared them.
constexpr std::string_view with_keys = R"(,
keys AS (
  SELECT oid, conname, conrelid::regclass AS holder FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
    AND (conrelid IN (TABLE family) OR confrelid IN (TABLE family))))";

// A subscriber would take the reload for a change of every row.
constexpr std::string_view select_reload_obstacles = R"(
SELECT format('it is in the publication %I', pubname) FROM pg_publication_tables AS p
JOIN pg_namespace AS n ON n.nspname = p.schemaname JOIN pg_class AS c ON (c.relnamespace, c.relname) = (n.oid, p.tablename)
WHERE c.oid IN (TABLE family UNION SELECT relid FROM pg_partition_ancestors($1::oid))
UNION SELECT format('the foreign key %I of %s belongs to %s', conname, holder, relowner::regrole)
FROM keys JOIN pg_class AS c ON c.oid = holder WHERE NOT pg_has_role(relowner, 'USAGE')
ORDER BY 1)";

// For take_away() and put_back(): foreign keys, triggers, and row security that binds the owner.
constexpr std::string_view select_reload_steps = R"(
SELECT away, back FROM (
  SELECT 1, format('ALTER TABLE %s DROP CONSTRAINT %I', holder, conname),
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', holder, conname, pg_get_constraintdef(oid)) FROM keys
  UNION ALL SELECT 2, NULL, format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, holder, note)
  FROM keys, obj_description(oid, 'pg_constraint') AS note WHERE note IS NOT NULL
  UNION ALL SELECT 3, format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', id::regclass, tgname),
    format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', id::regclass,
           CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname)
  FROM family JOIN pg_class AS c ON c.oid = id AND c.relkind = 'r' JOIN pg_trigger ON tgrelid = id
  WHERE tgenabled <> 'D' AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = tgconstraint AND contype <> 't')
  UNION ALL SELECT 4, format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY', id::regclass),
    format('ALTER TABLE ONLY %s FORCE ROW LEVEL SECURITY', id::regclass)
  FROM family JOIN pg_class AS c ON c.oid = id WHERE c.relforcerowsecurity
  ) AS steps (place, away, back) ORDER BY place, back)";

Result ask_of_family(Session& session, const Table& table, std::string_view select) {
  return session.run(fmt::format("{}{}{}", with_family, with_keys, select), {table.oid});
}

void require_reloadable(Session& session, const Table& table) {
  const auto obstacles = ask_of_family(session, table, select_reload_obstacles).first_column();
  if (obstacles.empty()) return;
  throw session.error(
      ErrorCode::schema,
      fmt::format("widening a column of {} would show it empty to transactions that are under way, since {}",
                  table.name.text(), fmt::join(obstacles, ", and ")),
      "run the ALTER TABLE in this run's log yourself, at a time when nobody reads the table, and run again");
}

// By each table's name in SQL.
std::map<std::string, std::string> files_of(Session& session, const Table& table) {
  const Result found = ask_of_family(session, table, select_files);
  std::map<std::string, std::string> files;
  for (int row = 0; row < found.size(); ++row) files[found.text(row, 0)] = found.text(row, 1);
  return files;
}

void reload_frozen(Session& session, const std::string& table) {
  session.log(fmt::format("-- loading the rewritten rows of {} again, frozen", table));
  std::error_code no_directory;
  ScratchFile rows(std::filesystem::temp_directory_path(no_directory));
  if (no_directory)
    throw session.error(ErrorCode::config, "there is no folder for temporary files", "check TMPDIR");
  session.begin_copy_out(fmt::format("COPY {} TO STDOUT", table));
  std::string piece;
  while (const std::optional<std::string_view> row = session.get()) {
    piece += *row;
    if (piece.size() < RowBatch::capacity) continue;
    rows.append(piece);
    piece.clear();
  }
  if (!piece.empty()) rows.append(piece);
  session.run("TRUNCATE ONLY " + table);
  session.begin_copy_in(fmt::format("COPY {} FROM STDIN (FREEZE)", table));
  for (std::uint64_t offset = 0; offset < rows.size(); offset += piece.size()) {
    piece.resize(std::min<std::uint64_t>(RowBatch::capacity, rows.size() - offset));
    rows.read(offset, piece);
    session.put(piece);
  }
  session.end_copy_in();
}

}  // namespace

void keep_rows_visible(Session& session, const Table& table, const std::function<void()>& alter) {
  std::map<std::string, std::string> before = files_of(session, table);
  alter();
  std::map<std::string, std::string> rewritten = files_of(session, table);
  std::erase_if(rewritten, [&](const auto& now) { return before[now.first] == now.second; });
  if (rewritten.empty()) return;
  require_reloadable(session, table);
  const Result steps = ask_of_family(session, table, select_reload_steps);
  take_away(session, steps);
  for (const auto& [name, file] : rewritten) reload_frozen(session, name);
  put_back(session, steps);
}

}  // namespace daysync::postgres
