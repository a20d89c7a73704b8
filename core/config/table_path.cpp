#include "core/config/table_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/config/limits.hpp"
#include "core/config/probe.hpp"
#include "core/config/problems.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::size_t longest_path = 2000;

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
    if (rest[i] == quote && !rest.substr(i + 1).starts_with(quote)) {
      rest = trimmed(rest.substr(i + 1));
      return text;
    }
    if (rest[i] == quote) ++i;
    text += rest[i];
  }
  refuse_setting("a quote is not closed", "close it, or double a quote that is part of the text");
}

// Takes the text up to a separator that is in neither quotes nor a parameter, and the separator.
PathPiece take_piece(std::string_view& rest, std::string_view separators) {
  const auto at_end = [&] { return rest.empty() || separators.contains(rest.front()); };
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

TablePath split_path(std::string_view text) {
  if (text.contains("://")) {
    refuse_setting("expected a name, not a URL",
                   "define the URL under \"connections\", and use its name here");
  }
  if (text.size() > longest_path)
    refuse_setting(fmt::format("it is longer than {} bytes", longest_path), "name a table");
  TablePath parts;
  auto rest = text;
  for (bool more = true; more;) {
    auto piece = take_piece(rest, ".");
    if (piece.text.empty() || parts.size() == 3) {
      refuse_setting(cited(text) + " is not connection.table or connection.schema.table",
                     "put double quotes around a part that has a dot in it");
    }
    parts.push_back({std::move(piece.text), piece.quoted, piece.wildcard});
    more = piece.separator != 0;
  }
  return parts;
}

// Of the first bracket that is in no parameter.
std::size_t find_range(const PathPart& part) {
  const std::string_view text = part.text;
  for (std::size_t at = 0; at < text.size() && !part.quoted;
       at += std::max<std::size_t>(1, parameter_length(text.substr(at)))) {
    if (text[at] == '[') return at;
  }
  return std::string::npos;
}

struct NumberRange {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t digits = 0;  // the first number's, to which all are padded
  std::size_t length = 0;  // as written
};

// Of the [00-15] that `text` begins with.
NumberRange read_range(std::string_view text) {
  const auto close = text.find(']');
  const auto dash = text.substr(0, close).find('-');
  const auto read = [](std::string_view digits, std::size_t& number) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  const auto low = trimmed(text.substr(1, dash - 1));
  NumberRange range{.digits = low.size(), .length = close + 1};
  if (close == std::string_view::npos || dash == std::string_view::npos || !read(low, range.first) ||
      !read(trimmed(text.substr(dash + 1, close - dash - 1)), range.last) || range.last < range.first) {
    refuse_setting(cited(text) + " is not a range of numbers",
                   "write it like [00-15], the lower first; quote a name that really has [ in it");
  }
  return range;
}

}  // namespace

std::vector<TablePath> parse_table_paths(std::string_view text) {
  std::vector<TablePath> paths;
  for (std::vector<TablePath> pending{split_path(text)}; !pending.empty();) {
    TablePath path = std::move(pending.back());
    pending.pop_back();
    const auto part =
        std::ranges::find_if(path, [](const auto& one) { return find_range(one) != std::string::npos; });
    if (part == path.end()) {
      paths.push_back(std::move(path));
      continue;
    }
    const std::string written = part->text;
    const auto at = find_range(*part);
    const auto range = read_range(std::string_view(written).substr(at));
    if (range.last - range.first >= config_limits::shards - paths.size() - pending.size()) {
      refuse_setting(fmt::format("{} stands for more than {} tables", cited(text), config_limits::shards),
                     "split them between nodes");
    }
    for (auto left = range.last - range.first + 1; left-- > 0;) {
      part->text = fmt::format("{}{:0{}}{}", written.substr(0, at), range.first + left, range.digits,
                               written.substr(at + range.length));
      pending.push_back(path);
    }
  }
  return paths;
}

std::vector<std::string> parse_table_path(std::string_view text) {
  std::vector<std::string> parts;
  for (auto& part : split_path(text)) {
    if (part.wildcard || find_range(part) != std::string::npos) {
      refuse_setting(cited(text) + " is a pattern, and this takes one table",
                     "quote a name that really has *, ? or [ in it");
    }
    parts.push_back(std::move(part.text));
  }
  return parts;
}

Partition parse_partition(std::string_view text) {
  Partition partition;
  auto rest = text;
  for (bool more = true; more;) {
    auto column = take_piece(rest, "=,/");
    auto value = take_piece(rest, ",/");
    const bool stray_sign = !value.quoted && value.text.contains('=');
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
