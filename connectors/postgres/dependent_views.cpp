#include "connectors/postgres/dependent_views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/postgres/set_aside.hpp"
#include "connectors/postgres/types.hpp"

namespace daysync::postgres {
namespace {

// `views` has each relation with a rule that uses one of the columns $2, or uses such a view. Each is deeper
// than all that it uses. The limit ends a cycle, which DROP then refuses.
constexpr std::string_view with_views = R"(,
users (id, depth) AS (
  SELECT r.ev_class, 1 FROM family JOIN pg_attribute AS a ON a.attrelid = id AND a.attname = ANY ($2::text[])
  JOIN pg_depend AS d ON d.refclassid = 'pg_class'::regclass AND (d.refobjid, d.refobjsubid) = (a.attrelid, a.attnum)
  JOIN pg_rewrite AS r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
  UNION
  SELECT r.ev_class, depth + 1 FROM users JOIN pg_class AS c ON c.oid = id AND c.relkind = 'v'
  JOIN pg_depend AS d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = id
  JOIN pg_rewrite AS r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.ev_class <> id
  WHERE depth < 100),
views AS (
  SELECT c.*, c.oid::regclass AS name, depth
  FROM (SELECT id, max(depth) AS depth FROM users GROUP BY id) AS deepest JOIN pg_class AS c ON c.oid = id))";

// What dropping a view would lose or be refused for.
constexpr std::string_view select_obstacles = R"(
SELECT obstacle FROM views AS v, LATERAL (
  SELECT format('the materialized view %s', name) WHERE relkind = 'm'
  UNION SELECT format('the rule %I on %s', rulename, name) FROM pg_rewrite WHERE ev_class = v.oid AND rulename <> '_RETURN'
  UNION SELECT format('the view %s, which %s', name, fault) FROM (
    SELECT format('belongs to %s', relowner::regrole) WHERE NOT pg_has_role(relowner, 'USAGE')
    UNION SELECT 'is in a schema closed to its owner or to this user'
      WHERE NOT (has_schema_privilege(relnamespace, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE')
        AND (has_schema_privilege(relowner, relnamespace, 'CREATE') OR current_setting('is_superuser')::bool))
    UNION SELECT 'is temporary' WHERE relpersistence = 't'
    UNION SELECT 'has a security label' FROM pg_seclabel WHERE (classoid, objoid) = ('pg_class'::regclass, v.oid)
    UNION SELECT 'is part of an extension' FROM pg_depend
      WHERE (classid, objid) = ('pg_class'::regclass, v.oid) AND deptype = 'e'
    UNION SELECT format('has grants made by %s', grantor::regrole)
      FROM (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = v.oid) AS lists (acl), aclexplode(acl)
      WHERE grantor <> relowner
    UNION SELECT format('is needed by %s', pg_describe_object(classid, objid, objsubid)) FROM pg_depend
      WHERE (refclassid, refobjid) IN (('pg_class'::regclass, v.oid), ('pg_type'::regclass, reltype))
        AND deptype IN ('n', 'a') AND classid NOT IN ('pg_rewrite'::regclass, 'pg_attrdef'::regclass)
    ) AS faults (fault) WHERE relkind = 'v') AS found (obstacle)
ORDER BY 1)";

// LOCK TABLE would also lock every table that the view reads. Readers lock from the outside in, too.
constexpr std::string_view select_view_locks = R"(
SELECT format('ALTER VIEW %s OWNER TO %s', name, relowner::regrole) FROM views ORDER BY depth DESC, oid)";

// For take_away() and put_back(). The REVOKE takes off what default privileges give to a new view.
constexpr std::string_view select_view_steps = R"(
SELECT CASE place WHEN 1 THEN format('DROP VIEW %s', name) END, statement
FROM views AS v, format('%s.%I', relnamespace::regnamespace, relname) AS whole_name, LATERAL (
  SELECT 1, format('CREATE VIEW %s%s AS %s', whole_name,
    (SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
     FROM pg_options_to_table(reloptions)), rtrim(pg_get_viewdef(v.oid), ';'))
  UNION ALL SELECT 2, format('ALTER VIEW %s OWNER TO %s', whole_name, relowner::regrole)
  UNION ALL SELECT 3, format('REVOKE ALL ON %s FROM PUBLIC, %s', whole_name, string_agg(role::regrole::text, ', '))
    FROM (SELECT relowner UNION SELECT grantee FROM pg_default_acl, aclexplode(defaclacl)
          WHERE defaclobjtype = 'r' AND grantee <> 0) AS roles (role)
    HAVING relacl IS NOT NULL OR EXISTS (SELECT FROM pg_default_acl WHERE defaclobjtype = 'r')
  UNION ALL SELECT 4, format('GRANT %s%s ON %s TO %s%s', privilege_type, columns, whole_name,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM (SELECT '', coalesce(relacl, acldefault('r', relowner))
          UNION ALL SELECT format(' (%I)', attname), attacl FROM pg_attribute WHERE attrelid = v.oid) AS lists (columns, acl),
      aclexplode(acl)
  UNION ALL SELECT 5, format('COMMENT ON %s IS %L', CASE objsubid WHEN 0 THEN 'VIEW ' || whole_name
      ELSE format('COLUMN %s.%I', whole_name, attname) END, description)
    FROM pg_description LEFT JOIN pg_attribute ON (attrelid, attnum) = (objoid, objsubid)
    WHERE (classoid, objoid) = ('pg_class'::regclass, v.oid)
  UNION ALL SELECT 6, format('ALTER VIEW %s ALTER %I SET DEFAULT %s', whole_name, attname, pg_get_expr(adbin, adrelid))
    FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid = v.oid
  ) AS steps (place, statement)
ORDER BY depth, v.oid, place)";

Result ask_of_views(Session& session, const Table& table, std::span<const Column> widened,
                    std::string_view select) {
  return session.run(fmt::format("{}{}{}", with_family, with_views, select),
                     {table.oid, array_text(names_of(widened))});
}

Error widening_blocked(const Session& session, const Table& table, const Column& wider,
                       std::string_view cause) {
  return session.error(ErrorCode::schema,
                       fmt::format("column \"{}\" of {} must become {}, but {}", wider.name,
                                   table.name.text(), spelling(wider.type), cause),
                       "drop what is in the way, run again, and create it anew");
}

}  // namespace

void require_movable_views(Session& session, const Table& table, std::span<const Column> widened) {
  for (const Column& wider : widened) {
    const auto obstacles = ask_of_views(session, table, {&wider, 1}, select_obstacles).first_column();
    if (obstacles.empty()) continue;
    throw widening_blocked(session, table, wider,
                           fmt::format("it is used by {}", fmt::join(obstacles, "; ")));
  }
}

void carry_views_over(Session& session, const Table& table, std::span<const Column> widened,
                      const std::function<void()>& alter) {
  for (const std::string& lock : ask_of_views(session, table, widened, select_view_locks).first_column())
    session.run(lock);
  require_movable_views(session, table, widened);
  const Result steps = ask_of_views(session, table, widened, select_view_steps);
  take_away(session, steps);
  alter();
  try {
    put_back(session, steps);
  } catch (const Error& error) {
    if (error.retryable()) throw;
    throw Error(ErrorCode::schema,
                fmt::format("{}, so a view on {} cannot be made again with {} widened", error.what(),
                            table.name.text(), fmt::join(names_of(widened), ", ")),
                "the run's log ends with the view: drop it, run again, and create it for the new type");
  }
}

}  // namespace daysync::postgres
