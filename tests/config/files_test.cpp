#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <random>
#include <regex>

#include "core/config/limits.hpp"
#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

using Files = Loading;
using Yaml = Loading;
using Limits = Loading;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view clean_file = R"(timezone: Asia/Shanghai
connections:
  rds: mysql://sync:Xq7Zk9Wv@h/shop
  dw:
    url: "postgresql://etl@h/dw?password=Xq7Zk9Wv"
nodes:
  日志:
    kind: incremental
    from: rds.oplog
    where: date_format(optime,'%Y%m%d')=${bizdate}
    to: dw.ods_oplog
    partition: ds=${bizdate}
    schedule: "01:30"
    start: 2016-11-14
    lifecycle: 10
  report:
    kind: sql
    connection: dw
    after: [日志]
    sql: |
      insert overwrite table r -- all of it
      select 1
)";

std::string replaced(std::string_view text, const char* pattern, const char* replacement) {
  return std::regex_replace(std::string(text), std::regex(pattern), replacement);
}

std::string as_utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>("\uFEFF" + std::string(text))) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

std::string meaning_of(const Config& config) {
  std::string text = config.zone.name();
  for (const auto& node : config.nodes) {
    text +=
        fmt::format(" {} {} {} {} {} {}", node.name, node.job_hash, node.schedule.text(),
                    node.start.value_or(BizDate()).iso(), node.lifecycle.value_or(0), node.parents.size());
  }
  return text;
}

TEST_F(Yaml, FilesAsPeopleSaveAndTypeThemMeanTheSame) {
  const auto expected = meaning_of(config(clean_file));
  const std::string clean(clean_file);
  for (const auto& variant :
       {"\uFEFF" + clean, replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"),
        as_utf16(replaced(clean, "\n", "\r\n"), false), as_utf16(clean, true), "---\n" + clean + "...\n",
        "# jobs\n---\n" + clean + "---\n", clean.substr(0, clean.size() - 1),
        replaced(clean, "\"01:30\"", "01:30"), replaced(clean, "2016-11-14", "20161114"),
        replaced(clean, ": 10", ": 010"), replaced(clean, ": 10", ": '10'"),
        replaced(clean, ": 10", ":\t10d  # it's days"),
        replaced(clean, "\\}\n    to", "};  # it's one day\n    to"),
        replaced(clean, "select 1", "select 1;"), replaced(clean, "incremental", "Incremental"),
        replaced(clean, "\\[日志\\]", "日志"), replaced(clean, "ds=(.*)", "ds='$1'"),
        "x-kind: &sql {kind: sql, connection: rds}\n" + replaced(clean, "kind: sql", "<<: *sql")}) {
    EXPECT_EQ(meaning_of(config(variant)), expected) << variant;
  }
}

TEST_F(Yaml, EarlierMergesWinOverLaterOnesAndOwnKeysOverBoth) {
  const auto node = config(
                        "x-a: &a {retries: 1, command: a}\nx-b: &b {retries: 7, kind: shell}\n"
                        "nodes: {n: {command: own, <<: [*a, *b]}}")
                        .nodes.at(0);
  EXPECT_EQ(node.retries, 1);
  EXPECT_EQ(node.command, "own");
}

