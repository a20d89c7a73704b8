#include <fmt/format.h>

#include <bit>
#include <limits>
#include <random>

#include "reading.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;

class MysqlTypes : public MysqlTest {
 protected:
  // A column of `type` that holds `literals` is described and read as `kind`, and gives `expected`.
  void expect_column(const std::string& type, TypeKind kind, const Lines& literals, Lines expected = {}) {
    SCOPED_TRACE(type);
    if (expected.empty()) expected = literals;
    expected.emplace_back("NULL");
    std::string rows;
    for (std::size_t i = 0; i < literals.size(); ++i) rows += fmt::format("({}, {}), ", i, literals[i]);
    db.execute(fmt::format(
        "set sql_mode = 'ALLOW_INVALID_DATES'; drop table if exists t; create table t (id int, v {} null); "
        "insert into t values {}(999, null)",
        type, rows));
    const auto source = open_mysql(db.endpoint());
    EXPECT_EQ(source->describe({.name = "t"}).columns.at(1).type.kind, kind);
    EXPECT_EQ(read_lines(*source, "select v from t order by id"), expected);
    EXPECT_EQ(source->read("select v from t")->columns().at(0).type.kind, kind);
  }
};

TEST_F(MysqlTypes, IntegersKeepTheirWholeRange) {
  expect_column("tinyint(1)", TypeKind::int16, {"-128", "2", "127"});
  expect_column("tinyint unsigned", TypeKind::int16, {"0", "255"});
  expect_column("smallint", TypeKind::int16, {"-32768", "32767"});
  expect_column("smallint unsigned", TypeKind::int32, {"65535"});
  expect_column("mediumint", TypeKind::int32, {"-8388608", "8388607"});
  expect_column("mediumint unsigned", TypeKind::int32, {"16777215"});
  expect_column("int", TypeKind::int32, {"-2147483648", "2147483647"});
  expect_column("int unsigned", TypeKind::int64, {"4294967295"});
  expect_column("int(9) zerofill", TypeKind::int64, {"0", "42"});
  expect_column("bigint", TypeKind::int64, {"-9223372036854775808", "9223372036854775807"});
  expect_column("bigint unsigned", TypeKind::uint64, {"0", "9223372036854775808", "18446744073709551615"});
  expect_column("year", TypeKind::int16, {"0", "1901", "2155"});
}

TEST_F(MysqlTypes, BitsAreIntegers) {
  expect_column("bit(1)", TypeKind::int16, {"0", "1"});
  expect_column("bit(16)", TypeKind::int32, {"258", "65535"});
  expect_column("bit(63)", TypeKind::int64, {"9223372036854775807"});
  expect_column("bit(64)", TypeKind::uint64, {"1", "18446744073709551615"});
}

TEST_F(MysqlTypes, ExpressionsOverBitsKeepTheirNumber) {
  db.execute("create table t (id int, b bit(8), w bit(64)); insert into t values (1, 49, 12594), (2, 5, 7)");
  EXPECT_THAT(read("select max(b), max(w), min(b) from t"), ElementsAre("49|12594|5"));
  EXPECT_THAT(read("select max(b) from t group by id"), ElementsAre("49", "5"));
  EXPECT_THAT(read("select coalesce(b, b), if(id, w, w), ifnull(b, b), case when id then b end from t"),
              ElementsAre("49|12594|49|49", "5|7|5|5"));
  EXPECT_THAT(read("select b from t union all select b from t where id = 1"), ElementsAre("49", "5", "49"));
  EXPECT_THAT(read("select (select b from t where id = 1)"), ElementsAre("49"));
  EXPECT_THAT(read("select * from (select b, coalesce(b, b) c from t) d"), ElementsAre("49|49", "5|5"));
  EXPECT_THAT(read("select * from (select max(b) m from t) d"), ElementsAre("49"));
  EXPECT_THAT(read("select distinct b from t"), ElementsAre("49", "5"));
  db.execute("create view v as select b, coalesce(b, b) c from t");
  EXPECT_THAT(read("select * from v"), ElementsAre("49|49", "5|5"));
}

TEST_F(MysqlTypes, DecimalsKeepEveryDigit) {
  const std::string widest = std::string(35, '9') + "." + std::string(30, '9');
  expect_column("decimal(65,30)", TypeKind::decimal,
                {widest, "-" + widest, "-0." + std::string(29, '0') + "1"});
  expect_column("decimal(8,2) zerofill", TypeKind::decimal, {"0.00", "0.50", "100.25"});
  expect_column("decimal(8,0) zerofill", TypeKind::decimal, {"0", "100"});

  db.execute("create table d (a decimal(65,30), b decimal(5,0), c decimal(5,5), d decimal(7,2) unsigned)");
  Lines shapes;
  for (const Column& column : open_mysql(db.endpoint())->describe({.name = "d"}).columns) {
    shapes.push_back(fmt::format("{},{}", column.type.precision.value(), column.type.scale.value()));
  }
  EXPECT_THAT(shapes, ElementsAre("65,30", "5,0", "5,5", "7,2"));
}

