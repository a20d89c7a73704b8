#include "core/config/table_path.hpp"

#include <algorithm>
#include <utility>

#include "core/config/probe.hpp"
#include "core/config/problems.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

struct PathPiece {
  std::string text;
  bool quoted = false;
  bool wildcard = false;
  char separator = 0;  // that ended it; 0 at the end of the text
};

// Takes the quoted text that `rest` begins with. A doubled quote stands for one.
std::string take_quoted(std::string_view& rest) {
  const char quote = rest.front();
  std::string text;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == quote && (++i == rest.size() || rest[i] != quote)) {
      rest = trimmed(rest.substr(i));
      return text;
    }
    text += rest[i];
  }
  refuse_setting("a quote is not closed", "close it, or double a quote that is part of the text");
}

// Takes the text up to a separator that is in neither quotes nor a parameter, and the separator.
PathPiece take_piece(std::string_view& rest, std::string_view separators) {
  const auto at_end = [&] { return rest.empty() || separators.find(rest.front()) != std::string_view::npos; };
  PathPiece piece;
  rest = trimmed(rest);
  if (rest.find_first_of("\"'`") == 0) {
    piece.quoted = true;
    piece.text = take_quoted(rest);
    if (!at_end())
      refuse_setting("text follows a closing quote", "put the quotes around one whole name or value");
  }
  while (!at_end()) {
    const auto length = std::max<std::size_t>(1, parameter_length(rest));
    piece.wildcard = piece.wildcard || rest.front() == '*' || rest.front() == '?';
    piece.text += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  if (!piece.quoted) piece.text = std::string(trimmed(piece.text));
  if (!rest.empty()) {
    piece.separator = rest.front();
    rest.remove_prefix(1);
  }
  return piece;
}

}  // namespace

std::vector<std::string> parse_table_path(std::string_view text) {
  if (text.find("://") != std::string_view::npos) {
    refuse_setting("expected a name, not a URL",
                   "define the URL under \"connections\", and use its name here");
  }
  std::vector<std::string> parts;
  auto rest = text;
  for (bool more = true; more;) {
    auto piece = take_piece(rest, ".");
    if (piece.wildcard) {
      refuse_setting(cited(text) + " is a pattern, and a node takes one table",
                     "write a node for each table; quote a name that really has * or ? in it");
    }
    if (piece.text.empty() || parts.size() == 3) {
      refuse_setting(cited(text) + " is not connection.table or connection.schema.table",
                     "put double quotes around a part that has a dot in it");
    }
    parts.push_back(std::move(piece.text));
    more = piece.separator != 0;
  }
  return parts;
}

Partition parse_partition(std::string_view text) {
  Partition partition;
  auto rest = text;
  for (bool more = true; more;) {
    auto column = take_piece(rest, "=,/");
    auto value = take_piece(rest, ",/");
    const bool stray_sign = !value.quoted && value.text.find('=') != std::string::npos;
    if (column.separator != '=' || column.text.empty() || value.text.empty() || stray_sign) {
      refuse_setting(cited(text) + " is not name=value",
                     "write it like ds=${bizdate} or ds=${bizdate},region=eu, with quotes around a value "
                     "that has , / or = in it");
    }
    partition.push_back({std::move(column.text), std::move(value.text)});
    more = value.separator != 0;
  }
  return partition;
}

}  // namespace daysync
