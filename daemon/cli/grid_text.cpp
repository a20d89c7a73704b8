#include "daemon/cli/grid_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "daemon/cli/document_text.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr std::size_t grid_cell_width = 3;
constexpr std::size_t fewest_grid_dates = 3;

struct GridLine {
  std::string node;  // the first of them
  std::size_t nodes = 1;
  std::string states;
  std::optional<std::int64_t> rows;
  std::string note;
  int urgency = 0;

  std::string label() const { return nodes == 1 ? node : fmt::format("{} and {} more", node, nodes - 1); }
  std::string rows_text() const { return rows ? with_commas(*rows) : ""; }
};

// Only what calls for attention is a capital.
std::string symbol_for(std::string_view state) {
  if (state.empty()) return ".";
  if (state == "succeeded") return "+";
  if (state == "failed") return "F";
  return state == "running" ? "R" : std::string(1, state.front());
}

int urgency_of(std::string_view state) {
  constexpr std::array<std::string_view, 5> rising{"waiting", "running", "held", "cancelled", "failed"};
  const auto* found = std::ranges::find(rising, state);
  return found == rising.end() ? 0 : static_cast<int>(found - rising.begin()) + 1;
}

class GridText {
 public:
  GridText(const Json& grid, const Terminal& terminal) : dates_(grid.at("dates")), terminal_(terminal) {
    for (const auto& item : grid.at("legend").items()) legend_[item.key().front()] = item.value();
    first_ = dates_.size() - 1;
    for (const Json& row : grid.at("nodes"))
      first_ = std::min(first_, row.at("states").get_ref<const std::string&>().find_first_not_of('.'));
  }

  std::string text(const Json& rows, std::size_t most_lines) {
    // What falls off the left edge may turn into a note, which takes room too.
    for (read(rows, most_lines); width() > terminal_.columns && shown_dates() > fewest_grid_dates;) {
      const std::size_t excess = (width() - terminal_.columns + grid_cell_width - 1) / grid_cell_width;
      first_ += std::min(excess, shown_dates() - fewest_grid_dates);
      read(rows, most_lines);
    }
    std::string text = headings();
    if (unlisted_ > 0) text += fmt::format("({} more; name some nodes, or raise --limit)\n", unlisted_);
    for (const GridLine& line : lines_) text += line_text(line);
    return text + legend_text();
  }

 private:
  std::size_t shown_dates() const { return dates_.size() - first_; }
  std::size_t width() const {
    return label_width_ + 1 + (shown_dates() * grid_cell_width) + 2 + rows_width_ + 2 + note_width_;
  }

  GridLine line_of(const Json& row) {
    GridLine line{.node = printable_line(field(row, "node")), .states = field(row, "states").substr(first_)};
    if (!row.at("rows").is_null()) line.rows = row.at("rows").get<std::int64_t>();
    for (const char letter : line.states) line.urgency = std::max(line.urgency, urgency_of(legend_[letter]));
    std::vector<std::string> notes;
    if (row.at("recurrence") != "normal") notes.push_back(field(row, "recurrence"));
    if (row.contains("once"))
      notes.emplace_back(row.at("once").at("state") == "succeeded" ? "once, done" : "once");
    if (row.contains("unfinished") && row.at("unfinished").at("bizdate") < dates_[first_]) {
      const Json& older = row.at("unfinished");
      notes.push_back(field(older, "bizdate") + " " + field(older, "state"));
      line.urgency = std::max(line.urgency, urgency_of(field(older, "state")));
    }
    line.note = joined(notes);
    return line;
  }

  void read(const Json& rows, std::size_t most_lines) {
    lines_.clear();
    std::map<std::string, std::size_t> places;
    for (const Json& row : rows) {
      GridLine line = line_of(row);
      const auto [place, added] = places.try_emplace(line.states + line.note, lines_.size());
      if (added || rows.size() <= most_lines) {
        lines_.push_back(std::move(line));
        continue;
      }
      GridLine& shared = lines_[place->second];
      ++shared.nodes;
      if (line.rows) shared.rows = shared.rows.value_or(0) + *line.rows;
    }
    if (rows.size() > most_lines) std::ranges::stable_sort(lines_, {}, &GridLine::urgency);
    const auto listed = lines_.end() - static_cast<std::ptrdiff_t>(std::min(lines_.size(), most_lines));
    unlisted_ = 0;
    for (auto line = lines_.begin(); line != listed; ++line) unlisted_ += line->nodes;
    lines_.erase(lines_.begin(), listed);
    label_width_ = rows_width_ = 4;
    note_width_ = 0;
    for (const GridLine& line : lines_) {
      label_width_ = std::max(label_width_, std::min(display_width(line.label()), terminal_.columns * 2 / 5));
      rows_width_ = std::max(rows_width_, line.rows_text().size());
      note_width_ = std::max(note_width_, line.note.size());
    }
  }

  // A month is named over its first day, and where it fits over the first column.
  std::string headings() const {
    std::string months;
    std::string days = padded("NODE", label_width_) + " ";
    for (std::size_t column = first_; column < dates_.size(); ++column) {
      const std::string date = dates_[column];
      if (column == first_ || date.ends_with("01")) {
        if (months.size() > days.size()) months.clear();
        months.resize(days.size() + 1, ' ');
        months += date.substr(0, 4) + "-" + date.substr(4, 2);
      }
      days += " " + date.substr(6);
    }
    return fmt::format("{}\n{}  {:>{}}\n", months, days, "ROWS", rows_width_);
  }

  std::string cell(char letter) { return terminal_.painted(symbol_for(legend_[letter]), legend_[letter]); }

  std::string line_text(const GridLine& line) {
    std::string text = padded(line.label(), label_width_) + " ";
    for (const char letter : line.states) text += "  " + cell(letter);
    text += fmt::format("  {:>{}}  {}", line.rows_text(), rows_width_, line.note);
    return text.erase(text.find_last_not_of(' ') + 1) + "\n";
  }

  std::string legend_text() {
    std::set<char> letters;
    for (const GridLine& line : lines_) letters.insert(line.states.begin(), line.states.end());
    std::string text;
    for (const char letter : letters) {
      text += fmt::format("{}{} {}", text.empty() ? "" : "  ", cell(letter),
                          legend_[letter].empty() ? "not run" : legend_[letter]);
    }
    return fmt::format("\n{}\n", text);
  }

  const Json& dates_;
  const Terminal& terminal_;
  std::map<char, std::string> legend_;
  std::size_t first_ = 0;  // of the dates that are shown
  std::vector<GridLine> lines_;
  std::size_t unlisted_ = 0;
  std::size_t label_width_ = 0;
  std::size_t rows_width_ = 0;
  std::size_t note_width_ = 0;
};

}  // namespace

std::string grid_text(const Json& grid, std::size_t most_lines, const Terminal& terminal) {
  return GridText(grid, terminal).text(grid.at("nodes"), most_lines);
}

}  // namespace daysync
