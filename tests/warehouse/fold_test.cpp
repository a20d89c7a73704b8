#include <fmt/format.h>

#include <map>
#include <random>

#include "tests/warehouse/warehouse_test.hpp"

namespace daysync::testing {
namespace {

class Folds : public WarehouseTest {
 public:
  std::string fault_in(const Slice& slice, const Lines& key, const std::string& version = {}) const {
    const auto fault = dw->find_key_fault(slice, key, version);
    if (!fault) return {};
    return (fault->null ? "null " : "repeated ") + fault->key;
  }
};
INSTANTIATE_TEST_SUITE_P(Warehouses, Folds, every_warehouse(), ::testing::PrintToStringParamName());

TEST_P(Folds, NullInTheIncrementReplacesTheOldValue) {
  dw.load(dw.slice("t"), id_and_name, {{integer(1), text("a")}, {integer(2), text("b")}});
  dw.load(dw.slice("inc"), id_and_name, {{integer(2), {}}, {integer(3), text("c")}, {integer(4), text("d")}});
  const FoldCounts counts = dw.merge({.increment = dw.slice("inc"), .target = dw.slice("t")});
  EXPECT_EQ(db.lines("select * from t order by id;"), (Lines{"1|a", "2|NULL", "3|c", "4|d"}));
  EXPECT_EQ(counts.inserted, 2);
  EXPECT_EQ(counts.updated, 1);
}

TEST_P(Folds, TakeATableThatIsAllKey) {
  dw.load(dw.slice("t"), id_and_name, {{integer(1), text("a")}});
  dw.load(dw.slice("inc"), id_and_name,
          {{integer(1), text("a")}, {integer(1), text("A")}, {integer(1), text("a ")}});
  dw.merge({.increment = dw.slice("inc"), .target = dw.slice("t"), .key = {"id", "name"}});
  EXPECT_EQ(dw.read(dw.slice("t"), {"name"}), (Lines{"'A'", "'a '", "'a'"}));
}

TEST_P(Folds, CompareDecimalsAsNumbers) {
  const std::vector columns{column("id", TypeKind::decimal), column("ver", TypeKind::decimal),
                            column("name", TypeKind::text)};
  dw.load(dw.slice("t"), columns,
          {{decimal("1.0"), decimal("9.5"), text("old")},
           {decimal("10"), decimal("-2"), text("old")},
           {decimal("100"), decimal("10"), text("old")}});
  dw.load(dw.slice("inc"), columns,
          {{decimal("1.00"), decimal("10"), text("new")},
           {decimal("1"), decimal("9.75"), text("older")},
           {decimal("10.0"), decimal("-10"), text("new")},
           {decimal("100"), decimal("9"), text("new")}});
  EXPECT_THAT(fault_in(dw.slice("inc"), {"id"}), ::testing::StartsWith("repeated id=1"));
  dw.merge({.increment = dw.slice("inc"), .target = dw.slice("t"), .version = "ver"});
  EXPECT_EQ(dw.read(dw.slice("t"), {"ver", "name"}), (Lines{"-2|'old'", "10|'new'", "10|'old'"}));
}

TEST_P(Folds, MatchKeysOfAnotherWidth) {
  dw.load(dw.slice("t"), {column("id", TypeKind::uint64), column("name", TypeKind::text)},
          {{decimal("7"), text("old")}, {decimal("18446744073709551615"), text("big")}});
  dw.load(dw.slice("inc"), id_and_name, {{integer(7), text("new")}});
  dw.merge({.increment = dw.slice("inc"), .target = dw.slice("t")});
  EXPECT_EQ(db.lines("select * from t order by name;"), (Lines{"18446744073709551615|big", "7|new"}));
}

TEST_P(Folds, FindNullAndRepeatedKeysInTheirPartitionAlone) {
  const std::vector columns{column("id", TypeKind::int32), column("region", TypeKind::text),
                            column("ver", TypeKind::int32), column("doc", TypeKind::json)};
  const auto row = [](Value region, Value version, const char* doc) {
    return Row{integer(7), region, version, text(doc)};
  };
  const Value eu = text("eu");
  dw.load(dw.slice("t", "null"), columns, {row(eu, {}, "1"), row({}, {}, "1")});
  dw.load(dw.slice("t", "clean"), columns, {row(eu, {}, "1"), row(text("EU"), {}, "1")});
  dw.load(dw.slice("t", "settled"), columns,
          {row(eu, {}, "0"), row(eu, integer(1), "1"), row(eu, integer(1), "2"), row(eu, integer(2), "3"),
           row(eu, integer(2), "3")});
  dw.load(dw.slice("t", "tied"), columns,
          {row(eu, integer(1), "1"), row(eu, integer(2), "2"), row(eu, integer(2), "3")});
  dw.load(dw.slice("t", "unversioned"), columns, {row(eu, {}, "1"), row(eu, {}, "2")});
  const Lines key{"id", "region"};
  EXPECT_EQ(fault_in(dw.slice("t", "null"), key), "null id=7, region=NULL");
  EXPECT_EQ(fault_in(dw.slice("t", "clean"), key), "");
  EXPECT_EQ(fault_in(dw.slice("t", "settled"), key), "repeated id=7, region='eu'");
  EXPECT_EQ(fault_in(dw.slice("t", "settled"), key, "ver"), "");
  EXPECT_EQ(fault_in(dw.slice("t", "tied"), key, "ver"), "repeated id=7, region='eu'");
  EXPECT_EQ(fault_in(dw.slice("t", "unversioned"), key, "ver"), "repeated id=7, region='eu'");
}

// A table of (id, region) -> (ver, payload), under the rules of a merge.
class FoldModel {
 public:
  using Key = std::pair<int, int>;
  struct Entry {
    std::optional<int> version;  // as in a merge, nullopt is the least
    std::optional<int> payload;
  };
  using Increment = std::vector<std::pair<Key, Entry>>;

