#include "daemon/worker/shell_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <set>
#include <vector>

#include "core/text.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

constexpr int not_executable_status = 126;
constexpr int not_found_status = 127;

// Cuts a command's output into lines for the log, in bounded memory and on bounded disk.
class CommandOutput {
 public:
  CommandOutput(const RunLog& log, const PasswordMask& mask) : log_(log), mask_(mask) {}

  // False at the end of the stream.
  bool read(const Descriptor& pipe) {
    const bool open = read_available(pipe.get(), pending_);
    if (const std::size_t end = pending_.rfind('\n'); end != std::string::npos) {
      write_lines(mask_.apply(std::string_view(pending_).substr(0, end)));
      pending_.erase(0, end + 1);
    }
    if (pending_.size() > longest_line) cut_long_line();
    return open;
  }

  // Takes what the pipe holds now, though a process left in the background may go on writing.
  void finish(const Descriptor& pipe) {
    int size = 0;
    checked(::ioctl(pipe.get(), FIONREAD, &size), "read the command's output");
    for (; size > 0 && read(pipe); size -= 65536) {
    }
    if (!pending_.empty()) write_lines(mask_.apply(pending_));
  }

  std::string last_line() const { return std::string(clipped(printable_line(last_line_), 300)); }

 private:
  static constexpr std::size_t longest_line = 65536;
  static constexpr std::size_t most_logged = 64 << 20;

  // Holds back the end, where a password may have begun.
  void cut_long_line() {
    constexpr std::size_t held_back = 4096;
    pending_ = mask_.apply(pending_);
    if (pending_.size() <= held_back) return;
    write_lines(std::string_view(pending_).substr(0, pending_.size() - held_back));
    pending_.erase(0, pending_.size() - held_back);
  }

  void write_lines(std::string_view text) {
    for (std::size_t begin = 0; begin <= text.size();) {
      const std::size_t end = std::min(text.find('\n', begin), text.size());
      write_line(text.substr(begin, end - begin));
      begin = end + 1;
    }
  }

  void write_line(std::string_view line) {
    constexpr std::size_t prefix_size = 23;
    if (!trimmed(line).empty()) last_line_ = trimmed(line);
    if (logged_ > most_logged) return;
    log_.write(fmt::format("| {}", line));
    logged_ += prefix_size + line.size();
    if (logged_ > most_logged) log_.write("the output has passed 64 MiB, and the rest is left out");
  }

  const RunLog& log_;
  const PasswordMask& mask_;
  std::string pending_;
  std::string last_line_;
  std::size_t logged_ = 0;
};

std::vector<std::string> shell_environment(const ShellCall& call, const Config& config) {
  std::set<std::string_view> withheld{
      "NOTIFY_SOCKET",          "WATCHDOG_USEC",   "WATCHDOG_PID",   "JOURNAL_STREAM",  "INVOCATION_ID",
      "SYSTEMD_EXEC_PID",       "MAINPID",         "LISTEN_FDS",     "LISTEN_PID",      "LISTEN_FDNAMES",
      "CREDENTIALS_DIRECTORY",  "STATE_DIRECTORY", "LOGS_DIRECTORY", "CACHE_DIRECTORY", "RUNTIME_DIRECTORY",
      "CONFIGURATION_DIRECTORY"};
  for (const auto& [name, connection] : config.connections) withheld.insert(connection.password_env);
  for (const AlertChannel& channel : config.alerts) withheld.insert({channel.url.env, channel.secret.env});
  if (config.web) withheld.insert(config.web->kept.env);
  std::vector<std::string> variables;
  for (const auto& [name, value] : call.variables) {
    withheld.insert(name);
    variables.push_back(name + "=" + value);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!withheld.contains(variable.substr(0, variable.find('=')))) variables.emplace_back(variable);
  }
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Not posix_spawn, which cannot make the shell die with its parent.
pid_t start_shell(const ShellCall& call, const Config& config, const Descriptor& output) {
  std::vector<std::string> arguments{"sh", "-c", call.command};
  std::vector<std::string> environment = shell_environment(call, config);
  const std::vector<char*> argument_pointers = pointers_to(arguments);
  const std::vector<char*> environment_pointers = pointers_to(environment);
  const Descriptor directory = open_file(call.directory, O_PATH | O_DIRECTORY);
  const sigset_t no_signals = signal_set({});
  const pid_t parent = ::getpid();

  const pid_t pid = checked(::fork(), "start a shell");
  if (pid > 0) return pid;
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  if (::dup2(output.get(), STDOUT_FILENO) >= 0 && ::dup2(output.get(), STDERR_FILENO) >= 0 &&
      ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent && ::fchdir(directory.get()) == 0 &&
      ::sigprocmask(SIG_SETMASK, &no_signals, nullptr) == 0) {
    ::execve("/bin/sh", argument_pointers.data(), environment_pointers.data());
  }
  write_all(STDERR_FILENO,
            errno == E2BIG ? "the command is too long\n" : "cannot start /bin/sh in its folder\n");
  ::_exit(not_executable_status);
}

int wait_for_shell(pid_t shell, const Descriptor& pipe, CommandOutput& output,
                   const std::atomic<bool>& stopping) {
  const sigset_t child_signal = signal_set({SIGCHLD});
  const Descriptor exits(checked(::signalfd(-1, &child_signal, SFD_NONBLOCK | SFD_CLOEXEC), "watch a shell"));
  std::array<pollfd, 2> events{{{.fd = pipe.get(), .events = POLLIN}, {.fd = exits.get(), .events = POLLIN}}};
  std::optional<int> result;
  while (!result || (stopping && events[0].fd >= 0)) {
    if (::poll(events.data(), events.size(), -1) < 0 && errno != EINTR) throw_errno("watch a shell");
    if (events[0].revents != 0 && !output.read(pipe)) events[0].fd = -1;
    if (events[1].revents == 0) continue;
    std::string signal_details;
    read_available(exits.get(), signal_details);
    int status = 0;
    if (!result && checked(::waitpid(shell, &status, WNOHANG), "wait for a shell") == shell) result = status;
  }
  output.finish(pipe);
  return *result;
}

}  // namespace

void run_shell_command(const ShellCall& call, const Config& config, const RunLog& log,
                       const PasswordMask& mask, const std::atomic<bool>& stopping) {
  Pipe pipe = open_pipe();
  const pid_t shell = start_shell(call, config, pipe.writer);
  pipe.writer = {};
  CommandOutput output(log, mask);
  const int status = wait_for_shell(shell, pipe.reader, output, stopping);
  if (status == 0) return;

  std::string reason = "the command " + describe_wait_status(status);
  if (const std::string line = output.last_line(); !line.empty()) reason += ": " + line;
  const bool never_started = WIFEXITED(status) && (WEXITSTATUS(status) == not_executable_status ||
                                                   WEXITSTATUS(status) == not_found_status);
  throw Error(never_started ? ErrorCode::rejected : ErrorCode::unavailable, reason, call.hint);
}

}  // namespace daysync
