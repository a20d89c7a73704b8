#include "daemon/system/service_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

struct ServiceLogger {
  std::unique_ptr<spdlog::logger> logger;
  bool journal = false;
};

ServiceLogger& service_logger() {
  static ServiceLogger instance;
  return instance;
}

bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

spdlog::level::level_enum spdlog_level(Severity severity) {
  if (severity == Severity::error) return spdlog::level::err;
  return severity == Severity::warning ? spdlog::level::warn : spdlog::level::info;
}

}  // namespace

void open_service_log() {
  auto& [logger, journal] = service_logger();
  journal = stderr_is_journal();
  logger =
      std::make_unique<spdlog::logger>("daysync", std::make_shared<spdlog::sinks::stderr_color_sink_st>());
  logger->set_pattern(journal ? "%v" : "%Y-%m-%d %H:%M:%S %^%-7l%$ %v");
}

void service_log(Severity severity, std::string_view message) {
  const auto& [logger, journal] = service_logger();
  if (!logger) return;
  // The journal adds the time itself, and takes the priority from a prefix.
  const std::string prefix = journal ? fmt::format("<{}>", static_cast<int>(severity)) : "";
  logger->log(spdlog_level(severity), "{}{}", prefix, printable_line(message));
}

}  // namespace daysync