TEST_F(Yaml, EachSlipGetsItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"workers: 1\nworkers: 2", "2: the key \"workers\" is repeated"},
      {"workers: 1\n---\nnodes: {}", "2: a second YAML document begins here"},
      {"workers: 1\nstate_dir: \"s\nnodes: {}\n", "2: a quote opens here and is not closed"},
      {"state_dir: 's\nworkers: 1\ntimezone: 'UTC'\n", "1: a quote opens here and is not closed"},
      {"state_dir: \"s\nworkers: 1\n# 5\"\n", "1: a quote opens here and is not closed"},
      {"x-a: &a [*a]", "1: this alias is inside the anchor that it names"},
      {"params:\n  <<: 3", "2: << takes a map, or a list of maps"},
      {"params:\n\ta: 1", "2: this line is indented with a tab"},
      {"params:\n\u00A0\u00A0a: 1", "2: this line is indented with a no-break or full-width space"},
      {"workers\uFF1A1\nnodes: {}", "1: this line has a full-width colon"},
      {"workers:\u00A01\nnodes: {}", "1: a no-break or full-width space follows the colon"},
      {"workers:1\nnodes: {}", "1: a space is missing after the colon"},
      {"```yaml\nworkers: 1\n```", "1: this line is a Markdown fence"},
      {"workers: 1\n# \xD6\xD0\xCE\xC4", "2: this line is not UTF-8 text"},
      {"workers: 1\x04\nnodes: {}", "1: this line has the control character U+0004"},
      {"state_dir: \"a\\0b\"", "1: an escape in this value gives a NUL or broken text"},
      {R"(state_dir: "C:\work")",
       "1: a backslash inside double quotes starts an escape that YAML does not know"},
      {"defaults: {partition: ds=${bizdate}}", "1: a parameter inside [...] or {...} needs quotes"},
      {"defaults:\n  partition: [ds=${bizdate}]", "2: a parameter inside [...] or {...} needs quotes"},
      {"params:\n  a: ! deleted", "2: YAML takes a value that begins with ! for a tag"},
      {"params:\n  a: !deleted and b", "2: YAML takes a value that begins with ! for a tag"},
      {"params:\n  a: \"b\" = 1", "2: the value goes on after its closing quote"},
      {"params:\n  a: `b` = 1", "2: a value cannot begin with `, @ or %"},
      {"params:\n  a: b = 'c: d'", "2: the value holds \": \", which YAML takes for another key"},
      {"include: *.yaml", "1: a value that begins with * or & must name an anchor, defined above"},
      {"include: [a, b\nworkers: 1", "2: a [ or { on or before this line is not closed properly"},
      {"workers:\nnodes:", "1: workers: the value is empty"},
      {"nodes:\n  - a", "1: nodes: expected keys and values, not a list"},
      {", a", "1: this is not valid YAML (stray text)"}};
  for (const auto& [yaml, expected] : cases) {
    const auto found = load(yaml).problems;
    ASSERT_EQ(found.size(), 1) << yaml << "\n" << problems(yaml);
    EXPECT_EQ(fmt::format("{}: {}", found[0].line, found[0].message), expected) << yaml;
    EXPECT_NE(found[0].hint, "") << yaml;
  }
}

TEST_F(Yaml, SqlThatYamlWouldChangeIsRefused) {
  const std::string copy = "kind: full\nfrom: dw.a\nto: dw.b\n";
  const std::string hint = "\nhint: write the value on lines of its own, after \"key: |\"";
  for (const char* where : {"where: note = 'order #1'", "where: doc #>> '{a}' = 'b'"}) {
    EXPECT_EQ(
        problems(with_node(copy + where)),
        "daysync.yaml:7: where: YAML takes \" #\" for the start of a comment, which cuts this value short" +
            hint);
  }
  for (const char* where : {"where: a = 1 -- why\n  and b = 2", "where: >\n  a = 1 -- why\n  and b = 2",
                            "where: \"a = 1 -- why\n  and b = 2\""}) {
    EXPECT_EQ(
        problems(with_node(copy + where)),
        "daysync.yaml:7: where: YAML joins these lines, so the -- comment would swallow the next one" + hint);
  }
  EXPECT_EQ(config(with_node(copy + "where: a = '--'\n  and b = 2 -- last")).nodes[0].where,
            "a = '--' and b = 2 -- last");
  EXPECT_EQ(problems(with_node(copy + "columns: [a: round(a, 2)]")),
            "daysync.yaml:7: columns: inside [...] or {...}, a comma ends the value\nhint: put quotes around "
            "the whole value");
}

TEST_F(Yaml, NoSlipInTheFileCrashesTheLoaderOrShowsAPassword) {
  std::mt19937 random(20161114);  // NOLINT(*-msc*)
  const std::vector<std::string> slips{"",  " ",  "\n", "\t", ": ", ",",  "\"", "'",  "{", "}", "[",
                                       "]", " #", "&",  "*",  "!",  "\\", "- ", "? ", "|", "$"};
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string yaml(clean_file);
    const auto at = random() % (round % 2 == 0 ? yaml.find("nodes:") : yaml.size());
    yaml.replace(at, random() % 2, slips[random() % slips.size()]);
    const auto shown = problems(yaml);
    refused += shown.empty() ? 0 : 1;
    ASSERT_THAT(shown, Not(::testing::ContainsRegex("Xq7|Zk9|9Wv"))) << yaml;
  }
  EXPECT_GT(refused, 750);
}