  // Its keys repeat only where the version settles them.
  static Increment random_increment(std::mt19937& random, bool versioned) {
    const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
    const auto maybe = [&](unsigned limit) {
      return below(4) == 0 ? std::nullopt : std::optional(below(limit));
    };
    Increment rows;
    for (int left = below(25); left > 0; --left) {
      const Key key{below(8), below(3)};
      const Entry entry{.version = maybe(4), .payload = maybe(1000)};
      const auto clashes = [&](const auto& row) {
        return row.first == key && (!versioned || row.second.version == entry.version);
      };
      if (std::ranges::none_of(rows, clashes)) rows.emplace_back(key, entry);
    }
    return rows;
  }

  static std::vector<Row> rows_of(const Increment& increment) {
    const auto cell = [](std::optional<int> number) { return number ? integer(*number) : Value(); };
    std::vector<Row> rows;
    for (const auto& [key, entry] : increment)
      rows.push_back({cell(key.first), cell(key.second), cell(entry.version), cell(entry.payload)});
    return rows;
  }

  FoldCounts fold(const Increment& increment, const Merge& merge) {
    std::map<Key, Entry> newest;
    for (const auto& [key, entry] : increment) {
      if (!newest.contains(key) || entry.version > newest[key].version) newest[key] = entry;
    }
    FoldCounts counts;
    for (const auto& [key, entry] : newest) {
      const auto [old, is_new] = table_.try_emplace(key, entry);
      if (is_new) {
        ++counts.inserted;
      } else if (merge.version.empty() || entry.version > old->second.version ||
                 (merge.increment_wins_ties && entry.version == old->second.version)) {
        old->second = entry;
        ++counts.updated;
      }
    }
    return counts;
  }

  Lines lines() const {
    const auto cell = [](std::optional<int> number) { return number ? std::to_string(*number) : "NULL"; };
    Lines lines;
    for (const auto& [key, entry] : table_) {
      lines.push_back(
          fmt::format("{}|{}|{}|{}", key.first, key.second, cell(entry.version), cell(entry.payload)));
    }
    return lines;
  }

 private:
  std::map<Key, Entry> table_;
};

TEST_P(Folds, AgreeWithAModel) {
  const std::vector columns{column("id", TypeKind::int32), column("region", TypeKind::int32),
                            column("ver", TypeKind::int32), column("payload", TypeKind::int32)};
  std::mt19937 random(20161114);
  FoldModel model;
  Lines snapshots;
  for (int day = 10; day < 28; ++day) {
    SCOPED_TRACE(day);
    const std::string ds = std::to_string(day);
    Merge merge{.increment = dw.slice("inc", ds),
                .key = {"id", "region"},
                .version = day % 3 == 0 ? "" : "ver",
                .increment_wins_ties = day % 3 != 1};
    const auto increment = FoldModel::random_increment(random, !merge.version.empty());
    dw.load(merge.increment, columns, FoldModel::rows_of(increment));
    ASSERT_EQ(fault_in(merge.increment, merge.key, merge.version), "");
    const FoldCounts expected = model.fold(increment, merge);
    for (const Slice& target : {dw.slice("whole"), dw.slice("daily", ds)}) {
      merge.target = target;
      if (!target.partition.empty()) merge.base = Partition{{"ds", std::to_string(day - 1)}};
      const FoldCounts counts = dw.merge(merge);
      EXPECT_EQ(counts.inserted, expected.inserted);
      EXPECT_EQ(counts.updated, expected.updated);
    }
    ASSERT_EQ(db.lines("select * from whole order by id, region;"), model.lines());
    for (const std::string& line : model.lines()) snapshots.push_back(fmt::format("{}|{}", line, ds));
  }
  EXPECT_EQ(db.lines("select * from daily order by ds, id, region;"), snapshots);
}

}  // namespace
}  // namespace daysync::testing
