#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace daysync::testing {

struct Command {
  std::vector<std::string> argv;                          // a program with no slash is looked up in PATH
  std::map<std::string, std::optional<std::string>> env;  // on top of ours; nullopt removes a variable
  std::string input;
  std::filesystem::path directory;  // ours if empty
};

struct ProcessResult {
  int exit_code = 0;  // 128 + N after signal N; 127 if the program could not be started
  std::string out;
  std::string err;
};

// For failure messages: EXPECT_EQ(result.exit_code, 0) << result.
std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

// A child in the background. It is killed when this object goes, or the thread that made it.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  bool running();
  // Does nothing once the process has been seen to end.
  void signal(int number) const;
  ProcessResult wait();

  // What it has written so far.
  std::string out() const;
  std::string err() const;

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const;
  };
  using File = std::unique_ptr<std::FILE, CloseFile>;

  static File unnamed_file(const std::string& content);
  void reap(int options);

  // Files, unlike pipes, never block the child and need no reader.
  File out_;
  File err_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;
};

ProcessResult run_process(const Command& command);

// Its standard output. Throws, with all that it wrote, unless it exits with 0.
std::string output_of(const Command& command);

}  // namespace daysync::testing
