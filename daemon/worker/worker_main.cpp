#include "daemon/worker/worker_main.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>
#include "core/job/shared_cause.hpp"

namespace daysync {
namespace {

constexpr int worker_channel_descriptor = 3;
constexpr int worker_turn_descriptor = 4;
constexpr unsigned stop_deadline_seconds = 4;

void keep_only_descriptors(int channel, int turn_lock) {
  constexpr std::string_view action = "set up a worker's descriptors";
  // Either may be sitting in the other's place.
  const int channel_copy = checked(::fcntl(channel, F_DUPFD, worker_turn_descriptor + 1), action);
  const int turn_copy = checked(::fcntl(turn_lock, F_DUPFD, worker_turn_descriptor + 1), action);
  checked(::dup3(channel_copy, worker_channel_descriptor, O_CLOEXEC), action);
  checked(::dup3(turn_copy, worker_turn_descriptor, O_CLOEXEC), action);
  ::closefrom(worker_turn_descriptor + 1);
  const Descriptor nothing = open_file("/dev/null", O_RDWR);
  checked(::dup2(nothing.get(), STDIN_FILENO), action);
  checked(::dup2(nothing.get(), STDOUT_FILENO), action);
}

void leave_parent(pid_t parent) {
  constexpr std::string_view action = "set up a worker";
  // A session and not just a group: a command that prompts on the terminal then fails, and does not hang.
  checked(::setsid(), action);
  const sigset_t awaited = signal_set({SIGTERM, SIGCHLD});
  checked(::sigprocmask(SIG_SETMASK, &awaited, nullptr), action);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGALRM}) std::signal(number, SIG_DFL);
  checked(::prctl(PR_SET_NAME, "daysync-worker"), action);
  checked(::prctl(PR_SET_PDEATHSIG, SIGTERM), action);
  if (::getppid() != parent) ::_exit(EXIT_FAILURE);
}

// The engine clears the group too, but it may be dead.
[[noreturn]] void end_worker(const ProcessHost& host, int status) {
  if (host.ran_command()) ::kill(0, SIGKILL);
  ::_exit(status);
}

[[noreturn]] void stop_on_sigterm(ProcessHost& host, std::atomic_flag& ending) {
  const sigset_t term = signal_set({SIGTERM});
  while (::sigwaitinfo(&term, nullptr) < 0) {
  }
  ending.test_and_set();
  ::alarm(stop_deadline_seconds);
  host.stop();
  end_worker(host, 128 + SIGTERM);
}

// Nothing once the engine has no more for it.
std::optional<Job> await_job(const Config& config) {
  write_all(worker_channel_descriptor, encode(Report{.idle = true}));
  std::string line;
  while (!line.ends_with('\n')) {
    if (!read_available(worker_channel_descriptor, line)) return std::nullopt;
  }
  return decode_job(line, config);
}

Outcome outcome_of_task(const Task& task, ProcessHost& host) {
  try {
    return task.work(host);
  } catch (const std::exception& exception) {
    return failure_of(as_error(exception), task.config);
  }
}

void do_task_and_later_jobs(const Task& task, ProcessHost& host) {
  for (Outcome outcome = outcome_of_task(task, host); host.send_outcome(outcome, task.may_linger);) {
    const std::optional<Job> job = await_job(task.config);
    if (!job) {
      host.close_warehouses();
      return;
    }
    host.begin(*job);
    outcome = run_job(*job, host);
  }
}

}  // namespace

void worker_main(const Task& task, pid_t parent, int channel, int turn_lock) noexcept {
  try {
    leave_parent(parent);
    keep_only_descriptors(channel, turn_lock);
    ProcessHost host(
        task.config,
        task.log.empty() ? RunLog() : RunLog(task.log, task.config.zone, RunLog::Opening::append),
        [](const Report& report) { write_all(worker_channel_descriptor, encode(report)); });
    std::atomic_flag ending;
    std::thread(stop_on_sigterm, std::ref(host), std::ref(ending)).detach();
    do_task_and_later_jobs(task, host);
    while (ending.test()) ::pause();  // the other thread ends the process, once the servers have been told
    end_worker(host, EXIT_SUCCESS);
  } catch (const std::exception& exception) {
    write_all(STDERR_FILENO, std::string("daysync worker: ") + exception.what() + "\n");
    ::_exit(EXIT_FAILURE);
  }
}

}  // namespace daysync
