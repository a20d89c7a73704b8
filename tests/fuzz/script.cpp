#include "core/sql/lexer.hpp"
#include "core/sql/statements.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/parsers/fixtures.hpp"

namespace daysync {
namespace {

bool stays_in_brackets(const std::string& sql, const Dialect& dialect) {
  const std::string bracketed = "(" + sql + ")";
  const auto tokens = unless_refused([&] { return tokenize_sql(bracketed, dialect); });
  return tokens && tokens->front().width == tokens->size();
}

// No server takes such SQL, and in MySQL two minus signs become a comment once nothing follows them.
bool ends_in_minus(std::string_view sql) {
  return sql.ends_with('-');
}

void check_overwrite(const InsertOverwrite& overwrite, const Dialect& dialect) {
  require(stays_in_brackets(overwrite.select, dialect), "the select is safe in brackets");
  std::string clause;
  for (const auto& [column, value] : overwrite.slice.partition) {
    if (dialect.backslash_escapes && value.find('\\') != std::string::npos) return;
    clause += (clause.empty() ? " partition (" : ",") + dialect.quote(column) + "=" + dialect.literal(value);
  }
  const auto again = parse_script("insert overwrite table " + dialect.quote(overwrite.slice.table) + clause +
                                      (clause.empty() ? "" : ")") + " select 1",
                                  dialect);
  require(again.at(0).overwrite->slice == overwrite.slice, "the target reads back as it is quoted");
}

void check_script(std::string_view script, const Dialect& dialect) {
  if (const auto fragment = unless_refused([&] { return as_fragment(script, dialect); })) {
    require(stays_in_brackets(*fragment, dialect), "a fragment is safe in brackets");
    require(ends_in_minus(*fragment) || as_fragment(*fragment, dialect) == *fragment,
            "a fragment needs no more trimming");
  }
  const auto statements = unless_refused([&] { return parse_script(script, dialect); });
  if (!statements) return;
  std::size_t done = 0;
  int line = 1;
  for (const Statement& statement : *statements) {
    done = script.find(statement.text, done);
    require(done != std::string_view::npos && statement.line >= line,
            "statements are the script's, in order");
    done += statement.text.size();
    line = statement.line;
    if (ends_in_minus(statement.text)) continue;
    const auto alone = parse_script(statement.text, dialect);
    require(alone.size() == 1 && alone[0].text == statement.text, "a statement is one statement");
    if (statement.overwrite) check_overwrite(*statement.overwrite, dialect);
  }
}

}  // namespace
}  // namespace daysync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace daysync;
  for (const auto& dialect : {mysql_sql, postgres_sql, sqlite_sql})
    check_script(as_text(data, size), dialect);
  return 0;
}
