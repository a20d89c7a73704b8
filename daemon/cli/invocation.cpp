#include "daemon/cli/invocation.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

OptionSpec nodes_option(const char* help) {
  return {.spelling = "NODE", .argument = "nodes", .help = help, .takes = OptionSpec::Takes::nodes};
}

OptionSpec value_option(const char* spelling, const char* argument, const char* placeholder,
                        const char* help) {
  return {spelling, argument, help, OptionSpec::Takes::value, placeholder};
}

OptionSpec date_option(const char* help) {
  return value_option("-d,--date", "date", "DATE", help);
}

OptionSpec negative_flag(const char* spelling, const char* argument, const char* help) {
  return {.spelling = spelling, .argument = argument, .help = help, .flag_value = false};
}

std::vector<OptionSpec> run_options(bool rerun) {
  std::vector<OptionSpec> options{
      nodes_option("Default: all. A named node runs whatever its recurrence"),
      date_option("The business date, or the first of a range. Default: yesterday"),
      value_option("--to", "to", "DATE", "The last date of the range"),
      {"--only", "only", rerun ? "Leave out the descendants" : "Leave out the ancestors"},
      {"--force", "force", "Let the named nodes overwrite what would be kept"},
      value_option("--retries", "retries", "N",
                   "Tries after the first, for faults that may pass. Default: 0"),
      negative_flag("--no-wait", "wait", "Hand the runs to the daemon, and return")};
  if (rerun) {
    options.push_back(
        {"--failed", "failed", "Only what failed, and what it held back. Without --date, on any date"});
  }
  return options;
}

}  // namespace