TEST_F(MysqlTypes, FloatsKeepTheirBits) {
  using Limits = std::numeric_limits<float>;
  std::vector<std::pair<float, double>> values{
      {Limits::max(), std::numeric_limits<double>::max()},
      {Limits::denorm_min(), std::numeric_limits<double>::denorm_min()},
      {16777215.0F, 0.1 + 0.2}};
  std::mt19937_64 random(7);
  while (values.size() < 300) {
    // With the exponent's lowest bit clear, neither is infinite.
    values.emplace_back(std::bit_cast<float>(static_cast<std::uint32_t>(random()) & ~(1U << 23U)),
                        std::bit_cast<double>(random() & ~(1ULL << 52U)));
  }
  std::string script = "create table t (id serial, f float, d double); insert into t (f, d) values ";
  for (const auto& [f, d] : values) script += fmt::format("({:.17e}, {:.17e}),", static_cast<double>(f), d);
  script.pop_back();
  db.execute(script);

  const auto source = open_mysql(db.endpoint());
  RowBatch rows;
  ASSERT_TRUE(source->read("select f, d from t order by id")->next(rows));
  ASSERT_EQ(rows.size(), values.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows.row(i)[0].kind(), ValueKind::float32);
    EXPECT_EQ(rows.row(i)[0].real(), values[i].first);
    EXPECT_EQ(rows.row(i)[1].real(), values[i].second);
  }
}

TEST_F(MysqlTypes, TimesKeepTheirDigitsAndSign) {
  expect_column("date", TypeKind::date, {"'0001-01-01'", "'1582-10-10'", "'9999-12-31'"},
                {"0001-01-01", "1582-10-10", "9999-12-31"});
  expect_column("datetime(6)", TypeKind::timestamp,
                {"'0007-06-05'", "'1999-12-31 23:59:59.000001'", "'9999-12-31 23:59:59.999999'"},
                {"0007-06-05 00:00:00", "1999-12-31 23:59:59.000001", "9999-12-31 23:59:59.999999"});
  expect_column("timestamp(3)", TypeKind::instant, {"'1970-01-01 00:00:01'", "'2038-01-19 03:14:07.999'"},
                {"1970-01-01 00:00:01+00:00", "2038-01-19 03:14:07.999+00:00"});
  expect_column("time(6)", TypeKind::duration,
                {"'-838:59:59'", "'838:59:59'", "'-00:00:00.5'", "0", "'24:00'"},
                {"-838:59:59", "838:59:59", "-00:00:00.5", "00:00:00", "24:00:00"});
}

TEST_F(MysqlTypes, DatesThatTheCalendarLacksAreMarked) {
  expect_column("date", TypeKind::date, {"'0000-00-00'", "'2024-05-00'", "'2024-00-07'", "'2023-02-30'"},
                {"<zero>", "<invalid 2024-05-00>", "<invalid 2024-00-07>", "<invalid 2023-02-30>"});
  expect_column("datetime(1)", TypeKind::timestamp, {"0", "'0000-00-00 10:00:00'", "'2023-04-31 01:02:03.5'"},
                {"<zero>", "<invalid 0000-00-00 10:00:00>", "<invalid 2023-04-31 01:02:03.5>"});
  expect_column("timestamp", TypeKind::instant, {"0"}, {"<zero>"});
}

TEST_F(MysqlTypes, TextKeepsItsCharacters) {
  expect_column("char(5) charset utf8mb4", TypeKind::text, {"'a'", "''", "'😀'"}, {"a", "", "😀"});
  expect_column("varchar(9) collate utf8mb4_bin", TypeKind::text, {"'a  '", "'a\\0b'"},
                {"a  ", std::string("a\0b", 3)});
  for (const char* type : {"tinytext", "text", "mediumtext", "longtext"}) {
    expect_column(type, TypeKind::text, {"'é'"}, {"é"});
  }
  expect_column("enum('x,y', 'é')", TypeKind::text, {"1", "2", "'none'"}, {"x,y", "é", ""});
  expect_column("set('r', 'w')", TypeKind::text, {"'w,r'", "''"}, {"r,w", ""});
  expect_column("json", TypeKind::json, {R"('{"a": [1, "😀"]}')", "'null'"}, {R"({"a": [1, "😀"]})", "null"});
}

TEST_F(MysqlTypes, BinaryKeepsItsBytes) {
  expect_column("binary(3)", TypeKind::binary, {"x'ff'"}, {"xff0000"});
  for (const char* type : {"varbinary(4)", "tinyblob", "blob", "mediumblob", "longblob"}) {
    expect_column(type, TypeKind::binary, {"x'00ff5c00'", "''"}, {"x00ff5c00", "x"});
  }
  for (const char* type : {"geometry", "point"}) {
    expect_column(type, TypeKind::binary, {"st_geomfromtext('point(3 4)', 3857)"},
                  {"x110f0000010100000000000000000008400000000000001040"});
  }
}