TEST_F(Files, AFileWithNoNodesIsValidAndHasTheDefaults) {
  for (const char* yaml : {"", "# nothing yet\n", "connections:\nnodes:\n"}) {
    const auto loaded = config(yaml);
    EXPECT_TRUE(loaded.nodes.empty());
    EXPECT_EQ(loaded.workers, 4);
    EXPECT_EQ(loaded.state_dir, folder.path() / "state");
    EXPECT_EQ(loaded.file, folder.path() / "daysync.yaml");
  }
}

TEST_F(Files, AMissingFileIsOneProblem) {
  const auto loaded = load_config("/no/such/daysync.yaml", sample_connectors());
  ASSERT_EQ(loaded.problems.size(), 1);
  EXPECT_EQ(loaded.problems[0].text(),
            "/no/such/daysync.yaml: cannot read the file: No such file or directory\n"
            "hint: check the path, and that the user who runs daysync may read it");
}

TEST_F(Files, AllProblemsComeAtOnceInOrderAndTheStateFolderIsStillKnown) {
  const std::string yaml = R"(timezone: Shanghai
state_dir: var/
defaults: {retries: many}
connections:
  rds: mysq://h/shop
  dw: sqlite:w.db
nodes:
  a: {kind: full, form: rds.t, to: dw.t}
  b: {kind: ful, from: rds.t, to: dw.u}
  c: {kind: full, from: rds.t, to: dww.v, after: [a, bb]}
)";
  EXPECT_EQ(problems(yaml), R"(daysync.yaml:1: timezone: unknown time zone "Shanghai"
hint: did you mean "Asia/Shanghai"?
daysync.yaml:3: retries: "many" is not a whole number from 0 to 1000
hint: write it in digits alone
daysync.yaml:5: connections: unknown URL scheme "mysq"
hint: did you mean "mysql"?
daysync.yaml:8: unknown key "form" in a node
hint: did you mean "from"?
daysync.yaml:9: kind: unknown value "ful"
hint: did you mean "full"?
daysync.yaml:10: to: unknown connection "dww"
hint: did you mean "dw"?
daysync.yaml:10: after: unknown node "bb"
hint: did you mean "b"?)");
  EXPECT_EQ(load(yaml).state_dir, folder.path() / "var");
}

TEST_F(Files, OneMistakeIsOneProblem) {
  folder.write("broken.yaml", "nodes: [");
  const std::string nodes = "nodes:\n  a: {<<: *n, to: dw.a}\n  b: {<<: *n, to: dw.b, after: a}\n";
  const std::string head = "x-n: &n {from: dw.t, where: 'r = ${r}'}\n";
  const std::string connections = "connections: {dw: 'sqlite:w.db'}\n";
  const std::string rest = "params: {r: 1}\ndefaults: {kind: full}\n";
  const auto good = head + connections + rest + nodes;
  ASSERT_EQ(problems(good), "");
  for (const auto& yaml :
       {replaced(good, "connections", "conections"), replaced(good, "sqlite", "sqlit"),
        replaced(good, "params", "parms"), replaced(good, "r: 1", "r: [1]"),
        replaced(good, "defaults", "default"), replaced(good, "full", "fall"), replaced(good, "kind", "kin"),
        replaced(good, "where", "wher"), replaced(good, "\\{r\\}", "{q}"),
        replaced(good, "  a: .*", "  a: 1"), replaced(good, "connections.*", "include: broken.yaml")}) {
    EXPECT_EQ(load(yaml).problems.size(), 1) << yaml << problems(yaml);
  }
}

