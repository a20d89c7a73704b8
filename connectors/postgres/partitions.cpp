#include "connectors/postgres/partitions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/postgres/names.hpp"
#include "connectors/postgres/types.hpp"

namespace daysync::postgres {
namespace {

// It names no column, so any can be widened. The server refuses a constant, but does not fold this one.
constexpr std::string_view keyless_clause = "PARTITION BY LIST ((ROW(0, 0) < ROW(0, 1)))";
constexpr std::string_view list_bound = "FOR VALUES IN (";

// The column of a LIST key, and whether the key names no column at all.
constexpr const char* select_list_key = R"(
SELECT a.attname, p.partattrs[0] = 0 AND p.partexprs::text NOT LIKE '%{VAR %'
FROM pg_partitioned_table AS p LEFT JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
WHERE p.partrelid = $1 AND p.partstrat = 'l')";

// With no table named, pg_get_expr locks none.
constexpr const char* select_children = R"(
SELECT c.oid, n.nspname, c.relname, c.relkind, pg_get_expr(c.relpartbound, 0)
FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE inhparent = $1)";

constexpr const char* select_takes_attached_rows = R"(
WITH line AS (SELECT relid::oid FROM pg_partition_ancestors($1::oid) UNION SELECT $1::oid)
SELECT bool_and(pg_has_role(c.relowner, 'USAGE') AND has_schema_privilege(c.relnamespace, 'CREATE')
  AND c.relpersistence = 'p' AND NOT c.relforcerowsecurity
  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid)
  AND NOT EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid)
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND c.oid IN (conrelid, confrelid))
  AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attidentity <> '' AND NOT attisdropped)
  AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = c.oid)
  AND NOT EXISTS (SELECT FROM pg_publication WHERE puballtables)
  AND NOT EXISTS (SELECT FROM pg_depend AS d JOIN pg_class AS catalogue ON catalogue.oid = d.classid
                  WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = c.relnamespace
                    AND catalogue.relname = 'pg_publication_namespace'))
FROM pg_class AS c JOIN line ON c.oid = relid)";

constexpr const char* select_disposable = R"(
SELECT pg_has_role(c.relowner, 'USAGE') AND c.relnamespace = p.relnamespace AND c.reltablespace = p.reltablespace
  AND c.reloptions IS NULL AND NOT c.relrowsecurity
  AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid
    AND classid NOT IN ('pg_type'::regclass, 'pg_attrdef'::regclass, 'pg_constraint'::regclass, 'pg_class'::regclass))
  AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = c.reltype AND deptype = 'n')
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype <> 'n'
                  AND coninhcount = 0 AND conparentid = 0 AND conname <> $3)
  AND NOT EXISTS (SELECT FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid
                  WHERE indrelid = c.oid AND NOT i.relispartition AND NOT starts_with(i.relname, $4))
  AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL)
FROM pg_class AS c, pg_class AS p WHERE c.oid = $1 AND p.oid = $2)";

constexpr const char* select_has_grants = R"(
SELECT NOT EXISTS (
  SELECT grantee, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE oid = $1 AND grantee <> relowner
  EXCEPT
  SELECT grantee, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE oid = $2::text::regclass))";

constexpr const char* select_left_empty = R"(
SELECT relispartition AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = $1)
  AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = $1 AND classid = 'pg_rewrite'::regclass)
FROM pg_class WHERE oid = $1)";

struct Child {
  std::string oid;
  TableName name;
  std::string kind;
  std::string bound;

  bool is_default() const { return bound == "DEFAULT"; }
};

struct ListMatch {
  const Child* child = nullptr;
  bool alone = false;  // it takes no other value
};

std::vector<Child> children_of(Session& session, const Table& table) {
  const Result found = session.run(select_children, {table.oid});
  std::vector<Child> children;
  children.reserve(found.size());
  for (int row = 0; row < found.size(); ++row) {
    children.push_back({.oid = found.text(row, 0),
                        .name = {found.text(row, 1), found.text(row, 2)},
                        .kind = found.text(row, 3),
                        .bound = found.text(row, 4)});
  }
  return children;
}

// Whether each bound that is equal to the value holds it letter for letter.
bool shows_in_bounds(const TableColumn& column, std::string_view value) {
  return column.type_sql == "text" && column.collation_sql.empty() &&
         value.find_first_of("'\\") == std::string_view::npos;
}

// The server compares them, since 20161114 and 2016-11-14 may be one value.
ListMatch match_list(Session& session, const std::vector<Child>& children, const TableColumn& column,
                     const std::string& value) {
  const std::string quoted = shows_in_bounds(column, value) ? fmt::format("'{}'", value) : "";
  std::vector<std::string> lists;
  for (std::size_t i = 0; i < children.size(); ++i) {
    const std::string_view bound = children[i].bound;
    if (!bound.starts_with(list_bound) || !bound.contains(quoted)) continue;
    lists.push_back(fmt::format("({}, ARRAY[{}]::{}[])", i,
                                bound.substr(list_bound.size(), bound.size() - list_bound.size() - 1),
                                spelling(column.column.type)));
  }
  if (lists.empty()) return {};
  const Result found = session.run(fmt::format(
      "SELECT n, cardinality(list) = 1 FROM (VALUES {}) AS bounds (n, list) WHERE {} = ANY (list)",
      fmt::join(lists, ", "), literal(value)));
  if (found.empty()) return {};
  return {.child = &children.at(std::stoul(found.text())), .alone = found.flag(0, 1)};
}

