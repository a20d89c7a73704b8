// Guarantee 6, in a table that the user made.

#include "shop.hpp"

namespace daysync::testing {
namespace {

class UsersTable : public Shop {
 protected:
  // Only the warehouse can tell that row 2 would not stay as it is.
  UsersTable() {
    const bool sqlite = GetParam() == Engine::sqlite;
    warehouse_.execute(std::string("create table t (id bigint, v ") + (sqlite ? "json" : "jsonb") +
                       ", optime timestamp);");
    put(1, "[1,2]", 1);
    put(2, sqlite ? "1.50" : R"({"a":1,"a":2})", 1);
  }
};
ON_BOTH_WAREHOUSES(UsersTable);

TEST_P(UsersTable, RefusesAValueByItsKey) {
  configure("  copy: {kind: full, from: rds.item, to: dw.t}");
  EXPECT_THAT(daysync("run --date 20240301", 1), HasSubstr("rds.item, column \"v\", id=2: "));
  EXPECT_EQ(rows("t"), Lines());
}

TEST_P(UsersTable, StoresNullForItIfAskedAndCountsIt) {
  configure("  copy: {kind: full, from: rds.item, to: dw.t, on_bad_value: set-null}");
  EXPECT_THAT(daysync("run --date 20240301"), HasSubstr("bad_values: 1"));
  EXPECT_EQ(rows("t"), (Lines{GetParam() == Engine::sqlite ? "1|[1,2]" : "1|[1, 2]", "2|NULL"}));
}

TEST_P(UsersTable, WhoseTriggerIgnoresRowsIsLeftAsItWas) {
  warehouse_.execute("create table u (id bigint); insert into u values (9)");
  configure("  copy: {kind: full, from: rds.item, columns: id, to: dw.u}");
  const bool sqlite = GetParam() == Engine::sqlite;
  if (!sqlite)
    warehouse_.execute(
        "create function ignore() returns trigger language plpgsql as 'begin return null; end'");
  for (const std::string event : {"insert", "delete"}) {
    warehouse_.execute("create trigger deaf before " + event + " on u for each row " +
                       (sqlite ? "begin select raise(ignore); end" : "execute function ignore()"));
    EXPECT_THAT(daysync("run --date 20240301", 1), HasSubstr("look for a trigger"));
    EXPECT_EQ(warehouse_.lines("select id from u"), Lines{"9"});
    warehouse_.execute(sqlite ? "drop trigger deaf" : "drop trigger deaf on u");
  }
}

TEST_P(UsersTable, IsComparedInTheFormThatItStores) {
  const bool postgres = GetParam() == Engine::postgresql;
  const std::string columns =
      postgres ? "(k uuid, c char(3), j jsonb, at timestamp);" : "(k text, c char(3), j json, at timestamp);";
  warehouse_.execute("create table mirrored " + columns + "create table merged " + columns);
  source_.execute(R"(create table doc (k text primary key, c text, j json, at datetime);
      insert into doc values ('AAAAAAAA-0000-0000-0000-000000000000', 'a', '{"b":1,"a":2}', '2024-03-01 10:00:00'),
                             ('BBBBBBBB-0000-0000-0000-000000000000', 'b', '[1,2]', '2024-03-01 11:00:00');)");
  configure(R"(
  mirror: {kind: mirror, from: rds.doc, cursor: at, to: dw.mirrored}
  inc: {kind: incremental, from: rds.doc, cursor: at, to: dw.inc, partition: "ds=${bizdate}"}
  merge: {kind: merge, from: dw.inc, key: k, to: dw.merged})");
  daysync("run --date 20240301");
  daysync("verify --date 20240301");
  source_.execute("update doc set j = '[3,4]', at = '2024-03-02 10:00:00' where c = 'b';");
  EXPECT_THAT(daysync("run --date 20240302 mirror"),
              HasSubstr("2 rows into " + std::string(postgres ? "public." : "") + "mirrored, updated: 1"));
  daysync("verify --date 20240302 mirror");
  warehouse_.execute("update mirrored set c = 'z';");
  daysync("verify --date 20240302 mirror", 1);
}

}  // namespace
}  // namespace daysync::testing
