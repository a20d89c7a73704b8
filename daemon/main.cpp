#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <span>

#include "daemon/api/documents.hpp"
#include "daemon/cli/completion.hpp"
#include "daemon/cli/execution.hpp"
#include "daemon/cli/rendering.hpp"

namespace daysync {
namespace {

void prepare_process() {
  // Otherwise a file that is opened later would take a closed stream's number, and its output.
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    if (::fcntl(number, F_GETFD) < 0) checked(::open("/dev/null", O_RDWR), "open /dev/null");
  }
  // A reader that leaves, or a file that reaches its limit, is an error of one write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
}

int exit_code_for(const Json& document) {
  if (document.at("ok").get<bool>()) return 0;
  if (!document.contains("error")) return 1;
  const auto code = document.at("error").at("code").get<std::string>();
  return code == to_string(ErrorCode::usage) || code == to_string(ErrorCode::config) ? 2 : 1;
}

int run_command_line(std::span<char* const> words) {
  Invocation invocation;
  Json document;
  try {
    prepare_process();
    if (words.size() > 1 && words[1] == completion_request)
      return write_all(STDOUT_FILENO, completions(words.subspan(2))) ? 0 : 1;
    parse_command_line(words, invocation);
    document = execute(invocation);
  } catch (const std::exception& exception) {
    document = error_document(as_error(exception));
  }
  if (invocation.config) add_config_option(document, *invocation.config);
  const Rendering text =
      invocation.json ? Rendering{.out = json_line(document, 2)} : render_reply(invocation, document);
  if (!write_all(STDOUT_FILENO, text.out) && errno != EPIPE) throw_errno("write to standard output");
  write_all(STDERR_FILENO, text.err);
  return exit_code_for(document);
}

}  // namespace
}  // namespace daysync

int main(int count, char** words) {
  try {
    return daysync::run_command_line({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& exception) {
    for (const char* part : {"daysync: ", exception.what(), "\n"}) daysync::write_all(STDERR_FILENO, part);
    return 1;
  }
}