Placement place_whole(Session& session, const Table& table) {
  const std::vector<Child> children = children_of(session, table);
  if (children.size() == 1 && children[0].is_default() && children[0].kind == "r") {
    return {.kind = Placement::Kind::leaf,
            .parent = table,
            .leaf = children[0].name,
            .leaf_oid = children[0].oid};
  }
  const Result key = session.run(select_list_key, {table.oid});
  const bool ours = children.empty() && !key.empty() && key.flag(0, 1);
  return {.kind = ours ? Placement::Kind::missing : Placement::Kind::rows, .parent = table};
}

// Goes down from `table` by the values that are left. `alone`: no level above takes another value as well.
Placement place_below(Session& session, const Table& table, Partition left, bool alone) {
  const Result key = session.run(select_list_key, {table.oid});
  const auto level = std::ranges::find(left, key.empty() ? "" : key.text(), &PartitionValue::column);
  if (level == left.end()) return {};
  std::rotate(left.begin(), level, level + 1);
  const std::vector<Child> children = children_of(session, table);
  const ListMatch match = match_list(session, children, *table.find(left[0].column), left[0].value);
  if (match.child == nullptr) {
    if (std::ranges::any_of(children, &Child::is_default)) return {};
    return {.kind = Placement::Kind::missing, .parent = table, .levels = std::move(left)};
  }
  alone = alone && match.alone;
  if (left.size() == 1) {
    if (!alone || match.child->kind != "r") return {};
    return {.kind = Placement::Kind::leaf,
            .parent = table,
            .levels = std::move(left),
            .leaf = match.child->name,
            .leaf_oid = match.child->oid};
  }
  const std::optional<Table> below = find_table(session, match.child->name);
  if (!below)
    throw session.error(ErrorCode::unavailable, match.child->name.text() + " was dropped by another session");
  left.erase(left.begin());
  return place_below(session, *below, std::move(left), alone);
}

std::string bound_clause(const Partition& levels) {
  return levels.empty() ? "DEFAULT" : fmt::format("{}{})", list_bound, literal(levels.front().value));
}

void create_like(Session& session, const TableName& table, const TableName& model, std::string_view clause) {
  session.execute(
      fmt::format("CREATE TABLE {} (LIKE {} INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED) {}",
                  quote(table), quote(model), clause));
}

void attach_to(Session& session, const TableName& parent, const TableName& table, const Partition& levels) {
  session.execute(fmt::format("ALTER TABLE {} ATTACH PARTITION {} {}", quote(parent), quote(table),
                              bound_clause(levels)));
}

}  // namespace

Placement place(Session& session, const Table& table, const Partition& partition) {
  for (const PartitionValue& part : partition) {
    if (table.find(part.column) != nullptr) continue;
    throw session.error(
        ErrorCode::schema,
        fmt::format("{} has no column \"{}\" for the partition", table.name.text(), part.column),
        "add the column, or change `partition`");
  }
  Placement placement;
  if (table.partitioned)
    placement =
        partition.empty() ? place_whole(session, table) : place_below(session, table, partition, true);
  if (placement.kind == Placement::Kind::rows) placement.parent = table;
  return placement;
}

std::string partition_clause(const Partition& partition) {
  return partition.empty() ? std::string(keyless_clause)
                           : fmt::format("PARTITION BY LIST ({})", quote(partition.front().column));
}

void attach_partition(Session& session, const Placement& placement, const Slice& slice,
                      const TableName& table) {
  TableName parent = placement.parent.name;
  Partition levels = placement.levels;
  while (levels.size() > 1) {
    const TableName between = unique_partition_name({slice.table, {levels.front()}});
    Partition below(levels.begin() + 1, levels.end());
    create_like(session, between, parent, partition_clause(below));
    attach_to(session, parent, between, levels);
    parent = between;
    levels = std::move(below);
  }
  attach_to(session, parent, table, levels);
}

void create_partition(Session& session, const Placement& placement, const Slice& slice) {
  const TableName leaf = unique_partition_name(slice);
  create_like(session, leaf, placement.parent.name, "");
  attach_partition(session, placement, slice, leaf);
}

void drop_partition(Session& session, const Placement& placement) {
  session.execute("DROP TABLE " + quote(placement.leaf));
  if (placement.parent.name.name.starts_with(partition_prefix) &&
      session.run(select_left_empty, {placement.parent.oid}).flag()) {
    session.execute("DROP TABLE " + quote(placement.parent.name));
  }
}

bool takes_attached_rows(Session& session, const Table& parent) {
  return session.run(select_takes_attached_rows, {parent.oid}).flag();
}

bool is_disposable(Session& session, const Placement& placement) {
  const Result found =
      session.run(select_disposable, {placement.leaf_oid, placement.parent.oid,
                                      std::string(bounds_constraint), std::string(key_index_prefix)});
  return !found.empty() && found.flag();
}

bool has_grants_of_leaf(Session& session, const Placement& placement, const TableName& table) {
  return session.run(select_has_grants, {placement.leaf_oid, quote(table)}).flag();
}

}  // namespace daysync::postgres
