#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "tests/import/importing.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST(JobFiles, AreReadAsPeopleTypeThem) {
  const Imported imported(
      {"\xEF\xBB\xBF// nightly: don't touch\r\n"
       R"({job: {'content': [{
    "reader": {"name": "MysqlReader", /* "x": [ */ "parameter": {
      "username": "sync", "password": 123456, "splitPk": "  ",
      "column": ["id, `name`", // "gone",
      ],
      "where": 'name <> "it\'s // no comment" -- why
	and id > 0；',
      "colour": "red",
      "connection": [{"table": "orders", "jdbcUrl": ["jdbc:mysql://127.0.0.1:3306/shop",],}]}},
    "writer": {"name": "postgresqlwriter", "parameter": {
      "username": "first",
      "username": "etl", "column": [, "ID",, "\"Name\""], "preSql": "TRUNCATE ods_orders;", "postSql": [""],
      "connection": [{"table": ["ODS_Orders"], "jdbcUrl": "jdbc:postgresql://127.0.0.1:5432/dw"}]}}}],
    "setting": {"speed": {"channel": ${channels}, "byte": "-1"}, "errorLimit": {"record": null}}}})"});
  const Node& node = imported.node();
  EXPECT_EQ(node.kind, NodeKind::full);
  EXPECT_EQ(node.where, "name <> \"it's // no comment\" -- why\n\tand id > 0");
  EXPECT_EQ(node.to.slice.text(), "ods_orders");
  EXPECT_THAT(imported.text, HasSubstr("    columns:\n      - id\n      - Name: \"`name`\"\n"));
  EXPECT_THAT(imported.remarks("notes"),
              ElementsAre("a.json:9: \"colour\" is not carried over",
                          "a.json:12: \"username\" is repeated, and only the last counts",
                          "a.json:15: \"channel\" is not a number, and is not carried over"));
}

TEST(JobFiles, ThatCannotBeReadAreNamedWithTheirCauseAndTheRestAreImported) {
  Json oracle = datax_job();
  oracle["job"]["content"][0]["reader"]["name"] = "oraclereader";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\"password\": \"hunter2\"\n\"a\": 1}",
       "2: not imported: this is not JSON: look for a missing comma"},
      {"{\"a\": 1}\n{\"a\": 1}", "2: not imported: this is not JSON"},
      {"{\n\"password\": \"hunter2\\q\"}", "2: not imported: a backslash here begins no JSON escape"},
      {"{\n\"password\": \"hunter2}", "2: not imported: a quote on or before this line is not closed"},
      {"{\"a\": 1\uFF0C\"b\": 2}", "1: not imported: a full-width, curly or no-break character"},
      {"{\"a\":\n\"\xC4\xE3\"}", "2: not imported: this line is not UTF-8"},
      {"{\"a\": \"\\u0000\"}", "1: not imported: an escape in this value gives a NUL"},
      {"{\"a\": [\n<#list columns as c>", "2: not imported: this is a template"},
      {"/* {}", "1: not imported: a comment opens here"},
      {" \n", "1: not imported: the file is empty"},
      {"{\"name\": \"web\"}", "1: not imported: this is not a job"},
      {"{\"type\": \"realtime\"}", "1: not imported: this is not a batch job"},
      {oracle.dump(), "1: not imported: the reader is \"oracle\""},
      {datax_job(R"({"where": ["id > 1"]})").dump(), "1: not imported: \"where\" must be text"},
      {datax_job(R"({"where": "1 = 1; drop table t"})").dump(),
       "1: not imported: \"where\": line 1 of the SQL: a semi"},
      {datax_job("{}", R"({"column": ["${columns}"]})").dump(),
       "1: not imported: the writer's columns come from a pl"},
      {std::string(1'000'000, '['), "1: not imported: the file has more than 100000 keys"},
      {std::string(65, '[') + std::string(65, ']'),
       "1: not imported: lists and maps are nested more than 64"},
      {std::string(17 << 20, ' '), " not imported: the file is larger than 16 MiB"}};
  for (const auto& [text, message] : cases) {
    const Imported imported({text, datax_job().dump()});
    EXPECT_THAT(imported.remarks("skipped"), ElementsAre(HasSubstr("a.json:" + message)));
    EXPECT_EQ(imported.reply["ok"], false);
    EXPECT_EQ(imported.node("b").kind, NodeKind::full);
    EXPECT_THAT(imported.reply.dump() + imported.text, Not(HasSubstr("hunter2")));
  }
}

