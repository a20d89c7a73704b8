#include "tests/warehouse/warehouse_test.hpp"

namespace daysync::testing {
namespace {

class Scripts : public WarehouseTest {
 public:
  std::unique_ptr<Script> script_on(const std::vector<Slice>& slices) const {
    dw->lock(slices);
    return dw->script();
  }
};
INSTANTIATE_TEST_SUITE_P(Warehouses, Scripts, every_warehouse(), ::testing::PrintToStringParamName());

TEST_P(Scripts, CommitAsOneWithTheirReceipts) {
  db.execute("create table t (id integer);");
  const auto script = script_on({});
  EXPECT_EQ(script->execute("insert into t values (1), (2), (3)"), 3);
  EXPECT_EQ(script->execute("create table u (id integer)"), 0);
  EXPECT_EQ(script->execute("delete from t where id = 2"), 1);
  EXPECT_EQ(lines_of(*dw->query("select count(*) from t")), Lines{"2"});
  EXPECT_EQ(db.value("select count(*) from t;"), "0");
  script->commit(std::vector{receipt_for({})});
  EXPECT_EQ(db.lines("select id from t order by id;"), (Lines{"1", "3"}));
  EXPECT_EQ(dw->ledger().with_token("token").size(), 1);
}

TEST_P(Scripts, ChangeNothingWhenAStatementFails) {
  dw.load(dw.slice("t", "1"), id_and_name, {{integer(1), text("a")}});
  {
    const auto script = script_on({dw.slice("t", "1")});
    script->overwrite(dw.slice("t", "1"), {}, "select 2, 'b'");
    EXPECT_THAT(failure_of([&] { script->execute(R"(update t set name = "missing")"); }),
                ::testing::HasSubstr("missing"));
  }
  EXPECT_EQ(db.lines("select * from t;"), Lines{"1|a|1"});
}

TEST_P(Scripts, OverwriteWhatTheyRead) {
  for (const Slice& slice : {dw.slice("whole"), dw.slice("parted", "1")}) {
    dw.load(slice, id_and_name, {{integer(1), text("a")}, {integer(2), text("b")}});
    const auto script = script_on({slice});
    for (int pass = 0; pass < 2; ++pass) {
      const auto result = script->overwrite(slice, {}, "select id + 10, name from " + slice.table.name);
      EXPECT_EQ(result.rows, 2);
      EXPECT_FALSE(result.created);
    }
    script->commit(std::vector{receipt_for(slice)});
    EXPECT_EQ(db.lines("select id, name from " + slice.table.name + " order by id;"),
              (Lines{"21|a", "22|b"}));
  }
}

TEST_P(Scripts, CreateAMissingTableAndKeepOtherPartitions) {
  dw.load(dw.slice("users"), id_and_name, {{integer(1), text("a")}, {integer(2), text("a")}});
  const auto script = script_on({dw.slice("report", "1"), dw.slice("report", "2")});
  EXPECT_TRUE(
      script
          ->overwrite(dw.slice("report", "1"), {}, "select name, count(*) as people from users group by name")
          .created);
  script->overwrite(dw.slice("report", "2"), Lines{"people"},
                    "with one as (select 1 as n) select n from one");
  script->commit(std::vector{receipt_for(dw.slice("report", "1")), receipt_for(dw.slice("report", "2"))});
  EXPECT_EQ(db.lines("select name, people, ds from report order by ds;"), (Lines{"a|2|1", "NULL|1|2"}));
  EXPECT_EQ(dw->ledger().of_table(dw.slice("report").table).size(), 2);
}

TEST_P(Scripts, RefuseASelectOfAnotherWidth) {
  dw.load(dw.slice("t"), id_and_name, {{integer(1), text("a")}});
  for (const char* select : {"select 1", "select 1, 'a', 2"}) {
    EXPECT_NE(failure_of([&] { script_on({dw.slice("t")})->overwrite(dw.slice("t"), {}, select); }), "")
        << select;
  }
  EXPECT_EQ(db.lines("select * from t;"), Lines{"1|a"});
}

TEST_P(Scripts, AreTheOnlyWayToWrite) {
  db.execute("create table t (id integer); insert into t values (1);");
  for (const char* statement : {"delete from t returning id", "select 1; delete from t"}) {
    EXPECT_NE(failure_of([&] { lines_of(*another_session()->query(statement)); }), "") << statement;
  }
  EXPECT_EQ(db.lines("select * from t;"), Lines{"1"});
}

class Ledgers : public WarehouseTest {};
INSTANTIATE_TEST_SUITE_P(Warehouses, Ledgers, every_warehouse(), ::testing::PrintToStringParamName());

TEST_P(Ledgers, AreNotCreatedByReading) {
  EXPECT_TRUE(dw->ledger().of_table(dw.slice("t").table).empty());
  EXPECT_TRUE(dw->ledger().with_token("token").empty());
  EXPECT_TRUE(dw->ledger().after(0, 10).empty());
  EXPECT_THAT(failure_of([&] { db.execute("select * from _daysync_receipts;"); }),
              ::testing::HasSubstr("_daysync_receipts"));
}

TEST_P(Ledgers, GiveBackEachReceiptInOrder) {
  const BizDate date(std::chrono::sys_days(std::chrono::year(2016) / 11 / 14));
  std::vector<Receipt> receipts;
  for (const auto& [table, token] : {std::pair("t", "one"), {"u", "it's"}, {"t", "it's"}}) {
    const Receipt& receipt =
        receipts.emplace_back(Receipt{.node = "用户's",
                                      .date = date,
                                      .slice = dw.slice(table, "20161114"),
                                      .token = token,
                                      .published_at = Instant(date.day()) + std::chrono::microseconds(1),
                                      .sql = "select '\\'\nfrom t",
                                      .rows = 5'000'000'000,
                                      .counts = {{"inserted", 1}},
                                      .history = true});
    dw->draft(dw.plan(receipt.slice, id_and_name))->publish(receipt);
  }
  const Loader reader = another_session();
  const std::vector<Receipt> all = reader->ledger().after(0, 10);
  ASSERT_EQ(all.size(), 3);
  EXPECT_TRUE(0 < all[0].id && all[0].id < all[1].id && all[1].id < all[2].id);
  for (std::size_t i = 0; i < all.size(); ++i) receipts[i].id = all[i].id;
  EXPECT_EQ(all, receipts);
  EXPECT_EQ(reader->ledger().after(all[0].id, 1), std::vector{receipts[1]});
  EXPECT_EQ(reader->ledger().with_token("it's"), (std::vector{receipts[1], receipts[2]}));
  for (Receipt& receipt : receipts) receipt.sql.clear();
  EXPECT_EQ(reader->ledger().of_table(dw.slice("t").table), (std::vector{receipts[0], receipts[2]}));
  EXPECT_EQ(db.lines("select node, bizdate, target_table, target_partition, row_count from _daysync_receipts "
                     "where token = 'one';"),
            Lines{"用户's|20161114|t|ds=20161114|5000000000"});
}

}  // namespace
}  // namespace daysync::testing
