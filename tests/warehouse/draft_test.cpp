#include <atomic>
#include <future>
#include <limits>

#include "core/data/conformer.hpp"
#include "core/data/row_matcher.hpp"
#include "core/data/value_text.hpp"
#include "core/relational/slice_queries.hpp"
#include "tests/support/eventually.hpp"
#include "tests/warehouse/warehouse_test.hpp"

namespace daysync::testing {
namespace {

using ::testing::StartsWith;

class Drafts : public WarehouseTest {};
INSTANTIATE_TEST_SUITE_P(Warehouses, Drafts, every_warehouse(), ::testing::PrintToStringParamName());

TEST_P(Drafts, ReplaceOnlyTheirPartition) {
  dw.load(dw.slice("t", "1"), id_and_name, {{integer(1), text("a")}});
  dw.load(dw.slice("t", "2"), id_and_name, {{integer(2), text("b")}, {integer(3), {}}});
  dw.load(dw.slice("t", "1"), id_and_name, {{integer(4), text("d")}});
  EXPECT_EQ(db.lines("select * from t order by id;"), (Lines{"2|b|2", "3|NULL|2", "4|d|1"}));
  EXPECT_EQ(dw->count(dw.slice("t"), {}), 3);
  EXPECT_EQ(dw->count(dw.slice("t", "2"), {}), 2);
  EXPECT_EQ(dw->count(dw.slice("t", "2"), 1), 1);
  EXPECT_EQ(dw->count(dw.slice("t", "9"), {}), 0);

  dw.load(dw.slice("t", "2"), id_and_name, {});
  EXPECT_EQ(db.lines("select * from t;"), Lines{"4|d|1"});
}

TEST_P(Drafts, TakePartitionsOfSeveralColumns) {
  const auto slice = [&](const char* ds, const char* region) {
    return Slice{dw.slice("t").table, {{"ds", ds}, {"region", region}}};
  };
  dw.load(slice("1", "eu"), id_and_name, {{integer(1), text("a")}});
  dw.load(slice("1", "us"), id_and_name, {{integer(2), text("b")}});
  dw.load(slice("1", "eu"), id_and_name, {{integer(3), text("c")}});
  EXPECT_EQ(db.lines("select * from t order by id;"), (Lines{"2|b|1|us", "3|c|1|eu"}));
}

TEST_P(Drafts, AreSeenOnlyByTheirOwnSessionUntilPublished) {
  for (const Slice& slice : {dw.slice("whole"), dw.slice("parted", "1")}) {
    const std::string select = "select id from " + slice.table.name + ";";
    dw.load(slice, id_and_name, {{integer(1), text("old")}});
    const auto draft = dw.draft(dw.plan(slice, id_and_name), id_and_name, {{integer(2), text("new")}});
    EXPECT_EQ(lines_of(*draft->read(Lines{"name", "id"})), Lines{"'new'|2"});
    EXPECT_EQ(lines_of(*dw->query("select id from " + draft->relation() + " where id > 0")), Lines{"2"});
    EXPECT_EQ(db.lines(select), Lines{"1"});
    draft->publish(receipt_for(slice));
    EXPECT_EQ(db.lines(select), Lines{"2"});
  }
}

TEST_P(Drafts, ChangeNothingWhenAbandoned) {
  const Slice slice = dw.slice("t", "1");
  dw.draft(dw.plan(slice, id_and_name), id_and_name, {{integer(1), text("a")}});
  EXPECT_FALSE(dw->describe(slice.table));

  dw.load(slice, id_and_name, {{integer(1), text("a")}});
  const auto before = dw->describe(slice.table);
  const std::vector drifted{column("id", TypeKind::decimal), column("age", TypeKind::int32)};
  dw.draft(dw.plan(slice, drifted), drifted, {{decimal("1.5"), integer(7)}});
  EXPECT_EQ(dw->describe(slice.table), before);
  EXPECT_EQ(db.lines("select * from t;"), Lines{"1|a|1"});
  EXPECT_EQ(dw->ledger().of_table(slice.table).size(), 1);

  // Its lock has gone with it.
  another_session().load(slice, id_and_name, {{integer(2), text("b")}});
  EXPECT_EQ(db.lines("select * from t;"), Lines{"2|b|1"});
}

TEST_P(Drafts, GiveBackEveryValueAsItWasAppended) {
  using Integers = std::numeric_limits<std::int64_t>;
  using Reals = std::numeric_limits<double>;
  const auto of = Value::of_number;
  const std::vector<std::pair<TypeKind, Row>> samples{
      {TypeKind::boolean, {of(ValueKind::boolean, 0), of(ValueKind::boolean, 1)}},
      {TypeKind::int16, {integer(-32768), integer(32767)}},
      {TypeKind::int64, {integer(Integers::min()), integer(Integers::max())}},
      {TypeKind::uint64, {decimal("0"), decimal("18446744073709551615")}},
      {TypeKind::decimal,
       {decimal("-0.10"), decimal("12345678901234567890123456789.000000001"), decimal("NaN")}},
      {TypeKind::float32, {Value::of_real(ValueKind::float32, 0.1F)}},
      {TypeKind::float64,
       {real(5), real(-0.0), real(Reals::denorm_min()), real(Reals::max()), real(-Reals::infinity())}},
      {TypeKind::date, {moment("0044-03-15 BC"), moment("9999-12-31"), moment("infinity")}},
      {TypeKind::timestamp,
       {moment("2016-11-14 00:00:00"), moment("1000-01-01 23:59:59.999999"),
        of(ValueKind::timestamp, time_minus_infinity)}},
      {TypeKind::instant, {moment("2016-11-14 10:00:00.5+08:00"), moment("0044-03-15 00:00:00+00:00 BC")}},
      {TypeKind::duration, {of(ValueKind::duration, -3'020'399'000'001), of(ValueKind::duration, 0)}},
      {TypeKind::text, {text(""), text("007"), text("it's \"李雷\"\t\\N\n😀 ")}},
      {TypeKind::json, {text("1.50"), text(R"({"b": 1,  "a": [null]})")}},
      {TypeKind::binary, {binary(""), binary(std::string_view("\0\xff'", 3))}}};
  std::vector<Column> columns{column("id", TypeKind::int32)};
  for (const auto& sample : samples)
    columns.push_back(column("c" + std::to_string(columns.size()), sample.first));
  std::vector<Row> rows;
  for (std::size_t id = 0; id < 6; ++id) {
    Row& row = rows.emplace_back(1, integer(static_cast<std::int64_t>(id)));
    for (const auto& [kind, values] : samples) row.push_back(id < values.size() ? values[id] : Value());
  }
  const Slice slice = dw.slice("t", "1");
  dw.load(slice, columns, rows);

  const auto reader = dw->read(slice, names_of(columns));
  RowBatch expected;
  fill(expected, columns.size(), rows);
  Conformer(columns, reader->columns(), {}).apply(expected);
  std::size_t count = 0;
  for (RowBatch batch; reader->next(batch); count += batch.size()) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const auto got = batch.row(row);
      const auto wanted = expected.row(got[0].number());
      for (std::size_t i = 0; i < got.size(); ++i) {
        EXPECT_TRUE(same_value(got[i], wanted[i]))
            << columns[i].name << ": " << display(got[i]) << " for " << display(wanted[i]);
      }
    }
  }
  EXPECT_EQ(count, rows.size());
  EXPECT_EQ(
      db.lines("select c3, c4, c5, c8, c9, c12 from t where id = 1;"),
      Lines{"9223372036854775807|18446744073709551615|12345678901234567890123456789.000000001|9999-12-31|"
            "1000-01-01 23:59:59.999999|007"});
}

