#include "daemon/cli/rendering.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/config/loader.hpp"
#include "core/text.hpp"
#include "daemon/cli/cause_text.hpp"
#include "daemon/cli/document_text.hpp"
#include "daemon/cli/grid_text.hpp"
#include "daemon/cli/instances_text.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/verification_text.hpp"
#include "daemon/import/import.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr std::size_t usual_grid_lines = 30;

std::string daemon_line(const Json& daemon) {
  if (daemon.is_null()) return "No daemon is running.\n";
  const std::string mode = field(daemon, "mode");
  if (mode == "foreground")
    return fmt::format("A run is going on in the foreground (pid {}).\n", field(daemon, "pid"));
  return fmt::format("The daemon is running (pid {}){}.\n", field(daemon, "pid"),
                     mode == "serving" ? ", with no schedule" : "");
}

std::string below_grid(const Json& document) {
  const Json& grid = document.at("grid");
  const BizDate last = *BizDate::parse(grid.at("dates").back().get<std::string>());
  const bool behind = last + 1 < *BizDate::parse(field(grid, "today"));
  return paragraphs({document.at("more").get<bool>() ? counts_line(document.at("counts")) : "",
                     chief_causes_text(document.at("causes")),
                     (behind ? fmt::format("No date after {} has run.\n", last.compact()) : "") +
                         daemon_line(document.at("daemon"))});
}

std::string render_grid(const Invocation& invocation, const Json& document) {
  if (!document.contains("grid") || document.at("instances").empty()) return "";
  const std::string limit = invocation.arguments.value("limit", std::to_string(usual_grid_lines));
  return grid_text(document.at("grid"), std::stoul(limit), Terminal::of(STDOUT_FILENO));
}

std::string render_status(const Json& document) {
  if (document.contains("grid") && !document.at("instances").empty()) return below_grid(document);
  TextTable parked({"NODE", "RECURRENCE"});
  for (const auto& item : document.at("recurrences").items()) parked.add({item.key(), item.value()});
  const Json& instances = document.at("instances");
  const std::string rest =
      document.at("more").get<bool>()
          ? counts_line(document.at("counts")) + "Not all are listed; name some nodes, or raise --limit.\n"
          : "";
  return paragraphs({instances.empty() ? "The configuration has no nodes.\n" : instance_table(instances),
                     rest, advice_on_trouble(instances), parked.text(), daemon_line(document.at("daemon"))});
}

std::string render_history(const Json& document) {
  TextTable table({"RUN", "NODE", "DATE", "TRY", "BY", "STARTED", "TOOK", "STATE", "ROWS", "REASON"});
  for (const Json& run : document.at("runs")) {
    const std::string started = field(run, "started_at");
    table.add({field(run, "run"), field(run, "node"), field(run, "bizdate"), field(run, "try"),
               field(run, "trigger"), started.substr(0, 10) + " " + started.substr(11, 8),
               duration_text(run.at("seconds")), field(run, "state"), field(run, "rows"),
               field(run, "reason")});
  }
  if (document.at("runs").empty()) return "No runs.\n";
  return paragraphs(
      {table.text(), document.at("more").get<bool>() ? "There are older runs; raise --limit.\n" : ""});
}

std::string render_logs(const Json& document) {
  if (!document.at("truncated").get<bool>()) return field(document, "log");
  return fmt::format("(only the end of {})\n{}", field(document, "file"), field(document, "log"));
}

std::string render_why(const Json& document) {
  const std::string causes = causes_text(document.at("causes"));
  if (document.at("instances").empty())
    return causes.empty() ? "Nothing has failed, and nothing is held back.\n" : causes;
  std::string text;
  for (const Json& instance : document.at("instances")) {
    const std::string_view indent = text.empty() ? "" : "  ";
    text += fmt::format("{}{} ({}): {}\n", indent, key_of(instance), field(instance, "state"),
                        field(instance, "reason"));
    if (causes.empty()) text += hint_line(instance, fmt::format("{}  ", indent));
  }
  const bool waits = document.at("instances").at(0).at("state") == "waiting";
  return paragraphs({text, causes, waits ? daemon_line(document.at("daemon")) : ""});
}

std::string render_check(const Json& document) {
  std::string text;
  std::map<std::string, int> alike;  // one missing grant fails many nodes
  for (const Json& probe : document.at("probes")) ++alike[field(probe, "message")];
  for (const Json& probe : document.at("probes")) {
    const std::string subject = probe.contains("node")
                                    ? field(probe, "location") + ": " + field(probe, "node")
                                    : "connection " + field(probe, "connection");
    if (!probe.at("ok").get<bool>()) {
      const int count = std::exchange(alike[field(probe, "message")], 0);
      if (count == 0) continue;
      text += fmt::format("{}{}: {}\n{}", subject, count > 1 ? fmt::format(" and {} more", count - 1) : "",
                          field(probe, "message"), hint_line(probe));
    } else if (probe.contains("met")) {
      text += fmt::format("{}: {}\n", subject, field(probe, "message"));
    } else if (!probe.contains("node")) {
      text += subject + ": ok\n";
    }
  }
  return text + fmt::format("{} is valid: {}, {}{}.\n", field(document, "file"),
                            counted(document.at("nodes"), "node"),
                            counted(document.at("connections"), "connection"),
                            document.at("ok").get<bool>() ? "" : "; but not all of it works on the servers");
}

