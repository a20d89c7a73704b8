#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "pipeline.hpp"
#include "source_types.hpp"

namespace daysync::testing {
namespace {

constexpr std::size_t rows_a_table = 24;
constexpr std::size_t most_key_columns = 12;

struct RandomColumn {
  std::string name;
  SourceType type;
  std::vector<std::optional<Sample>> cells;
};

struct RandomTable {
  std::string name;
  std::vector<RandomColumn> columns;
  std::string node_keys;
  bool partitioned = false;
};

RandomColumn random_column(std::string name, const SourceType& type, Random& random) {
  RandomColumn column{std::move(name), type, {type.extremes.begin(), type.extremes.end()}};
  column.cells.emplace_back();
  while (column.cells.size() < rows_a_table) {
    column.cells.emplace_back(type.any ? type.any(random)
                                       : type.extremes.at(random() % type.extremes.size()));
  }
  std::ranges::shuffle(column.cells, random);
  return column;
}

// Between them the tables have every type, each beside other neighbours and in other rows for each seed.
std::vector<RandomTable> random_tables(std::vector<SourceType> types, Random& random) {
  constexpr std::array kinds{"kind: full", "kind: mirror", "kind: incremental, where: id >= 0"};
  std::ranges::shuffle(types, random);
  std::vector<RandomTable> tables;
  for (const SourceType& type : types) {
    if (tables.empty() || random() % 16 == 0) {
      tables.push_back(
          {fmt::format("t{}", tables.size()), {}, kinds.at(random() % kinds.size()), random() % 2 == 0});
    }
    auto& columns = tables.back().columns;
    columns.push_back(random_column(fmt::format("c{}", columns.size()), type, random));
  }
  return tables;
}

std::string source_script(const RandomTable& table) {
  std::string script = fmt::format("create table {} (id int primary key", table.name);
  for (const auto& column : table.columns)
    script += fmt::format(", {} {}", column.name, column.type.declared);
  script += fmt::format("); insert into {} values ", table.name);
  for (std::size_t row = 0; row < rows_a_table; ++row) {
    script += fmt::format("{}({}", row == 0 ? "" : ",\n", row);
    for (const auto& column : table.columns)
      script += ", " + (column.cells[row] ? column.cells[row]->literal : "null");
    script += ")";
  }
  return script + ";\n";
}

// What a person might choose: as wide as daysync's own choice, or wider.
std::string hand_made_type(const SourceType& type, Engine warehouse) {
  const bool sqlite = warehouse == Engine::sqlite;
  switch (type.family) {
    case Family::boolean:
      return "boolean";
    case Family::integer:
      return sqlite ? "bigint" : "numeric(30)";
    case Family::decimal:
      return sqlite ? "text" : "numeric";
    case Family::real:
      return "double precision";
    case Family::binary:
      return sqlite ? "blob" : "bytea";
    case Family::text:
    case Family::json:
      return "varchar(500)";
    default:
      return sqlite ? "text" : type.created;
  }
}

// With the columns in another order, and one more.
std::string hand_made_table(RandomTable table, Engine warehouse, Random& random) {
  std::ranges::shuffle(table.columns, random);
  std::string script = fmt::format("create table {} (note text default 'mine', ds text", table.name);
  for (const auto& column : table.columns) {
    script += fmt::format(", {} {}", column.name, hand_made_type(column.type, warehouse));
  }
  return script + ", id bigint not null);\n";
}

bool makes_a_key(const SourceType& type) {
  if (type.family == Family::own) return type.declared == "uuid" || type.declared == "inet";
  return type.family != Family::json && type.declared != "geometry" && !type.declared.starts_with("vector");
}

// $DAYSYNC_TEST_SEED tries other schemas and values.
std::uint64_t first_seed() {
  const char* seed = std::getenv("DAYSYNC_TEST_SEED");
  return seed != nullptr ? std::stoull(seed) : 20161114;
}

class RoundTrip : public Pipeline {
 protected:
  void SetUp() override {
    RecordProperty("seed", std::to_string(first_seed()));
    tables = random_tables(source_types(source, random), random);
    std::string script;
    Lines nodes;
    for (const RandomTable& table : tables) {
      script += source_script(table);
      nodes.push_back(fmt::format("{0}: {{{1}, from: src.{0}, to: dw.{0}{2}}}", table.name, table.node_keys,
                                  table.partitioned ? ", partition: 'ds=${bizdate}'" : ""));
    }
    source.execute(script);
    constexpr std::array zones{"UTC", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati"};
    configure(nodes, zones.at(random() % zones.size()));
  }

  // Also after a rerun, which reads back and compares what a mirror wrote.
  void expect_exact_copy() const {
    ASSERT_TRUE(succeeded(run()));
    for (const RandomTable& table : tables) expect_values(table);
    ASSERT_TRUE(succeeded(rerun()));
    for (const RandomTable& table : tables) expect_values(table);
    EXPECT_TRUE(succeeded(verify()));
  }

  Random random{first_seed() + static_cast<std::uint64_t>(source.engine()) +
                (3 * static_cast<std::uint64_t>(warehouse.engine()))};
  std::vector<RandomTable> tables;

 private:
  std::string read_back(const RandomColumn& column) const {
    const std::string& name = column.name;
    switch (column.type.family) {
      case Family::boolean:
        return "cast(" + name + " as integer)";
      case Family::real:
        return float_hex(name);
      case Family::binary:
        return stored_as("blob", name, binary_hex(name));
      case Family::integer:
        return stored_as("integer", name, name);
      case Family::text:
      case Family::json:
        // A cast would drop the spaces that pad a char(n).
        return stored_as("text", name,
                         into(Engine::sqlite) ? text_hex(name)
                                              : fmt::format("case when {} is not null then {} end", name,
                                                            text_hex("concat(" + name + ")")));
      default:
        return name;
    }
  }

  // In SQLite a value has a type of its own, whatever its column's.
  std::string stored_as(std::string_view type, const std::string& column, const std::string& value) const {
    if (!into(Engine::sqlite)) return value;
    return fmt::format("iif(typeof({0}) in ('null', '{1}'), {2}, typeof({0}))", column, type, value);
  }

  TextCell expected(const RandomColumn& column, std::size_t row) const {
    if (!column.cells[row]) return std::nullopt;
    const std::string& shown = column.cells[row]->shown;
    const Family family = column.type.family;
    if (family == Family::text || family == Family::json || family == Family::binary) return hex_of(shown);
    if (family == Family::instant) return shown + (into(Engine::sqlite) ? "+00:00" : "+00");
    return shown;
  }

  void expect_values(const RandomTable& table) const {
    Lines items;
    for (const auto& column : table.columns) items.push_back(read_back(column));
    const TextRows rows =
        warehouse.query(fmt::format("select {} from {} order by id", fmt::join(items, ", "), table.name));
    ASSERT_EQ(rows.size(), rows_a_table) << table.node_keys;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const RandomColumn& column = table.columns[i];
        if (rows[row].at(i) == expected(column, row)) continue;
        EXPECT_EQ(rows[row].at(i), expected(column, row)) << column.type.declared << ", " << table.node_keys;
        break;  // one report a column
      }
    }
  }
};

TEST_P(RoundTrip, IntoTablesThatWeCreate) {
  ASSERT_NO_FATAL_FAILURE(expect_exact_copy());
  if (!into(Engine::postgresql)) return;
  for (const RandomTable& table : tables) {
    Lines promised;
    for (const auto& column : table.columns) promised.push_back(column.type.created);
    EXPECT_EQ(warehouse.lines("select format_type(atttypid, atttypmod) from pg_attribute where attrelid = '" +
                              table.name + "'::regclass and attname ~ '^c[0-9]' order by attnum"),
              promised);
  }
}

TEST_P(RoundTrip, IntoTablesThatTheUserMade) {
  std::string script;
  for (const RandomTable& table : tables) script += hand_made_table(table, warehouse.engine(), random);
  warehouse.execute(script);
  ASSERT_NO_FATAL_FAILURE(expect_exact_copy());
  for (const RandomTable& table : tables) {
    EXPECT_EQ(warehouse.value("select distinct note from " + table.name), "mine") << table.node_keys;
  }
}

// A key must find its row again on both sides, to change it or to delete it.
TEST_P(RoundTrip, AsTheKeyOfAMirror) {
  Lines nodes;
  std::string preparation;
  std::string changes;
  for (const RandomTable& table : tables) {
    Lines key{"id"};
    Lines present{"true"};
    for (const auto& column : table.columns) {
      if (!makes_a_key(column.type) || key.size() == most_key_columns) continue;
      key.push_back(column.name);
      present.push_back(column.name + " is not null");
    }
    preparation +=
        fmt::format("delete from {0} where not ({1}); alter table {0} add seen date default '2020-01-01';",
                    table.name, fmt::join(present, " and "));
    changes += fmt::format(
        "update {0} set seen = '2020-01-02' where id % 3 = 0; delete from {0} where id % 3 = 1;", table.name);
    nodes.push_back(fmt::format("{0}: {{kind: mirror, from: src.{0}, to: dw.{0}, cursor: seen, key: [{1}]}}",
                                table.name, fmt::join(key, ", ")));
  }
  source.execute(preparation);
  configure(nodes, "America/New_York");
  ASSERT_TRUE(succeeded(run()));
  source.execute(changes);
  ASSERT_TRUE(succeeded(run(second_day)));
  for (const RandomTable& table : tables) {
    const std::string select = "select id, seen from " + table.name + " order by id";
    EXPECT_EQ(warehouse.lines(select), source.lines(select));
  }
  EXPECT_TRUE(succeeded(verify(second_day)));
}

INSTANTIATE_TEST_SUITE_P(, RoundTrip, ::testing::ValuesIn(all_routes()), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing
