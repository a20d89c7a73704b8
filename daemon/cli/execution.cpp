#include "daemon/cli/execution.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "core/config/state_dir.hpp"
#include "daemon/api/api.hpp"
#include "daemon/api/documents.hpp"
#include "daemon/api/file_commands.hpp"
#include "daemon/api/server_checks.hpp"
#include "daemon/api/verification.hpp"
#include "daemon/cli/completion.hpp"
#include "daemon/cli/hosting.hpp"
#include "daemon/cli/log_following.hpp"
#include "daemon/cli/man_page.hpp"
#include "daemon/cli/progress_display.hpp"
#include "daemon/connectors.hpp"
#include "daemon/import/import.hpp"
#include "daemon/setup/init.hpp"

namespace daysync {
namespace {

// For an engine that is starting or stopping, or a brief command that has the folder.
constexpr std::chrono::seconds folder_patience(90);
constexpr std::chrono::milliseconds folder_retry_interval(20);
constexpr int longest_status_table = 500;
constexpr int usual_status_days = 14;

// Someone who presses Ctrl-C may well think that it stopped the runs.
void explain_interruption(int number) {
  write_all(STDERR_FILENO, "\nThe runs go on in the daemon. The command `cancel` stops them.\n");
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// With the arguments that suit a person who reads the reply.
Invocation for_its_reader(Invocation invocation) {
  // Under cron or in a script, nobody sees a failure unless an alert tells of it.
  if (access_for(invocation.command) == Access::run && ::isatty(STDERR_FILENO) != 0) {
    invocation.arguments["watched"] = true;
  }
  if (invocation.json) return invocation;
  if (access_for(invocation.command) == Access::run) invocation.arguments["pulse"] = true;
  if (invocation.command != "status") return invocation;
  Json& arguments = invocation.arguments;
  if (!arguments.contains("date")) arguments.emplace("days", usual_status_days);
  arguments.emplace("limit", longest_status_table);
  return invocation;
}

// Nothing if no engine listens there.
std::optional<Json> call_running_engine(const StateFolder& folder, const Invocation& invocation) {
  ProgressDisplay display;
  return call_through_socket(folder, invocation.command, for_its_reader(invocation).arguments,
                             [&](const Json& event) {
                               if (std::signal(SIGINT, explain_interruption) == SIG_IGN)
                                 std::signal(SIGINT, SIG_IGN);
                               display.show(event);
                             });
}

Json call_engine(const StateFolder& folder, const std::shared_ptr<const Config>& config,
                 const std::vector<ConfigProblem>& problems, const Invocation& invocation) {
  const std::optional<Access> access = access_for(invocation.command);
  ProgressDisplay display;
  const ProgressHandler progress = [&](const Json& event) { display.show(event); };
  const auto deadline = std::chrono::steady_clock::now() + folder_patience;
  while (std::chrono::steady_clock::now() < deadline) {
    if (auto reply = call_running_engine(folder, invocation)) return std::move(*reply);
    if (!config) return problems_document(problems);
    if (access == Access::daemon) {
      throw Error(ErrorCode::conflict, "no daemon is running on " + folder.path().string(),
                  "start one with `daysync serve`; one that has another state_dir must be restarted");
    }
    folder.become_owner();
    if (auto reply = call_in_process(config, for_its_reader(invocation), progress)) return std::move(*reply);
    std::this_thread::sleep_for(folder_retry_interval);
  }
  throw folder.taken();
}

Json verify(const std::shared_ptr<const Config>& config, const Invocation& invocation) {
  const StateFolder folder(config->state_dir);
  folder.become_owner();
  folder.create();  // for scratch files
  return verify_nodes(*config, invocation.arguments, [&](Json arguments) {
    Invocation rerun{.command = "rerun", .arguments = std::move(arguments), .json = invocation.json};
    return call_engine(folder, config, {}, rerun);
  });
}

}  // namespace

std::filesystem::path find_config_file(const Invocation& invocation) {
  if (invocation.config) return *invocation.config;
  if (const char* named = std::getenv("DAYSYNC_CONFIG"); named != nullptr && *named != '\0') return named;
  if (::access("daysync.yaml", F_OK) == 0) return "daysync.yaml";
  const char* system_file = "/etc/daysync/daysync.yaml";
  if (::access(system_file, F_OK) == 0 || errno != ENOENT) return system_file;
  throw Error(ErrorCode::config, "there is no ./daysync.yaml and no /etc/daysync/daysync.yaml",
              "name the configuration with -c FILE or $DAYSYNC_CONFIG, or write one with `daysync init`");
}

Json execute(const Invocation& invocation) {
  const std::string& command = invocation.command;
  if (command == "help" || command == "version") return {{"ok", true}, {command, invocation.text}};
  if (command == "import")
    return import_jobs(invocation.arguments, invocation.config.value_or("daysync.yaml"), all_connectors());
  if (command == "manual") return {{"ok", true}, {"text", man_page()}};
  if (command == "completion")
    return {{"ok", true}, {"text", completion_script(invocation.arguments.value("shell", ""))}};
  if (invocation.arguments.contains("follow")) return follow_log(invocation, execute);
  if (command == "init") return init_file(invocation.config.value_or("daysync.yaml"), invocation.arguments);
  const std::filesystem::path file = find_config_file(invocation);
  const std::optional<Access> access = access_for(command);
  const auto skimmed = access ? skim_state_dir(file) : std::nullopt;
  if (auto reply = skimmed ? call_running_engine(StateFolder(*skimmed), invocation) : std::nullopt) {
    return std::move(*reply);
  }
  LoadedConfig loaded = load_config(file, all_connectors());
  if (loaded.config && loaded.config->blueprint && (command == "plan" || command == "verify"))
    loaded = with_present_tables(*loaded.config);
  const auto config = loaded.config ? std::make_shared<const Config>(std::move(*loaded.config)) : nullptr;
  if (access && loaded.state_dir) {
    return call_engine(StateFolder(*loaded.state_dir), config, loaded.problems, invocation);
  }
  if (!config) return problems_document(loaded.problems);
  if (command == "check") return check_file(*config, invocation.arguments);
  if (command == "plan") return plan_file(*config, invocation.arguments);
  if (command == "verify") return verify(config, invocation);
  StateFolder(config->state_dir).become_owner();
  serve(config, invocation.arguments.value("schedule", true));
  return {{"ok", true}};
}

}  // namespace daysync