TEST(JobFiles, ASmallJobCannotStandForAVastOne) {
  Json writer{
      {"connection", {{{"table", std::string(1000, 't')}, {"jdbcUrl", "jdbc:postgresql://127.0.0.1/dw"}}}}};
  std::string statement;
  for (int i = 0; i < 20'000; ++i) statement += "@table ";
  writer["preSql"] = statement;
  const auto imported = import_job(datax_job("{}", writer.dump()));
  EXPECT_THAT(imported.remarks("skipped"), ElementsAre(HasSubstr("the job stands for more than")));
  EXPECT_THAT(imported.text, IsEmpty());
}

std::string awkward_text() {
  static const std::vector<std::string> pieces{
      "a", "B", "7", " ", "#", ": ", ",", "'",  "\"", "\\", "`",  "[",    "]",  "}",    "-",    "*", "&",
      "!", "|", ">", "%", "@", "?",  "~", "\n", "\t", "//", "/*", "订单", "😀", "null", "\x01", "<<"};
  std::string text;
  for (auto left = *rc::gen::inRange(0, 8); left > 0; --left) text += *rc::gen::elementOf(pieces);
  return text;
}

std::string loosely_typed(const Json& value) {
  const auto gap = [] {
    return *rc::gen::element<std::string>("", " ", "\n", "\t", "\r\n", " // it's \"x\",\n", "/* ] */");
  };
  if (value.is_string() && *rc::gen::arbitrary<bool>()) {
    std::string text = "'";
    for (const char c : value.get<std::string>())
      text += (c == '\'' || c == '\\' ? "\\" : "") + std::string(1, c);
    return text + "'";
  }
  if (!value.is_structured()) return value.dump(-1, ' ', *rc::gen::arbitrary<bool>());
  std::string text;
  for (const auto& item : value.items()) {
    text += (text.empty() ? "" : ",") + gap();
    if (value.is_object()) text += loosely_typed(item.key()) + gap() + ":";
    text += loosely_typed(item.value()) + gap();
  }
  text += *rc::gen::element<std::string>("", ",");
  return value.is_object() ? "{ " + text + "}" : "[" + text + "]";
}

TEST(JobFiles, AnyTextArrivesUnchangedHoweverTheJobIsTypedAndNoKeyOrPasswordEscapes) {
  EXPECT_TRUE(rc::check([] {
    const Dialect mysql{.name_quote = '`', .backslash_escapes = true};
    const std::string source = "s" + awkward_text() + "s";
    const std::string target = "t" + awkward_text() + "t";
    RC_PRE(target.find_first_of("\n\t\x01") == std::string::npos);
    const std::string where = "name <> " + mysql.literal(awkward_text());
    const std::string password = awkward_text() + "hunter2" + awkward_text();
    Json job = datax_job(
        Json{{"column", {"id", mysql.quote(source)}}, {"where", where}, {"password", password}}.dump(),
        Json{{"column", {"id", Dialect{}.quote(target)}}}.dump(), R"({"speed": {"channel": 1}})");
    const auto place = *rc::gen::element<std::string>(
        "", "/job", "/job/setting", "/job/setting/speed", "/job/content/0", "/job/content/0/reader",
        "/job/content/0/reader/parameter", "/job/content/0/writer/parameter/connection/0");
    job[Json::json_pointer(place)]["stranger"] = {{"secret", password}};

    const Imported imported({loosely_typed(job)});
    const Node& node = imported.node();
    RC_ASSERT(node.where == where);
    RC_ASSERT(node.columns.size() == 2U);
    RC_ASSERT(node.columns[1].name == target);
    RC_ASSERT(node.columns[1].expression == mysql.quote(source));
    RC_ASSERT(imported.remarks("notes").size() == 1U);
    RC_ASSERT(imported.remarks("notes").front().ends_with("\"stranger\" is not carried over"));
    RC_ASSERT((imported.reply.dump() + imported.text).find("hunter2") == std::string::npos);
  }));
}

}  // namespace
}  // namespace daysync::testing