TEST_P(Drafts, CreateTheColumnsThatWerePromised) {
  std::vector<Column> columns;
  for (int kind = 0; kind <= static_cast<int>(TypeKind::any); ++kind) {
    columns.push_back(column("c" + std::to_string(kind), static_cast<TypeKind>(kind)));
  }
  columns.push_back(
      {.name = "price", .type = {.kind = TypeKind::decimal, .precision = 10, .scale = 2}, .nullable = false});
  const std::vector<Column> promised = dw->columns_for(columns, {});
  dw.load(dw.slice("t"), columns, {});
  EXPECT_EQ(dw->describe(dw.slice("t").table), promised);
  EXPECT_EQ(dw->columns_for(promised, {}), promised);
}

TEST_P(Drafts, TakeManyBatches) {
  const Slice slice = dw.slice("t", "1");
  const auto draft = dw->draft(dw.plan(slice, id_and_name));
  RowBatch batch;
  std::int64_t id = 0;
  for (const int size : {1, 49, 50, 51, 9849}) {
    std::vector<Row> rows;
    rows.reserve(size);
    for (int i = 0; i < size; ++i) rows.push_back({integer(++id), text("some text")});
    fill(batch, 2, rows);
    draft->append(batch);
  }
  draft->publish(receipt_for(slice));
  EXPECT_EQ(db.lines("select count(distinct id), sum(id) from t;"), Lines{"10000|50005000"});
  EXPECT_EQ(dw.read(slice, {"id", "name"}).size(), 10000);
}

