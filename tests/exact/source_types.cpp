#include "source_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "pipeline.hpp"

namespace daysync::testing {
namespace {

using Types = std::vector<SourceType>;

int from_to(Random& random, int lowest, int highest) {
  return lowest + static_cast<int>(random() % static_cast<std::uint64_t>(highest - lowest + 1));
}

std::string random_digits(Random& random, int count) {
  std::string digits;
  while (std::ssize(digits) < count) digits += static_cast<char>('0' + (random() % 10));
  return digits;
}

Sample bare(const std::string& text) {
  return {text, text};
}

Sample in_quotes(const std::string& text) {
  return {quoted_text(text), text};
}

SourceType listed(std::string declared, Family family, std::string created, const Lines& texts) {
  SourceType type{std::move(declared), family, std::move(created)};
  for (const auto& text : texts) type.extremes.push_back(in_quotes(text));
  return type;
}

SourceType signed_type(std::string declared, int bits, std::string created) {
  const auto of = [bits](std::uint64_t pattern) {
    return bare(std::to_string(static_cast<std::int64_t>(pattern) >> (64 - bits)));
  };
  return {std::move(declared),
          Family::integer,
          std::move(created),
          {of(1ULL << 63U), of(~0ULL >> 1U), of(0), of(~0ULL)},
          [of](Random& random) { return of(random()); }};
}

SourceType unsigned_type(std::string declared, int bits) {
  const auto of = [bits](std::uint64_t pattern) { return bare(std::to_string(pattern >> (64 - bits))); };
  constexpr std::array created{"smallint", "integer", "bigint", "bigint", "numeric(20,0)"};
  return {std::move(declared),
          bits == 64 ? Family::decimal : Family::integer,
          created.at(bits / 16),
          {of(0), of(1ULL << 63U), of(~0ULL)},
          [of](Random& random) { return of(random()); }};
}

SourceType decimal_type(int precision, int scale) {
  const auto of = [whole = precision - scale](const std::string& digits, bool negative) {
    const std::size_t start = digits.find_first_not_of('0');
    std::string text = std::cmp_less(start, whole) ? digits.substr(start, whole - start) : "0";
    if (std::ssize(digits) > whole) text += "." + digits.substr(whole);
    return bare(negative && start != std::string::npos ? "-" + text : text);
  };
  const std::string name = fmt::format("numeric({},{})", precision, scale);
  const std::string nines(precision, '9');
  return {name,
          Family::decimal,
          name,
          {of(nines, false), of(nines, true), of(std::string(precision, '0'), false),
           of(std::string(precision - 1, '0') + "1", true)},
          [=](Random& random) {
            const bool negative = random() % 2 == 0;
            return of(random_digits(random, precision), negative);
          }};
}

template <typename Real, typename Bits>
SourceType real_type(Engine engine, std::string declared, std::string created) {
  const auto of = [engine](double real) {
    const std::string bits = fmt::format("{:016x}", std::bit_cast<std::uint64_t>(real));
    // SQLite does not read every decimal as the nearest float.
    if (engine == Engine::sqlite) return Sample{"ieee754_from_blob(x'" + bits + "')", bits};
    const std::string digits = fmt::format("{:.17e}", real);
    return Sample{engine == Engine::mysql ? digits : quoted_text(digits), bits};
  };
  using Limits = std::numeric_limits<Real>;
  SourceType type{
      std::move(declared),
      Family::real,
      std::move(created),
      {of(Limits::max()), of(Limits::lowest()), of(Limits::min()), of(Limits::denorm_min()), of(0), of(3)},
      [of](Random& random) {
        const Real real = std::bit_cast<Real>(static_cast<Bits>(random()));
        return of(std::isfinite(real) ? real : Real{1} / 3);
      }};
  if (engine != Engine::mysql)
    type.extremes.insert(type.extremes.end(), {of(Limits::infinity()), of(-Limits::infinity())});
  return type;
}

std::string random_date(Random& random, int first_year, int last_year) {
  const int year = from_to(random, first_year, last_year);
  const int month = from_to(random, 1, 12);
  return fmt::format("{:04}-{:02}-{:02}", year, month, from_to(random, 1, 28));
}

std::string random_clock(Random& random, int last_hour, int scale) {
  std::string fraction = "." + random_digits(random, scale);
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  const int minutes = from_to(random, 0, (last_hour * 60) + 59);
  return fmt::format("{:02}:{:02}:{:02}{}", minutes / 60, minutes % 60, from_to(random, 0, 59), fraction);
}

SourceType date_type() {
  SourceType type =
      listed("date", Family::date, "date", {"0001-01-01", "1582-10-10", "2000-02-29", "9999-12-31"});
  type.any = [](Random& random) { return in_quotes(random_date(random, 1, 9999)); };
  return type;
}

struct Years {
  int first;
  int last;
};

SourceType time_type(std::string declared, Family family, std::string created, Years years, int scale) {
  const std::string last_moment = scale == 0 ? "" : "." + std::string(scale, '9');
  // The middle two are an hour that New York's clocks skip, and one that they repeat.
  SourceType type =
      listed(std::move(declared), family, std::move(created),
             {fmt::format("{:04}-01-01 00:00:01", years.first), "2024-03-10 02:30:00", "2024-11-03 05:30:00",
              fmt::format("{}-12-31 23:59:59{}", years.last, last_moment)});
  type.any = [=](Random& random) {
    const std::string date = random_date(random, years.first + 1, years.last);
    return in_quotes(date + " " + random_clock(random, 23, scale));
  };
  return type;
}

SourceType text_type(Engine engine, std::string declared, std::string created) {
  const auto of = [engine](const std::string& text) {
    return Sample{engine == Engine::mysql ? "_utf8mb4 x'" + hex_of(text) + "'" : quoted_text(text), text};
  };
  return {std::move(declared),
          Family::text,
          std::move(created),
          {of(""), of(" "), of("NULL"), of("\\N"), of("007"), of("1e3"), of("a\n\\.\nb"), of("\ufeffa ")},
          [of](Random& random) {
            constexpr std::array pieces{"a",       "Z",  "0",      " ",  "\t",        "\n",   "\\",
                                        "'",       "\"", ",",      "%",  "\x01",      "\x7f", "é",
                                        "e\u0301", "中", "\uffff", "😀", "\U0010ffff"};
            std::string text;
            for (int left = from_to(random, 1, 20); left > 0; --left)
              text += pieces.at(random() % pieces.size());
            return of(text);
          }};
}

SourceType binary_type(Engine engine, std::string declared) {
  const auto of = [engine](const std::string& bytes) {
    return Sample{fmt::format("{}{}'", engine == Engine::postgresql ? "'\\x" : "x'", hex_of(bytes)), bytes};
  };
  return {std::move(declared),
          Family::binary,
          "bytea",
          {of(""), of(std::string(2, '\0')), of("\\x00"), of("\xff")},
          [of](Random& random) {
            std::string bytes(random() % 40, '\0');
            for (char& byte : bytes) byte = static_cast<char>(random());
            return of(bytes);
          }};
}

SourceType json_type() {
  return listed("json", Family::json, "json",
                {R"({"a": [1, 2.5, null, "😀"]})", "null", R"("")", "18446744073709551615"});
}

void add_mysql_numbers(Types& types, Random& random) {
  const int precision = from_to(random, 1, 65);
  const int bits = from_to(random, 2, 63);
  types.insert(types.end(),
               {signed_type("tinyint(1)", 8, "smallint"), signed_type("smallint", 16, "smallint"),
                signed_type("mediumint", 24, "integer"), signed_type("int", 32, "integer"),
                signed_type("bigint", 64, "bigint"), unsigned_type("tinyint unsigned", 8),
                unsigned_type("smallint unsigned", 16), unsigned_type("mediumint zerofill", 24),
                unsigned_type("int unsigned", 32), unsigned_type("bigint unsigned", 64),
                unsigned_type("bit(1)", 1), unsigned_type(fmt::format("bit({})", bits), bits),
                unsigned_type("bit(64)", 64), listed("year", Family::integer, "smallint", {"1901", "2155"}),
                decimal_type(65, 30), decimal_type(precision, from_to(random, 0, std::min(precision, 30))),
                real_type<float, std::uint32_t>(Engine::mysql, "float", "real"),
                real_type<double, std::uint64_t>(Engine::mysql, "double", "double precision")});
}

Types mysql_types(const TestDatabase& source, Random& random) {
  const int scale = from_to(random, 0, 6);
  SourceType time = listed(fmt::format("time({})", scale), Family::duration, "interval",
                           {"-838:59:59", "838:59:59", "00:00:00", "24:00:00", "-00:00:01"});
  time.any = [scale](Random& more) { return in_quotes(random_clock(more, 837, scale)); };
  const std::string point("\0\0\0\0\1\1\0\0\0\0\0\0\0\0\0\x08\x40\0\0\0\0\0\0\x10\x40", 25);
  Types types{date_type(),
              time,
              time_type(fmt::format("datetime({})", scale), Family::datetime, "timestamp without time zone",
                        {1, 9999}, scale),
              time_type("timestamp(6) null", Family::instant, "timestamp with time zone", {1970, 2037}, 6),
              listed("char(3) charset utf8mb4", Family::text, "text", {"", " a", "😀😀😀"}),
              listed("enum('a,b', 'it''s', '1') charset utf8mb4", Family::text, "text", {"a,b", "it's", "1"}),
              listed("set('r', 'w')", Family::text, "text", {"", "w", "r,w"}),
              json_type(),
              {"binary(2)", Family::binary, "bytea", {{"x'ff'", std::string("\xff\0", 2)}}},
              {"geometry", Family::binary, "bytea", {{"point(3, 4)", point}}}};
  add_mysql_numbers(types, random);
  for (const std::string name : {"varchar(40)", "tinytext", "text", "mediumtext", "longtext"}) {
    types.push_back(text_type(Engine::mysql, name + " charset utf8mb4", "text"));
  }
  for (const char* name : {"varbinary(40)", "tinyblob", "blob", "mediumblob", "longblob"}) {
    types.push_back(binary_type(Engine::mysql, name));
  }
  if (source.value("select version() like '%MariaDB%'") == "1") {
    types.push_back(listed("uuid", Family::text, "text", {"123e4567-e89b-12d3-a456-426655440000"}));
    types.push_back(listed("inet4", Family::text, "text", {"0.0.0.0", "255.255.255.255"}));
    types.push_back(listed("inet6", Family::text, "text", {"::", "2001:db8::1"}));
  } else {
    types.push_back(
        {"vector(1)", Family::binary, "bytea", {{"string_to_vector('[1.1]')", "\xcd\xcc\x8c\x3f"}}});
  }
  return types;
}

void add_postgres_own_types(Types& types) {
  const std::vector<std::pair<std::string, Lines>> own{
      {"uuid", {"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"}},
      {"inet", {"10.0.0.1", "10.0.0.1/8", "2001:db8::1"}},
      {"cidr", {"10.0.0.0/8"}},
      {"macaddr", {"08:00:2b:01:02:03"}},
      {"macaddr8", {"08:00:2b:01:02:03:04:05"}},
      {"money", {"-$92,233,720,368,547,758.08", "$0.01"}},
      {"bit(3)", {"001"}},
      {"bit varying(9)", {"", "0010"}},
      {"time without time zone", {"24:00:00", "00:00:00.000001"}},
      {"time with time zone", {"10:00:00+05:45"}},
      {"interval", {"1 year 2 mons -3 days +04:05:06.789", "1 day", "24:00:00", "-178000000 years"}},
      {"jsonb", {R"({"a": 1.10, "b": [null]})"}},
      {"jsonpath", {R"($."a"[*])"}},
      {"xml", {"<a b='1'>é</a>", "text"}},
      {"point", {"(0.1,1e+300)"}},
      {"line", {"{1,-1,0}"}},
      {"lseg", {"[(0,0),(1,1)]"}},
      {"box", {"(1,1),(0,0)"}},
      {"path", {"[(0,0),(1,1)]"}},
      {"polygon", {"((0,0),(1,1),(1,0))"}},
      {"circle", {"<(0,0),0.30000000000000004>"}},
      {"tsvector", {"'a':1A 'b'"}},
      {"tsquery", {"'a' & !'b'"}},
      {"int4range", {"empty", "[1,)"}},
      {"numrange", {"(1.10,2.2]"}},
      {"daterange", {"[2016-11-14,infinity)"}},
      {"int8multirange", {"{[1,3),[5,9)}"}},
      {"tsrange", {R"(["2016-11-14 10:00:00.5",))"}},
      {"integer[]", {"{}", "{{1,NULL},{3,4}}", "[0:1]={1,2}"}},
      {"text[]", {R"({"","NULL",NULL,"a\"b"})"}},
      {"double precision[]", {"{NaN,-0,5e-324}"}},
      {"bytea[]", {R"({"\\x00"})"}},
      {"pg_lsn", {"FFFFFFFF/FFFFFFFF"}},
      {"pg_snapshot", {"10:20:10,14"}},
      {"oid", {"4294967295"}},
      {"xid8", {"18446744073709551615"}},
      {"tid", {"(1,2)"}},
      {"name", {"a b"}},
      {"\"char\"", {"x"}}};
  for (const auto& [name, texts] : own) types.push_back(listed(name, Family::own, name, texts));
}

Types postgres_types(const TestDatabase& source, Random& random) {
  constexpr Engine engine = Engine::postgresql;
  source.execute(
      "create type mood as enum ('so so', 'é'); create type pair as (a int, b text); "
      "create domain small as smallint check (value < 9)");
  const int precision = from_to(random, 1, 1000);
  const int scale = from_to(random, 0, 6);
  const std::string timestamp = fmt::format("timestamp({}) without time zone", scale);
  Types types{
      {"boolean", Family::boolean, "boolean", {{"true", "1"}, {"false", "0"}}},
      signed_type("smallint", 16, "smallint"),
      signed_type("integer", 32, "integer"),
      signed_type("bigint", 64, "bigint"),
      decimal_type(precision, from_to(random, 0, precision)),
      listed("numeric", Family::decimal, "numeric",
             {"1.500", "1" + std::string(400, '0'), "-0." + std::string(400, '0') + "1", "NaN", "-Infinity"}),
      listed("numeric(3,-2)", Family::decimal, "numeric(3,-2)", {"-99900", "0"}),
      real_type<float, std::uint32_t>(engine, "real", "real"),
      real_type<double, std::uint64_t>(engine, "double precision", "double precision"),
      date_type(),
      listed("date", Family::date, "date",
             {"4714-11-24 BC", "0001-12-31 BC", "5874897-12-31", "infinity", "-infinity"}),
      time_type(timestamp, Family::datetime, timestamp, {1, 9999}, scale),
      listed("timestamp", Family::datetime, "timestamp without time zone",
             {"4714-11-24 00:00:00 BC", "294276-12-31 23:59:59.999999", "-infinity"}),
      time_type("timestamptz", Family::instant, "timestamp with time zone", {1, 9999}, 6),
      text_type(engine, "text", "text"),
      text_type(engine, "varchar(40)", "character varying(40)"),
      listed("char(3)", Family::text, "character(3)", {"abc", "a  ", "   "}),
      json_type(),
      listed("json", Family::json, "json", {R"( {"b":1,  "a":2, "a":"\u0000"})", "1e999"}),
      binary_type(engine, "bytea"),
      listed("mood", Family::text, "text", {"so so", "é"}),
      listed("mood[]", Family::text, "text", {R"({"so so"})"}),
      listed("pair", Family::text, "text", {"(,)", R"((1,"a b"))"}),
      listed("small", Family::integer, "smallint", {"8"}),
      listed("regclass", Family::text, "text", {"pg_class"})};
  add_postgres_own_types(types);
  return types;
}

Types sqlite_types() {
  constexpr Engine engine = Engine::sqlite;
  // A declared size limits nothing in SQLite.
  return {{"boolean", Family::boolean, "boolean", {bare("1"), bare("0")}},
          signed_type("integer", 64, "bigint"),
          signed_type("tinyint", 64, "bigint"),
          signed_type("unsigned big int", 64, "bigint"),
          real_type<double, std::uint64_t>(engine, "real", "double precision"),
          real_type<double, std::uint64_t>(engine, "float", "double precision"),
          listed("decimal(10,2)", Family::decimal, "numeric(10,2)", {"0.99", "-99999999.99"}),
          date_type(),
          time_type("datetime", Family::datetime, "timestamp without time zone", {1, 9999}, 6),
          text_type(engine, "text", "text"),
          text_type(engine, "varchar(2)", "text"),
          text_type(engine, "clob", "text"),
          listed("json", Family::json, "json", {R"({"a": [1, "😀"]})", "null"}),
          binary_type(engine, "blob")};
}

}  // namespace

std::vector<SourceType> source_types(const TestDatabase& source, Random& random) {
  if (source.engine() == Engine::mysql) return mysql_types(source, random);
  return source.engine() == Engine::postgresql ? postgres_types(source, random) : sqlite_types();
}

}  // namespace daysync::testing
