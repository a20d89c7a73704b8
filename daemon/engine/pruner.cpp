#include "daemon/engine/pruner.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "daemon/system/service_log.hpp"

namespace daysync {
namespace {

constexpr std::int64_t runs_a_step = 100;
constexpr std::chrono::milliseconds step_pause(10);
constexpr std::chrono::hours pass_interval(1);

void remove_log(const std::filesystem::path& file) {
  if (::unlink(file.c_str()) == 0 || errno == ENOENT) return;
  const std::string cause = std::generic_category().message(errno);
  service_log(Severity::warning, fmt::format("cannot remove {}: {}", file.string(), cause));
}

}  // namespace

void Pruner::prompt(std::optional<int> retention_days) {
  const Instant now = wall_time();
  if (retention_days == retention_days_ && std::chrono::abs(now - began_) < pass_interval) return;
  retention_days_ = retention_days;
  began_ = now;
  next_step_.reset();
  if (retention_days) step(now - std::chrono::days(*retention_days));
}

void Pruner::step(Instant before) {
  try {
    sqlite::Transaction transaction = history_.transaction();
    const PruningStep pruned = history_.runs().prune(before, runs_a_step);
    // Before the commit, so that no crash leaves a log that nothing knows of.
    for (const std::int64_t run : pruned.removed) remove_log(folder_.log(run));
    transaction.commit();
    if (pruned.more) next_step_ = loop_.after(step_pause, [this, before] { step(before); });
  } catch (const Error& error) {
    service_log(Severity::warning, fmt::format("old runs were not removed: {}", error.what()));
  }
}

}  // namespace daysync
