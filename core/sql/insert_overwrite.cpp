#include "core/sql/insert_overwrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::string_view overwrite_form =
    "write: insert overwrite table T [partition (name=value, ...)] [(columns)] select ...";

std::optional<std::size_t> find_overwrite(SqlTokens tokens) {
  for (std::size_t index = 0; index < tokens.size(); index += tokens[index].width) {
    if (tokens[index].is("insert") && token_at_is(tokens, index + 1, {"overwrite"})) return index;
  }
  return std::nullopt;
}

bool opens_query(SqlTokens tokens) {
  while (token_at_is(tokens, 0, {"("})) tokens = tokens.subspan(1);
  return token_at_is(tokens, 0, {"select", "with", "values", "table"});
}

// Errs towards yes: a column or an alias may be taken for the table.
bool names_table(SqlTokens tokens, const TableName& table, const Dialect& dialect) {
  const auto is_named = [&](std::size_t index, std::string_view name) {
    return tokens[index].is_name() && equal_ignoring_case(tokens[index].name(dialect), name);
  };
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (!is_named(index, table.name) || (index > 0 && tokens[index - 1].is("as"))) continue;
    const bool qualified = index > 1 && tokens[index - 1].is(".");
    if (!qualified || table.schema.empty() || is_named(index - 2, table.schema)) return true;
  }
  return false;
}

// 20161114, 2016-11-14 or eu: one run of characters that no engine would compute.
bool is_bare_value(SqlTokens tokens) {
  std::size_t length = 0;
  for (const SqlToken& token : tokens) {
    const bool plain = token.kind == SqlToken::Kind::word || token.kind == SqlToken::Kind::member ||
                       token.kind == SqlToken::Kind::number || token.is_any({"-", ".", "/", ":"});
    if (!plain || token.is_any({"null", "current_date", "current_time", "current_timestamp"})) return false;
    length += token.text.size();
  }
  return length > 0 && length == text_of(tokens).size();
}

class OverwriteReader {
 public:
  OverwriteReader(SqlTokens statement, std::size_t insert, const Dialect& dialect)
      : with_(statement.first(insert)),
        rest_(statement.subspan(insert + 2)),
        line_(statement[insert].line),
        dialect_(dialect) {}

  InsertOverwrite read() && {
    if (!with_.empty() && !with_.front().is("with")) {
      refuse("follows something other than a WITH clause", "end the statement before it with a semicolon");
    }
    take("table");
    InsertOverwrite overwrite;
    overwrite.slice.table = read_table();
    if (take("partition")) overwrite.slice.partition = read_partition();
    if (token_at_is(rest_, 0, {"("}) && !opens_query(rest_)) overwrite.columns = read_columns();
    overwrite.select = read_select();
    overwrite.reads_target = names_table(with_, overwrite.slice.table, dialect_) ||
                             names_table(rest_, overwrite.slice.table, dialect_);
    return overwrite;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause, std::string_view hint = overwrite_form) const {
    refuse_sql(line_, fmt::format("insert overwrite {}", cause), std::string(hint));
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (rest_.empty()) refuse(fmt::format("ends where it needs {}", what));
    refuse(fmt::format("has \"{}\" where it needs {}", rest_.front().text, what));
  }

  bool take(std::string_view spelling) {
    if (!token_at_is(rest_, 0, {spelling})) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) expected(fmt::format("\"{}\"", symbol));
  }

  std::string read_name(std::string_view what) {
    if (rest_.empty() || !rest_.front().is_name() || rest_.front().is("select")) expected(what);
    std::string name = rest_.front().name(dialect_);
    if (name.empty()) expected(what);
    rest_ = rest_.subspan(1);
    return name;
  }

  std::string read_new_column() {
    std::string column = read_name("a column's name");
    if (!columns_.insert(column).second) refuse(fmt::format("names the column \"{}\" twice", column));
    return column;
  }

  TableName read_table() {
    TableName table{{}, read_name("a table's name")};
    if (take(".")) table = {table.name, read_name("a table's name")};
    if (take(".")) refuse("takes a table or schema.table, with no database before it");
    return table;
  }

  Partition read_partition() {
    Partition partition;
    expect("(");
    do {
      std::string column = read_new_column();
      if (token_at_is(rest_, 0, {",", ")"})) {
        refuse(fmt::format("gives no value for \"{}\", and dynamic partitions are not supported", column),
               fmt::format("a run replaces one partition: write partition ({}=${{bizdate}})", column));
      }
      expect("=");
      std::string value = read_value(column);
      partition.push_back({std::move(column), std::move(value)});
    } while (take(","));
    expect(")");
    return partition;
  }

  std::string read_value(std::string_view column) {
    const auto end =
        std::ranges::find_if(rest_, [](const SqlToken& token) { return token.is_any({",", ")"}); });
    const SqlTokens value(rest_.begin(), end);
    rest_ = rest_.subspan(value.size());
    if (is_bare_value(value)) return std::string(text_of(value));
    std::string text = quoted_constant(value).value_or("");
    if (text.empty()) {
      refuse(fmt::format("needs a constant for the partition column \"{}\"", column),
             "write a parameter such as ${yyyymmdd-1}, a number, or text in quotes that is not empty");
    }
    return text;
  }

  std::vector<std::string> read_columns() {
    std::vector<std::string> columns;
    expect("(");
    do {
      columns.push_back(read_new_column());
    } while (take(","));
    expect(")");
    return columns;
  }

  std::string read_select() const {
    if (!opens_query(rest_)) expected("a SELECT");
    const auto ends_statement = [](const SqlToken& token) { return token.is(";"); };
    if (find_overwrite(rest_) || std::ranges::any_of(rest_, ends_statement) ||
        std::ranges::any_of(with_, ends_statement)) {
      refuse("runs into another statement", "end each statement with a semicolon, outside all brackets");
    }
    if (with_.empty()) return std::string(text_of(rest_));
    // A query can have only one WITH, and not every engine lets brackets follow it.
    if (token_at_is(rest_, 0, {"with", "("})) {
      return fmt::format("{}\nselect * from ({}) as daysync_rows", text_of(with_), text_of(rest_));
    }
    return fmt::format("{}\n{}", text_of(with_), text_of(rest_));
  }

  SqlTokens with_;
  SqlTokens rest_;
  int line_;
  Dialect dialect_;
  std::set<std::string> columns_;
};

}  // namespace

std::optional<InsertOverwrite> parse_insert_overwrite(SqlTokens statement, const Dialect& dialect) {
  const auto insert = find_overwrite(statement);
  if (!insert) return std::nullopt;
  return OverwriteReader(statement, *insert, dialect).read();
}

}  // namespace daysync
