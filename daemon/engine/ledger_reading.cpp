#include "daemon/engine/ledger_reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace daysync {
namespace {

constexpr std::chrono::seconds ledger_silence_limit(30);
constexpr std::chrono::seconds longest_ledger_backoff(60);

}  // namespace

std::vector<const Connection*> unread_ledgers(const Config& config, const History& history) {
  std::set<std::string_view> written;
  for (const Node& node : config.nodes) written.insert(node.to.connection);
  std::vector<const Connection*> unread;
  for (const auto& [name, connection] : config.connections) {
    if (written.contains(name) && !history.has_read_receipts(connection)) unread.push_back(&connection);
  }
  return unread;
}

LedgerReading::LedgerReading(WorkerSite site, std::shared_ptr<const Config> config,
                             const Connection& connection, Handlers handlers)
    : site_(site), config_(std::move(config)), connection_(connection), handlers_(std::move(handlers)) {}

void LedgerReading::attempt() {
  if (under_way()) return;
  retry_.reset();
  const Task task{.config = *config_, .work = [this](ProcessHost& host) {
                    read_receipts(host.warehouse(connection_, {.zone = config_->zone, .at = host.now()}),
                                  [&](const Receipt& receipt) { host.send_receipt(receipt); });
                    return Outcome{.kind = Outcome::Kind::succeeded};
                  }};
  const auto reported = [this](const Report& report) {
    handlers_.received(report.receipts);
    worker_->set_time_limit(ledger_silence_limit);
  };
  worker_ = std::make_unique<Worker>(
      site_.loop, site_.turn_lock, task,
      Worker::Handlers{.reported = reported, .ended = [this](const WorkerEnd& ended) { conclude(ended); }});
  worker_->set_time_limit(ledger_silence_limit);
}

void LedgerReading::conclude(const WorkerEnd& ended) {
  worker_.reset();
  failure_.reset();
  const Outcome outcome = ended.result();
  if (outcome.kind != Outcome::Kind::succeeded) {
    failure_ = {
        .reason = fmt::format("cannot read the receipts in {}: {}", connection_.name(), outcome.reason),
        .hint = outcome.hint,
        .retryable = true,
        .cause = outcome.cause.empty() ? fmt::format("the receipts in {} cannot be read", connection_.name())
                                       : outcome.cause};
    retry_ = site_.loop.after(backoff_, [this] { attempt(); });
    backoff_ = std::min(backoff_ * 2, longest_ledger_backoff);
  }
  const auto attempted = handlers_.attempted;
  attempted();
}

}  // namespace daysync
