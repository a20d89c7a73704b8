// Guarantee 8.

#include <fmt/format.h>

#include "core/engine/receipt.hpp"
#include "shop.hpp"

namespace daysync::testing {
namespace {

class Lifecycle : public Shop {
 protected:
  Lifecycle() {
    for (int day = 1; day <= 5; ++day) put(day, "a", day);
  }

  // As if that many days had passed since everything was written.
  void age_receipts(int days) {
    std::string updates;
    for (const auto& row : warehouse_.query("select id, receipt from _daysync_receipts")) {
      Receipt receipt = receipt_from_json_text(row.at(1).value_or(""));
      receipt.published_at -= std::chrono::days(days);
      updates += fmt::format("update _daysync_receipts set receipt = '{}' where id = {};",
                             to_json_text(receipt), row.at(0).value_or(""));
    }
    warehouse_.execute(updates);
  }
  Lines partitions() { return warehouse_.lines("select distinct ds from t order by ds"); }
};
ON_BOTH_WAREHOUSES(Lifecycle);

constexpr const char* expiring_snapshot = R"(
  snap: {kind: full, from: rds.item, to: dw.t, partition: "ds=${bizdate}", lifecycle: 3})";

TEST_P(Lifecycle, CountsFromTheLastWriteAndNotFromTheDate) {
  configure(expiring_snapshot);
  daysync("run --date 20240301 --to 20240302");
  age_receipts(2);
  daysync("rerun --date 20240302");
  EXPECT_EQ(partitions(), (Lines{"20240301", "20240302"}));
  age_receipts(2);
  daysync("run --date 20240303");
  EXPECT_EQ(partitions(), (Lines{"20240302", "20240303"}));
}

TEST_P(Lifecycle, SparesTheNewestAndWhatDaysyncDidNotPublish) {
  configure(expiring_snapshot);
  warehouse_.execute(
      "create table t (id bigint, v text, optime timestamp, ds text); insert into t (ds) values "
      "('20200101')");
  daysync("run --date 20240303 --to 20240304");
  age_receipts(9);
  daysync("run --date 20240301");
  EXPECT_EQ(partitions(), (Lines{"20200101", "20240301", "20240304"}));
}

TEST_P(Lifecycle, SparesHistoryAndWhatAMergeStillNeeds) {
  configure(R"(
  log: {kind: incremental, from: rds.item, cursor: optime, first_run: history, to: dw.t, partition: "ds=${bizdate}", lifecycle: 3}
  fold: {kind: merge, from: dw.t, to: dw.m, key: id})");
  daysync("run --date 20240301 --to 20240302");
  daysync("run --date 20240303 log");
  age_receipts(9);
  daysync("run --date 20240304 log");
  EXPECT_EQ(partitions(), (Lines{"20240301", "20240303", "20240304"}));
  daysync("run --date 20240304 --to 20240305");
  EXPECT_EQ(rows("m", "id"), (Lines{"1", "2", "3", "4", "5"}));
}

TEST_P(Lifecycle, AppliesToWhatAScriptOverwrites) {
  configure(R"(
  report: {kind: sql, connection: dw, lifecycle: 3, sql: "insert overwrite table t partition (ds=${bizdate}) select 1 as n"})");
  daysync("run --date 20240301");
  age_receipts(4);
  daysync("run --date 20240302");
  EXPECT_EQ(partitions(), Lines{"20240302"});
}

}  // namespace
}  // namespace daysync::testing
