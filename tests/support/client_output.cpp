#include "tests/support/client_output.hpp"

#include <map>
#include <utility>

namespace daysync::testing {
namespace {

// Removes the text up to and including `end`, and returns what stood before it.
std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text = taken.size() < text.size() ? text.substr(taken.size() + 1) : std::string_view();
  return taken;
}

std::string without_entities(std::string_view text) {
  static const std::map<std::string_view, char> entities = {
      {"lt", '<'}, {"gt", '>'}, {"amp", '&'}, {"quot", '"'}};
  std::string plain;
  while (!text.empty()) {
    plain += take_until(text, '&');
    if (!text.empty()) plain += entities.at(take_until(text, ';'));
  }
  return plain;
}

}  // namespace

TextRows parse_client_csv(std::string_view text, std::string_view null_marker) {
  TextRows rows;
  TextRow row;
  std::string cell;
  bool quoted = false;
  char previous = '\n';
  for (const char c : text) {
    if (c == '"') {
      if (!quoted && previous == '"') cell += c;
      quoted = !quoted;
    } else if (quoted || (c != ',' && c != '\n')) {
      cell += c;
    } else {
      row.push_back(cell == null_marker ? TextCell() : TextCell(cell));
      cell.clear();
      if (c == '\n') rows.push_back(std::exchange(row, {}));
    }
    previous = c;
  }
  return rows;
}

TextRows parse_client_xml(std::string_view text) {
  TextRows rows;
  while (!text.empty()) {
    take_until(text, '<');
    const std::string_view tag = take_until(text, '>');
    if (tag == "row") {
      rows.emplace_back();
    } else if (tag.ends_with(R"(xsi:nil="true" /)")) {
      rows.back().emplace_back();
    } else if (tag.starts_with("field ")) {
      rows.back().emplace_back(without_entities(text.substr(0, text.find('<'))));
    }
  }
  return rows;
}

}  // namespace daysync::testing
