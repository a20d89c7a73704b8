#include "daemon/cli/progress_display.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "daemon/cli/document_text.hpp"
#include "daemon/system/posix.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr double seconds_between_plain_counts = 10;
constexpr std::size_t most_runs_drawn = 12;
constexpr std::size_t most_failures_told = 3;
constexpr std::size_t progress_bar_width = 20;

std::string whole_duration(double seconds) {
  return seconds < 60 ? fmt::format("{}s", static_cast<int>(seconds)) : duration_text(seconds);
}

// No finer than an estimate deserves.
std::string time_left_text(const Json& seconds_left) {
  const double seconds = std::ceil(seconds_left.get<double>());
  if (seconds < 100) return fmt::format("about {:.0f}s left", std::max(seconds, 1.0));
  const auto minutes = std::llround(seconds / 60);
  return minutes < 60 ? fmt::format("about {}m left", minutes)
                      : fmt::format("about {}h{:02}m left", minutes / 60, minutes % 60);
}

std::string rate_text(double rows_a_second) {
  if (rows_a_second >= 1e6) return fmt::format("{:.1f}M/s", rows_a_second / 1e6);
  return rows_a_second >= 1e4 ? fmt::format("{:.0f}k/s", rows_a_second / 1e3)
                              : fmt::format("{:.0f}/s", rows_a_second);
}

std::string outcome_line(const Json& run) {
  std::string line = fmt::format("{} {}", key_of(run), field(run, "state"));
  if (run.at("state") == "failed") line += ": " + field(run, "reason");
  if (run.at("state") == "succeeded") {
    if (!run.at("rows").is_null())
      line += fmt::format(", {} row{}", with_commas(run.at("rows")), run.at("rows") == 1 ? "" : "s");
    line += " in " + duration_text(run.at("seconds"));
  }
  return printable_line(line);
}

std::string waiting_line(const Json& instance) {
  return printable_line(fmt::format("{}: {}", key_of(instance), field(instance, "reason")));
}

std::string totals_line(const Json& pulse, std::size_t columns) {
  const auto ended = pulse.at("ended").get<std::size_t>();
  const auto total = pulse.at("total").get<std::size_t>();
  std::string line = fmt::format("{}/{} ended", ended, total);
  if (pulse.at("failed") != 0) line += fmt::format(", {} failed", field(pulse, "failed"));
  line += ", " + whole_duration(pulse.at("seconds"));
  if (!pulse.at("seconds_left").is_null()) line += ", " + time_left_text(pulse.at("seconds_left"));
  if (total < 2 || columns < 70) return line;
  return fmt::format("[{:<{}}] {}", std::string(ended * progress_bar_width / total, '='), progress_bar_width,
                     line);
}

}  // namespace

ProgressDisplay::~ProgressDisplay() {
  write_all(STDERR_FILENO, erasure(Terminal::of(STDERR_FILENO)));
}

void ProgressDisplay::show(const Json& event) {
  const bool pulse = event.contains("pulse");
  if (!pulse && event.at("state") != "running") passes_.erase(event.at("run").get<std::int64_t>());
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  if (!terminal.interactive) {
    print_plainly(event);
  } else if (pulse) {
    draw(event, terminal);
  } else if (event.at("state") == "failed" && !drawn_widths_.empty() &&
             failures_told_.size() < most_failures_told && failures_told_.insert(event.at("reason")).second) {
    // Early enough to stop a long run for. The summary has them all.
    write_all(STDERR_FILENO, erasure(terminal) + terminal.painted(outcome_line(event), "failed") + "\n");
  }
}

void ProgressDisplay::print_plainly(const Json& event) {
  if (!event.contains("pulse")) {
    if (event.at("state") != "running" || event.at("rows").is_null())
      write_all(STDERR_FILENO, outcome_line(event) + "\n");
    return;
  }
  std::string text;
  if (const Json& waiting = event.at("waiting"); !waiting.is_null()) {
    const std::string line = waiting_line(waiting);
    if (std::exchange(wait_told_, line) != line) text = line + "\n";
  }
  const bool due = event.at("seconds") >= seconds_told_ + seconds_between_plain_counts;
  if (due) seconds_told_ = event.at("seconds");
  for (const Json& run : event.at("runs")) {
    const std::string figures = run_text(run);
    if (due && !run.at("rows").is_null())
      text += printable_line(fmt::format("{} running, {}", key_of(run), figures)) + "\n";
  }
  write_all(STDERR_FILENO, text);
}

void ProgressDisplay::draw(const Json& pulse, const Terminal& terminal) {
  // The last column and the last line are left free, so that nothing wraps or scrolls out of reach.
  const std::size_t columns = terminal.columns - 1;
  const std::size_t room = std::min(most_runs_drawn, std::max<std::size_t>(terminal.lines, 2) - 2);
  const Json& runs = pulse.at("runs");
  const std::size_t shown = runs.size() <= room ? runs.size() : std::max<std::size_t>(room, 1) - 1;
  std::size_t key_width = 0;
  for (std::size_t i = 0; i < shown; ++i) key_width = std::max(key_width, display_width(key_of(runs[i])));
  key_width = std::min(key_width, std::max(columns / 3, columns - std::min<std::size_t>(columns, 50)));

  std::vector<std::string> lines;
  lines.reserve(shown + 2);
  for (std::size_t i = 0; i < shown; ++i)
    lines.push_back(padded(printable_line(key_of(runs[i])), key_width) + "  " + run_text(runs[i]));
  if (room > 0 && shown < runs.size()) lines.push_back(fmt::format("and {} more", runs.size() - shown));
  // A reason is worth a few lines.
  const std::string reason = pulse.at("waiting").is_null() ? "" : waiting_line(pulse.at("waiting"));
  for (std::string_view rest = reason; !rest.empty() && lines.size() < std::min<std::size_t>(room, 3);)
    rest.remove_prefix(lines.emplace_back(clipped(rest, columns)).size());
  lines.push_back(totals_line(pulse, columns));

  std::string text = erasure(terminal);
  for (const std::string& line : lines) {
    const std::string_view fitted = clipped(line, columns);
    drawn_widths_.push_back(display_width(fitted));
    text.append(fitted).append("\n");
  }
  write_all(STDERR_FILENO, text);
}

// A terminal that has been made narrower has wrapped the lines.
std::string ProgressDisplay::erasure(const Terminal& terminal) {
  std::size_t lines = 0;
  for (const std::size_t width : std::exchange(drawn_widths_, {}))
    lines += std::max<std::size_t>(1, (width + terminal.columns - 1) / terminal.columns);
  return lines == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", lines);
}

std::string ProgressDisplay::run_text(const Json& run) {
  const auto seconds = run.at("seconds").get<double>();
  std::string text;
  if (!run.at("rows").is_null()) {
    const auto rows = run.at("rows").get<std::int64_t>();
    Pass& pass = passes_[run.at("run")];
    if (rows < pass.rows) pass = {.began = seconds, .first_rows = rows};
    pass.rows = rows;
    text = with_commas(rows) + " rows, ";
    if (seconds > pass.began)
      text += rate_text(static_cast<double>(rows - pass.first_rows) / (seconds - pass.began)) + ", ";
  }
  text += whole_duration(seconds);
  if (seconds < 1) return text;  // most are gone before it could be read
  if (!run.at("seconds_left").is_null()) return text + ", " + time_left_text(run.at("seconds_left"));
  const Json& usual = run.at("usual_seconds");
  if (usual.is_null()) return text + ", time left unknown";
  return seconds > usual.get<double>() + 2 ? text + ", usually " + duration_text(usual) : text;
}

}  // namespace daysync