TEST_F(MysqlTypes, EachServersOwnTypesArrive) {
  if (is_mariadb(db)) {
    const std::string uuid = "123e4567-e89b-12d3-a456-426655440000";
    expect_column("uuid", TypeKind::text, {"'" + uuid + "'"}, {uuid});
    expect_column("inet6", TypeKind::text, {"'2001:db8::ff00:42:8329'"}, {"2001:db8::ff00:42:8329"});
    expect_column("inet4", TypeKind::text, {"'192.0.2.1'"}, {"192.0.2.1"});
    expect_column("text compressed", TypeKind::text, {"repeat('ab', 200)", "''"},
                  {db.value("select repeat('ab', 200)").value(), ""});
    expect_column("varchar(3) collate utf8mb4_uca1400_ai_ci", TypeKind::text, {"'é'"}, {"é"});
    expect_column("varchar(3) collate utf16_uca1400_as_cs", TypeKind::text, {"'é'"}, {"é"});
  } else {
    expect_column("vector(2)", TypeKind::binary, {"string_to_vector('[1, -2]')"}, {"x0000803f000000c0"});
  }
}

TEST_F(MysqlTypes, AnExpressionHasItsOwnType) {
  EXPECT_THAT(read("select null, 1 + 1, 1 / 4, 'é', cast('2016-11-14' as date), 1e0 / 3, ~0"),
              ElementsAre("NULL|2|0.2500|é|2016-11-14|0.3333333333333333|18446744073709551615"));
}

TEST_F(MysqlTypes, DescribeListsHiddenAndGeneratedColumnsAndTheKeyInOrder) {
  db.execute(
      "create table `a``b 表` (`x.y` int, `中 文` varchar(9), secret int invisible, twice int as (`x.y` * "
      "2), "
      "kept int as (`x.y` + 1) stored, made datetime not null default current_timestamp, unique (kept), "
      "primary key (`中 文`, `x.y`))");
  const SourceTable table = open_mysql(db.endpoint())->describe({db.name(), "a`b 表"});
  Lines columns;
  for (const Column& column : table.columns) {
    columns.push_back(column.name + (column.generated ? " generated" : "") +
                      (column.nullable ? "" : " required"));
  }
  EXPECT_THAT(columns, ElementsAre("x.y required", "中 文 required", "secret", "twice generated",
                                   "kept generated", "made"));
  EXPECT_THAT(table.primary_key, ElementsAre("中 文", "x.y"));
  EXPECT_EQ(table.columns[1].type.declared, "varchar(9)");
  EXPECT_EQ(table.columns[1].type.precision, std::nullopt);
}

TEST_F(MysqlTypes, DescribeTakesAViewAndRefusesWhatIsNotThere) {
  db.execute("create view v as select 1 as one");
  const auto source = open_mysql(db.endpoint());
  EXPECT_EQ(source->describe({.name = "v"}).columns.at(0).name, "one");
  EXPECT_EQ(failure_of([&] { source->describe({.name = "gone"}); }),
            "rejected: test: Table '" + db.name() + ".gone' doesn't exist (error 1146)");
}

TEST_F(MysqlTypes, EveryCharacterOfEverySetReadsAsTheServerShowsIt) {
  std::string utf32;
  for (unsigned code = 0; code <= 0x10ffff; code += code < 0x10000 ? 1 : 0x111) {
    // Some sets show their unassigned codes as U+FFFD, which is no more their meaning than is a question
    // mark.
    if ((code < 0xd800 || code > 0xdfff) && code != 0xfffd) utf32 += fmt::format("{:08x}", code);
  }
  db.execute("create table unicode (v mediumtext charset utf32); insert into unicode values (x'" + utf32 +
             "')");
  const auto source = open_mysql(db.endpoint());
  for (const auto& name : db.lines("select character_set_name from information_schema.character_sets "
                                   "where character_set_name <> 'binary'")) {
    // The set keeps the characters that it has, and makes '?' of the rest.
    const Lines both =
        read_lines(*source, fmt::format("select convert(v using {0}), '|||', "
                                        "convert(convert(v using {0}) using utf8mb4) from unicode",
                                        name));
    const std::size_t middle = both.at(0).find("|||||");
    EXPECT_TRUE(both[0].substr(0, middle) == both[0].substr(middle + 5))
        << name << ": " << both[0].substr(0, 50);
  }
}

TEST_F(MysqlTypes, BytesThatAreNoCharacterNeverBecomeQuestionMarks) {
  expect_column("varchar(9) charset cp1251", TypeKind::text, {"x'c03f'", "x'c098'"},
                {"А?", "<invalid cp1251 0xc098>"});
  expect_column("varchar(9) charset gbk", TypeKind::text, {"x'd6d0815c'", "x'd6d0aaa1'"},
                {"中乗", "<invalid gbk 0xd6d0aaa1>"});
  expect_column("varchar(9) charset ucs2", TypeKind::text, {"x'd800'"}, {"<invalid ucs2 0xd800>"});
  // Windows-1252 has no such character, but the server's latin1 does.
  expect_column("varchar(9) charset latin1", TypeKind::text, {"x'8081'"}, {"€\u0081"});
}

}  // namespace
}  // namespace daysync::testing