TEST_F(Files, AnIncludedFileHasItsOwnFolderParamsAndDefaults) {
  folder.write("jobs [1]/b.yaml", "nodes: {b: {kind: shell, command: x}}");
  folder.write("jobs [1]/a.yaml",
               "params: {p: own}\ndefaults: {retries: 5}\nconnections: {dw: 'sqlite:w.db'}\n"
               "nodes: {a: {kind: sql, connection: dw, file: a.sql}}");
  folder.write("jobs [1]/a.sql", "\uFEFFselect\r\n'${p}${q}'");
  const auto loaded = config(
      "include: ['jobs*/*.yaml', '*.yaml', 'none/*.yaml', 'jobs*/a.yaml']\n"
      "params: {p: main, q: main}\ncatch_up: 7\nnodes: {m: {kind: sql, connection: dw, sql: select 1}}");
  ASSERT_EQ(loaded.nodes.size(), 3);
  const auto& a = loaded.nodes[1];
  EXPECT_EQ(a.expand(a.sql, guide_date), "select\n'ownmain'");
  EXPECT_EQ(a.directory, folder.path() / "jobs [1]");
  EXPECT_EQ(a.location, (folder.path() / "jobs [1]/a.yaml:4").string());
  EXPECT_EQ(loaded.connections.at("dw").endpoint.path, folder.path() / "jobs [1]/w.db");
  EXPECT_EQ(a.retries, 5);
  EXPECT_EQ(a.catch_up, 7);
  EXPECT_EQ(loaded.nodes[2].retries, 2);
  EXPECT_EQ(loaded.nodes[2].params.at("p"), "main");
  // The folder's own name is not a pattern.
  const auto inner = load_config(folder.write("jobs [1]/main.yml", "include: '*.yaml'\nparams: {q: 1}"),
                                 sample_connectors());
  EXPECT_EQ(inner.config.value().nodes.size(), 2);
}

TEST_F(Files, ProblemsOfIncludesNameBothPlaces) {
  folder.write("a.yaml", "nodes:\n  n: {kind: shell, command: x}\nworkers: 2");
  EXPECT_EQ(problems("include:\n  - a.yaml\n  - b.yaml\nnodes:\n  n: {kind: shell, command: x}"),
            R"(a.yaml:2: nodes: "n" is defined twice
hint: it is also at daysync.yaml:5; rename one
a.yaml:3: unknown key "workers" in an included file
hint: use one of: catch_up, params, defaults, connections, nodes
daysync.yaml:3: include: "b.yaml" is not a file
hint: paths are relative to this file; for a folder, write folder/*.yaml)");
}

TEST_F(Limits, SizeNestingAndAliasesAreRefusedPastTheirLimit) {
  EXPECT_EQ(problems(std::string(config_limits::file_bytes + 1, '#')),
            "daysync.yaml: the file is larger than 16 MiB\nhint: check the path, or split the file");
  const auto nested = [](std::size_t depth) {
    return "x-a: " + std::string(depth - 1, '[') + std::string(depth - 1, ']');
  };
  EXPECT_EQ(problems(nested(64)), "");
  for (const std::size_t depth : {65, 100'000}) {
    EXPECT_EQ(problems(nested(depth)),
              "daysync.yaml:1: lists and maps are nested more than 64 deep\nhint: look for brackets that are "
              "not closed");
  }
  std::string bomb = "x-0: &a0 x\n";
  std::string tower = bomb;
  for (int i = 1; i < 70; ++i) {
    bomb += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    tower += fmt::format("x-{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  EXPECT_EQ(problems(bomb),
            "daysync.yaml:20: the file stands for more than 2000000 values or 256 MiB\n"
            "hint: each alias counts as all that its anchor holds");
  EXPECT_THAT(problems(tower), HasSubstr("daysync.yaml:65: lists and maps are nested more than 64 deep"));
}

TEST_F(Limits, WhatManyNodesShareCountsForEach) {
  std::string yaml = "params: {p: " + std::string(config_limits::mebibyte, 'x') + "}\nnodes:\n";
  for (int i = 0; i < 300; ++i) yaml += fmt::format("  n{}: {{kind: shell, command: x}}\n", i);
  EXPECT_EQ(problems(yaml),
            "daysync.yaml:255: the configuration has more than 2000000 values or 256 MiB\n"
            "hint: aliases, params, defaults and scripts count once for each node that has them");
}

TEST_F(Limits, TheListOfProblemsEnds) {
  std::string yaml;
  for (int i = 0; i < 500; ++i) yaml += fmt::format("key{}: 1\n", i);
  const auto found = load(yaml).problems;
  ASSERT_EQ(found.size(), config_limits::problems + 1);
  EXPECT_EQ(found.back().message, "stopped after 200 problems");
}

TEST_F(Files, TheReferencesExampleLoadsWithNoWarning) {
  const auto page = read_file(checkout_path("docs/configuration.md"));
  const auto begin = page.find("```yaml\n") + 8;
  const auto example = page.substr(begin, page.find("```", begin) - begin);
  EXPECT_EQ(config(example).nodes.size(), 4);
  EXPECT_EQ(warnings(example), "");
}

}  // namespace
}  // namespace daysync::testing