std::string render_plan_step(const Json& step, int position) {
  std::string text = fmt::format("{}. {} ({}, {})", position, field(step, "node"), field(step, "kind"),
                                 field(step, "schedule"));
  if (step.at("recurrence") != "normal") text += ", " + field(step, "recurrence");
  text += step.at("off_day").get<bool>() ? ", an off day\n" : "\n";
  if (!step.at("after").empty()) text += fmt::format("   waits for {}\n", joined(step.at("after")));
  if (!step.at("after_previous").empty()) {
    text += fmt::format("   waits for the previous date of {}\n", joined(step.at("after_previous")));
  }
  if (const Json& wait = step.at("wait_for"); !wait.is_null()) {
    text += fmt::format("   waits up to {}, asking {} every {}: {}\n", field(wait, "timeout"),
                        field(wait, "connection"), field(wait, "every"), printable_line(field(wait, "sql")));
  }
  for (const Json& statement : step.at("statements")) {
    text += "   ";
    for (const char c : trimmed(statement.get_ref<const std::string&>())) {
      text += c;
      if (c == '\n') text += "   ";
    }
    text += '\n';
  }
  return text;
}

std::string render_plan(const Json& document) {
  std::string text = fmt::format("Business date {}\n", field(document, "bizdate"));
  int position = 0;
  for (const Json& step : document.at("steps")) text += "\n" + render_plan_step(step, ++position);
  return text;
}

std::string render_recurrence(const Json& document) {
  static const std::map<std::string, std::string> effects{{"normal", "go on too"},
                                                          {"paused", "will wait"},
                                                          {"skip-execution", "will be skipped too"},
                                                          {"dry-run", "will still run"}};
  const std::string recurrence = field(document, "recurrence");
  const Json& descendants = document.at("descendants");
  std::string text = "No node is changed.\n";
  if (!document.at("nodes").empty()) {
    text = fmt::format("{}: {}\n", some_of(document.at("nodes")), recurrence) +
           (descendants.empty()
                ? "No descendant is affected.\n"
                : fmt::format("These descendants {}: {}\n", effects.at(recurrence), some_of(descendants)));
  }
  for (const auto& item : document.at("still_parked").items()) {
    text += fmt::format("Left as {}, unless named: {}\n", item.key(), some_of(item.value()));
  }
  return text;
}

std::string render_alert_test(const Json& document) {
  std::string text;
  for (const auto& item : document.at("channels").items()) {
    const Json& answer = item.value();
    text +=
        fmt::format("{}: {}\n{}", item.key(), answer.at("ok").get<bool>() ? "sent" : field(answer, "reason"),
                    hint_line(answer, "  "));
  }
  return text;
}

std::string render_result(const Invocation& invocation, const Json& document) {
  const std::string& command = invocation.command;
  if (command == "help") return invocation.text;
  if (command == "version") return fmt::format("daysync {}\n", invocation.text);
  if (document.contains("left_alone")) return render_run(document);
  if (command == "logs" && document.contains("log")) return render_logs(document);
  if (command == "serve" || document.contains("error")) return "";
  if (command == "status") return render_status(document);
  if (command == "history") return render_history(document);
  if (command == "completion" || command == "manual") return field(document, "text");
  if (command == "why") return render_why(document);
  if (command == "init")
    return fmt::format("{}\n\nNext:\n{}\n", field(document, "message"), field(document, "hint"));
  if (command == "test-alert") return render_alert_test(document);
  if (command == "check") return render_check(document);
  if (command == "import") return render_import(document);
  if (command == "plan") return render_plan(document);
  if (command == "verify") return render_verification(document);
  if (command == "reload") {
    return fmt::format("Reloaded {} from {}.\n", counted(document.at("nodes"), "node"),
                       field(document, "file"));
  }
  if (document.contains("recurrence")) return render_recurrence(document);
  return document.at("instances").empty() ? "Nothing to cancel.\n" : instance_table(document.at("instances"));
}

std::string render_notices(const Json& document) {
  std::string text;
  for (const Json& notice : document.value("notices", Json::array())) {
    const std::string node = field(notice, "node");
    text += fmt::format("notice: {}{}\n{}", node.empty() ? "" : node + ": ", field(notice, "message"),
                        hint_line(notice));
  }
  return text;
}

std::string render_complaints(const Json& document) {
  std::string text;
  for (const Json& warning : document.value("warnings", Json::array())) {
    text += fmt::format("warning: {}\n", warning.get<std::string>());
  }
  for (const Json& problem : document.value("problems", Json::array())) {
    text += ConfigProblem{problem.at("file"), problem.at("line"), problem.at("message"), problem.at("hint")}
                .text();
    text += '\n';
  }
  if (!document.contains("error")) return text;
  const Json& error = document.at("error");
  return text + fmt::format("daysync: {}\n{}{}", field(error, "message"), hint_line(error),
                            render_notices(document));
}

void add_option_to_commands(std::string& text, const std::string& option) {
  constexpr std::string_view program = "daysync ";
  for (std::size_t at = text.find(program); at != std::string::npos; at = text.find(program, at)) {
    at += program.size();
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at);
    if (!is_command(std::string_view(text).substr(at, end - at))) continue;
    at = std::min(end, text.size());
    text.insert(at, option);
    at += option.size();
  }
}

}  // namespace

Rendering render_reply(const Invocation& invocation, const Json& document) {
  const std::string notices = document.contains("error") ? "" : render_notices(document);
  return {.out = paragraphs({render_grid(invocation, document),
                             printable(paragraphs({render_result(invocation, document), notices}))}),
          .err = printable(render_complaints(document))};
}

void add_config_option(Json& document, const std::string& file) {
  static const std::set<std::string> advisory{"hint", "reason", "mend", "message", "warnings"};
  const std::string option = " -c " + shell_word(file);
  for (const auto& item : document.items()) {
    Json& value = item.value();
    if (!advisory.contains(item.key())) {
      if (value.is_structured()) add_config_option(value, file);
      continue;
    }
    // Iterating over a string yields the string itself.
    for (Json& text : value) add_option_to_commands(text.get_ref<std::string&>(), option);
  }
}

}  // namespace daysync
