#include "connectors/postgres/refreeze.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/data/row_batch.hpp"
#include "core/data/scratch_file.hpp"

namespace daysync::postgres {
namespace {

constexpr const char* select_reloadable = R"(
SELECT c.oid::regclass, c.relfilenode
FROM (SELECT relid::oid FROM pg_partition_tree($1::oid) UNION SELECT $1::oid) AS family
JOIN pg_class AS c ON c.oid = relid JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.relkind = 'r' AND NOT c.relrowsecurity AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid)
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE contype = 'f'
                  AND confrelid IN (SELECT ancestor.relid FROM pg_partition_ancestors(c.oid) AS ancestor))
  AND NOT EXISTS (SELECT FROM pg_publication_tables
                  WHERE (schemaname, tablename) = (n.nspname, c.relname) OR format('%I.%I', schemaname, tablename)::regclass
                    IN (SELECT ancestor.relid FROM pg_partition_ancestors(c.oid) AS ancestor)))";

// By each table's name in SQL.
std::map<std::string, std::string> files_of(Session& session, const Table& table) {
  const Result found = session.run(select_reloadable, {table.oid});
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
  for (const auto& [name, file] : files_of(session, table)) {
    if (before[name] != file) reload_frozen(session, name);
  }
}

}  // namespace daysync::postgres
