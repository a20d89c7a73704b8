#include "core/sql/dialect.hpp"

namespace daysync {
namespace {

std::string enclose(std::string_view text, char mark, bool double_backslashes) {
  std::string result(1, mark);
  for (const char c : text) result.append(c == mark || (c == '\\' && double_backslashes) ? 2 : 1, c);
  return result + mark;
}

}  // namespace

std::string Dialect::quote(std::string_view name) const {
  return enclose(name, name_quote, false);
}

std::string Dialect::quote(const TableName& table) const {
  return table.schema.empty() ? quote(table.name) : quote(table.schema) + "." + quote(table.name);
}

std::string Dialect::literal(std::string_view text) const {
  return enclose(text, '\'', backslash_escapes);
}

}  // namespace daysync