std::vector<std::string> OptionSpec::spellings() const {
  std::vector<std::string> names;
  std::istringstream list(spelling);
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

const std::vector<OptionSpec>& common_options() {
  static const std::vector<OptionSpec> options{
      value_option("-c,--config", "config", "FILE",
                   "Default: $DAYSYNC_CONFIG, ./daysync.yaml, /etc/daysync/daysync.yaml"),
      {"--json", "json", "Print one JSON document"}};
  return options;
}

const std::vector<CommandSpec>& command_specs() {
  static const std::vector<CommandSpec> specs{
      {"init",
       "Write a configuration that copies a whole database; with no options, an example",
       {value_option("--from", "from", "URL", "The source. Its password can be in $DAYSYNC_FROM_PASSWORD"),
        value_option("--to", "to", "URL", "The warehouse. Its password can be in $DAYSYNC_TO_PASSWORD")},
       "daysync init --from mysql://sync@127.0.0.1/shop --to postgresql://etl@127.0.0.1/dw\n  daysync init"},
      {"serve",
       "Run the daemon: the schedule, and the API on STATE_DIR/daysync.sock",
       {negative_flag("--no-schedule", "schedule", "Run only what is asked for: no date falls due")},
       "daysync serve -c /etc/daysync/daysync.yaml"},
      {"run", "Run what has not yet succeeded on some dates, with its unfinished ancestors",
       run_options(false), "daysync run --date yesterday\n  daysync run --date 20161101 --to 20161114 oplog"},
      {"rerun", "Run again, with descendants and the later dates that build on it", run_options(true),
       "daysync rerun --failed\n  daysync rerun --date 20161114 users\n  daysync rerun --date 20161113 "
       "--only --force users"},
      {"status",
       "Show how each node stands, as a grid of nodes by dates",
       {nodes_option("Default: all"), date_option("List this date, with each node's reason"),
        value_option("--days", "days", "N", "The dates in the grid. Default: 14"),
        value_option("-n,--limit", "limit", "N",
                     "Lines at most. Default: 30 in the grid, 500 in a list, all with --json")},
       "daysync status\n  daysync status --days 31 'ods_*'\n  daysync status --date 20161114 --json"},
      {"history",
       "List runs, newest first",
       {nodes_option("Default: all"), date_option("Only this business date"),
        value_option("-n,--limit", "limit", "N", "Default: 50")},
       "daysync history users\n  daysync history --date 20161114 --json"},
      {"logs",
       "Print a run's log: its SQL, output and outcome",
       {nodes_option("The node, whose latest run is shown"),
        date_option("Its latest run of this date"),
        value_option("--run", "run", "N", "The run with this number, as `history` lists it"),
        {"-f,--follow", "follow", "Go on printing until the run ends"}},
       "daysync logs users --date 20161114\n  daysync logs --follow users\n  daysync logs --run 42"},
      {"why",
       "List the root causes of what is wrong, or follow one node down to its own",
       {nodes_option("The node. Default: list every root cause"),
        date_option("Default: its latest date if that is unfinished, else yesterday")},
       "daysync why\n  daysync why report --date 20161114"},
      {"check",
       "Validate the configuration",
       {{"--connect", "connect", "Also prove logins, grants, columns, keys and types, changing nothing"}},
       "daysync check --connect"},
      {"plan",
       "Show a date's order and SQL, changing nothing",
       {nodes_option("Default: all"), date_option("Default: yesterday")},
       "daysync plan --date 20161114 oplog"},
      {"verify",
       "Compare a date's tables with their sources, value by value",
       {nodes_option("Default: every copy and merge that is scheduled on that date"),
        date_option("Default: yesterday"),
        {"--repair", "repair", "Mend the mirrors that differ"}},
       "daysync verify --date yesterday\n  daysync verify --date 20161114 --repair users"},
      {"pause",
       "Hold a node's dates until `resume`; descendants wait",
       {nodes_option("The nodes")},
       "daysync pause users"},
      {"skip",
       "Skip a node's dates, and its descendants'; they are not made up",
       {nodes_option("The nodes")},
       "daysync skip oplog_history"},
      {"dry-run",
       "Pass a node's dates without running it; descendants run",
       {nodes_option("The nodes")},
       "daysync dry-run users"},
      {"resume", "Undo pause, skip or dry-run", {nodes_option("The nodes")}, "daysync resume users"},
      {"cancel",
       "Stop runs, with their queries on the servers, and drop those that wait",
       {nodes_option("The nodes"), date_option("Default: every open date"), {"--all", "all", "Every node"}},
       "daysync cancel users --date 20161114\n  daysync cancel --all"},
      {"mark-done",
       "Record a date as done without running it, so that descendants go on",
       {nodes_option("The nodes"), date_option("Default: yesterday"),
        value_option("--reason", "reason", "TEXT", "Why, for the history")},
       "daysync mark-done users --date 20161114 --reason 'loaded from the backup'"},
      {"test-alert",
       "Send a test message to the alert channels, and say how each answered",
       {value_option("--channel", "channel", "NAME", "Default: all")},
       "daysync test-alert --channel ops"},
      {"reload", "Make the daemon reread its file; a bad one changes nothing", {}, "daysync reload"},
      {"import",
       "Write a new configuration, ./daysync.yaml or -c FILE, from DataX and DataWorks jobs",
       {{"PATH", "paths", "Job files, or folders of .json files", OptionSpec::Takes::nodes},
        value_option("--to", "to", "URL", "The warehouse that takes the place of every writer's"),
        {"--param", "params", "A placeholder's value, like DataX's -D. May be repeated",
         OptionSpec::Takes::nodes, "NAME=VALUE"}},
       "daysync import jobs\n  daysync import orders.json --to sqlite:warehouse.db --param "
       "'dt=${yyyy-mm-dd}'"},
      {"completion",
       "Print the script that completes commands, options and node names",
       {value_option("SHELL", "shell", "", "bash, zsh or fish")},
       "source <(daysync completion bash)"},
      {"manual", "Print the man page", {}, "daysync manual | man -l -"},
  };
  return specs;
}

namespace {

void add_common_options(CLI::App& app, Invocation& invocation) {
  const OptionSpec& config = common_options().front();
  const OptionSpec& json = common_options().back();
  app.add_option_function<std::string>(
         config.spelling, [&invocation](const std::string& file) { invocation.config = file; }, config.help)
      ->type_name(config.placeholder);
  app.add_flag_callback(json.spelling, [&invocation] { invocation.json = true; }, json.help);
}

void add_spec_option(CLI::App& command, const OptionSpec& spec, Json& arguments) {
  const auto store = [&arguments, &spec](const auto& value) { arguments[spec.argument] = value; };
  if (spec.takes == OptionSpec::Takes::nodes) {
    command.add_option_function<std::vector<std::string>>(spec.spelling, store, spec.help)
        ->type_name(spec.placeholder)
        ->allow_extra_args(spec.spelling[0] != '-');
  } else if (spec.takes == OptionSpec::Takes::value) {
    command.add_option_function<std::string>(spec.spelling, store, spec.help)->type_name(spec.placeholder);
  } else {
    command.add_flag_callback(spec.spelling, [store, &spec] { store(spec.flag_value); }, spec.help);
  }
}

void describe_commands(CLI::App& app, Invocation& invocation) {
  app.set_version_flag("--version", "daysync " DAYSYNC_VERSION);
  add_common_options(app, invocation);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->column_width(24);
  for (const CommandSpec& spec : command_specs()) {
    CLI::App& command = *app.add_subcommand(spec.name, spec.help)->group("Commands");
    for (const OptionSpec& option : spec.options) add_spec_option(command, option, invocation.arguments);
    add_common_options(command, invocation);
    command.footer(fmt::format("Examples:\n  {}", spec.examples));
  }
  app.footer(std::string(program_notes) +
             "\nExamples:\n  daysync check --connect\n  daysync run --date yesterday\n  daysync status\n"
             "  daysync rerun --help");
}

[[noreturn]] void refuse_command_line(const CLI::App& app, const std::string& message) {
  if (!app.get_subcommands().empty()) {
    throw Error(ErrorCode::usage, message,
                fmt::format("daysync {} --help", app.get_subcommands()[0]->get_name()));
  }
  const std::vector<std::string> extra = app.remaining();
  if (extra.empty() || extra.front().starts_with('-'))
    throw Error(ErrorCode::usage, message, "daysync --help");
  std::vector<std::string> names;
  for (const CommandSpec& spec : command_specs()) names.push_back(spec.name);
  const std::string suggestion = did_you_mean(extra.front(), names);
  throw Error(ErrorCode::usage, fmt::format("there is no command \"{}\"", extra.front()),
              suggestion.empty() ? "daysync --help" : suggestion);
}

}  // namespace

void parse_command_line(std::span<char* const> words, Invocation& invocation) {
  CLI::App app(program_summary, "daysync");
  describe_commands(app, invocation);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    invocation.json = std::ranges::any_of(words, [](std::string_view word) { return word == "--json"; });
    if (error.get_exit_code() != 0) refuse_command_line(app, error.what());
    const bool version = dynamic_cast<const CLI::CallForVersion*>(&error) != nullptr;
    invocation.command = version ? "version" : "help";
    invocation.text = version ? DAYSYNC_VERSION : app.help();
    return;
  }
  if (app.get_subcommands().empty()) refuse_command_line(app, "name a command");
  invocation.command = app.get_subcommands().front()->get_name();
}

bool is_command(std::string_view word) {
  return std::ranges::find(command_specs(), word, &CommandSpec::name) != command_specs().end();
}

}  // namespace daysync
