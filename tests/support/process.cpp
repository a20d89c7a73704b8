#include "tests/support/process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ostream>
#include <system_error>

#include "core/error.hpp"
#include "tests/support/files.hpp"

namespace daysync::testing {
namespace {

[[noreturn]] void throw_errno(std::string_view call) {
  throw Error(ErrorCode::internal, fmt::format("{}: {}", call, std::generic_category().message(errno)));
}

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.env.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.env) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Opened anew, so that reading does not move the offset at which the child writes.
std::string content_of(std::FILE* file) {
  return read_file(fmt::format("/proc/self/fd/{}", fileno(file)));
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << "exit code " << result.exit_code << "\nstdout:\n"
                << result.out << "stderr:\n"
                << result.err;
}

void Process::CloseFile::operator()(std::FILE* file) const {
  static_cast<void>(std::fclose(file));
}

Process::File Process::unnamed_file(const std::string& content) {
  File file(fdopen(memfd_create("daysync-test", MFD_CLOEXEC), "a+"));
  if (!file) throw_errno("memfd_create");
  if (std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
      std::fflush(file.get()) != 0 || lseek(fileno(file.get()), 0, SEEK_SET) != 0) {
    throw_errno("write");
  }
  return file;
}

Process::Process(const Command& command) : out_(unnamed_file("")), err_(unnamed_file("")) {
  const File input = unnamed_file(command.input);
  std::vector<std::string> words = command.argv;
  std::vector<std::string> entries = environment_of(command);
  const std::vector<char*> argv = null_terminated(words);
  const std::vector<char*> envp = null_terminated(entries);
  const std::string failure = "cannot start " + words.at(0) + "\n";

  pid_ = fork();
  if (pid_ < 0) throw_errno("fork");
  if (pid_ > 0) return;
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && dup2(fileno(input.get()), STDIN_FILENO) >= 0 &&
      dup2(fileno(out_.get()), STDOUT_FILENO) >= 0 && dup2(fileno(err_.get()), STDERR_FILENO) >= 0 &&
      (command.directory.empty() || chdir(command.directory.c_str()) == 0)) {
    execvpe(argv[0], argv.data(), envp.data());
  }
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, failure.data(), failure.size());
  _exit(127);
}

Process::~Process() {
  if (!exit_code_ && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

void Process::reap(int options) {
  if (exit_code_) return;
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, options);
  if (ended < 0 && errno != EINTR) throw_errno("waitpid");
  if (ended == pid_) exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::running() {
  reap(WNOHANG);
  return !exit_code_;
}

void Process::signal(int number) const {
  if (!exit_code_ && kill(pid_, number) != 0) throw_errno("kill");
}

ProcessResult Process::wait() {
  while (!exit_code_) reap(0);
  return {.exit_code = *exit_code_, .out = out(), .err = err()};
}

std::string Process::out() const {
  return content_of(out_.get());
}

std::string Process::err() const {
  return content_of(err_.get());
}

ProcessResult run_process(const Command& command) {
  return Process(command).wait();
}

std::string output_of(const Command& command) {
  ProcessResult result = run_process(command);
  if (result.exit_code != 0) {
    throw Error(ErrorCode::internal, fmt::format("{} exited with {}:\n{}{}", command.argv.at(0),
                                                 result.exit_code, result.out, result.err));
  }
  return std::move(result.out);
}

}  // namespace daysync::testing