TEST_P(Drafts, KeepNamesAndPartitionValuesAsText) {
  const std::vector columns{column("order", TypeKind::int32), column("a\"b; --'{}", TypeKind::text),
                            column("true", TypeKind::int32), column("姓名", TypeKind::text)};
  const Slice slice = dw.slice("my \"table\"", "it's\\");
  dw.load(slice, columns, {{integer(1), text("x"), integer(0), text("李雷")}});
  dw.merge({.increment = slice, .target = dw.slice("select"), .key = {"a\"b; --'{}"}, .version = "order"});
  EXPECT_EQ(db.lines(R"(select * from "my ""table""";)"), Lines{"1|x|0|李雷|it's\\"});
  EXPECT_EQ(db.lines(R"(select "a""b; --'{}", "姓名" from "select";)"), Lines{"x|李雷"});
}

TEST_P(Drafts, RefuseAColumnNamedAsThePartition) {
  EXPECT_THAT(failure_of([&] { dw->columns_for(std::vector{column("ds", TypeKind::text)}, {{"ds", "1"}}); }),
              StartsWith("schema: "));
}

TEST_P(Drafts, FollowDriftAndKeepEarlierPartitionsAndViews) {
  dw.load(dw.slice("t", "1"),
          {column("id", TypeKind::int32), column("day", TypeKind::date), column("gone", TypeKind::text)},
          {{integer(1), moment("2016-11-13"), text("007")}});
  db.execute(
      "create view v as select id, day, gone, ds from t; create view w as select * from v; create index "
      "by_id on t (id);");
  dw.load(
      dw.slice("t", "2"),
      {column("id", TypeKind::decimal), column("day", TypeKind::timestamp), column("age", TypeKind::int32)},
      {{decimal("12345678901234567890.5"), moment("2016-11-14 10:00:00"), integer(7)}});
  EXPECT_EQ(db.lines("select * from w order by ds;"),
            (Lines{"1|2016-11-13 00:00:00|007|1", "12345678901234567890.5|2016-11-14 10:00:00|NULL|2"}));
  EXPECT_EQ(db.lines("select age from t order by ds;"), (Lines{"NULL", "7"}));
  EXPECT_NO_THROW(db.execute("drop index by_id;"));
}

TEST_P(Drafts, LoadAUsersTableByName) {
  db.execute(
      "create table t (ds text, note text default 'mine', at timestamp, price decimal(10,2), id integer);"
      "insert into t values ('0', 'older', null, null, 9);");
  const std::vector<Column> columns{
      column("id", TypeKind::int32),
      {.name = "price", .type = {.kind = TypeKind::decimal, .precision = 10, .scale = 2}},
      column("at", TypeKind::timestamp)};
  for (const int id : {1, 2}) {
    dw.load(dw.slice("t", "1"), columns, {{integer(id), decimal("0.99"), moment("2016-11-14 10:00:00")}});
  }
  EXPECT_EQ(db.lines("select * from t order by ds;"),
            (Lines{"0|older|NULL|NULL|9", "1|mine|2016-11-14 10:00:00|0.99|2"}));
  EXPECT_EQ(dw.read(dw.slice("t", "1"), {"price", "at"}), Lines{"0.99|2016-11-14 10:00:00"});
}

TEST_P(Drafts, RemoveKeysFromTheirBaseAlone) {
  const std::vector<Row> rows{
      {integer(1), text("a")}, {integer(1), text("A")}, {integer(2), {}}, {integer(3), {}}, {{}, {}}};
  const auto patch = [&](const Slice& from, const Slice& to) {
    dw.load(from, id_and_name, rows);
    DraftPlan plan = dw.plan(to, id_and_name);
    plan.base = from.partition;
    plan.key = {"id", "name"};
    plan.patched_later = true;
    const auto draft = dw->draft(plan);
    RowBatch batch;
    for (const Row& key : {rows[0], rows[2], rows[4]}) {
      fill(batch, 2, {key});
      draft->remove(batch);
    }
    fill(batch, 2, {rows[0]});
    draft->append(batch);
    draft->publish(receipt_for(to));
    return dw.read(to, {"id", "name"});
  };
  const Lines patched{"1|'A'", "1|'a'", "3|NULL"};
  // The second time the key may have an index.
  for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(patch(dw.slice("whole"), dw.slice("whole")), patched);
  EXPECT_EQ(patch(dw.slice("t", "1"), dw.slice("t", "2")), patched);
  EXPECT_EQ(patch(dw.slice("t", "3"), dw.slice("t", "3")), patched);
  EXPECT_EQ(db.lines("select ds, count(*) from t group by ds order by ds;"), (Lines{"1|5", "2|3", "3|3"}));
}

TEST_P(Drafts, DropAPartitionWithItsReceipt) {
  dw.load(dw.slice("t", "1"), id_and_name, {{integer(1), text("a")}});
  dw.load(dw.slice("t", "2"), id_and_name, {{integer(2), text("b")}});
  const Slice old = dw.slice("t", "1");
  Receipt receipt = receipt_for(old);
  receipt.action = Receipt::Action::expired;
  dw->lock({&old, 1});
  dw->drop(old, receipt);
  EXPECT_EQ(db.lines("select * from t;"), Lines{"2|b|2"});
  EXPECT_EQ(dw->ledger().of_table(old.table).back().action, Receipt::Action::expired);
}

TEST_P(Drafts, OfOneSliceTakeTurns) {
  const Slice slice = dw.slice("t", "1");
  const auto first = dw.draft(dw.plan(slice, id_and_name), id_and_name, {{integer(1), text("a")}});
  const Loader other = another_session();
  std::atomic<bool> asked = false;
  auto seen = std::async(std::launch::async, [&] {
    asked = true;
    const Slice whole = other.slice("t");
    other->lock({&whole, 1});
    return other->ledger().of_table(slice.table).size();
  });
  EXPECT_TRUE(eventually([&] { return asked.load(); }));
  db.execute("select 1;");
  first->publish(receipt_for(slice));
  EXPECT_EQ(seen.get(), 1);
}

TEST_P(Drafts, StopWaitingForALockWhenInterrupted) {
  const Slice slice = dw.slice("t");
  dw->lock({&slice, 1});
  const Loader other = another_session();
  auto failure =
      std::async(std::launch::async, [&] { return failure_of([&] { other->lock({&slice, 1}); }); });
  EXPECT_TRUE(eventually([&] {
    other->interrupt();
    return failure.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }));
  EXPECT_NE(failure.get(), "");
}

}  // namespace
}  // namespace daysync::testing
