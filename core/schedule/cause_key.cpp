#include "core/schedule/cause_key.hpp"

#include <fmt/format.h>

#include <cctype>

namespace daysync::cause_key {
namespace {

// No node's name holds it.
constexpr char mark = '/';

// Only where it stands as a table's name does, since a table may be called `user`.
void erase_table_name(std::string& text, const std::string& name) {
  if (name.empty()) return;
  for (std::size_t at = text.find(name, 1); at != std::string::npos; at = text.find(name, at + 1)) {
    const std::string_view before(text.data(), at);
    const auto next = static_cast<unsigned char>(text[at + name.size()]);
    const bool begins = std::string_view(".'\"`").contains(before.back()) || before.ends_with("table ");
    if (begins && std::isalnum(next) == 0 && next != '_') text.erase(at, name.size());
  }
}

}  // namespace

std::string of_node(std::string_view node, std::string_view reason) {
  return fmt::format("{0}{1}{0}{2}", mark, node, without_numbers(reason));
}

std::string of_failure(const Node& node, std::string_view reason) {
  std::string text(reason);
  for (const TableRef* table : {&node.from, &node.to}) erase_table_name(text, table->slice.table.name);
  return of_node("", text);
}

bool is_derived(std::string_view key) {
  return key.starts_with(mark);
}

std::string without_numbers(std::string_view message) {
  std::string text;
  bool telling = false;  // the 2 of col2, or of an exit status, tells two faults apart
  for (const char c : message) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || telling) text += c;
    if (!digit) telling = std::isalpha(static_cast<unsigned char>(c)) != 0 || text.ends_with("status ");
  }
  return text;
}

}  // namespace daysync::cause_key
