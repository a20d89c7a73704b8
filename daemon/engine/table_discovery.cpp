#include "daemon/engine/table_discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "core/config/blueprint.hpp"
#include "core/job/listing.hpp"
#include "daemon/system/service_log.hpp"

namespace daysync {
namespace {

constexpr std::chrono::seconds longest_listing_hold(30);
constexpr std::chrono::seconds longest_listing(300);
constexpr std::chrono::seconds longest_listing_backoff(300);

std::optional<Instant> next_time_of_a_group(const Config& config, Instant now) {
  std::optional<Instant> next;
  for (const NodeDraft& entry : config.blueprint->drafts) {
    const Schedule& schedule = entry.node.schedule;
    if (!entry.group || schedule.manual()) continue;
    BizDate date = config.zone.date_of(now) - 2;
    while (schedule.due(date, config.zone) <= now) ++date;
    const Instant due = schedule.due(date, config.zone);
    next = std::min(due, next.value_or(due));
  }
  return next;
}

void log_changes(const Config& before, const Config& after) {
  std::map<std::string, std::vector<std::string_view>> added;
  for (const Node& node : after.nodes) {
    if (!node.obstacle && before.find(node.name) == nullptr) added[node.group].emplace_back(node.name);
  }
  for (const auto& [group, names] : added) {
    service_log(Severity::info,
                fmt::format("{} has a new node, {}{}", group, names.front(),
                            names.size() > 1 ? fmt::format(", and {} more", names.size() - 1) : ""));
  }
  for (const TableRemark& remark : after.remarks) {
    if (std::ranges::count(before.remarks, remark) == 0)
      service_log(Severity::warning, remark.node + ": " + remark.message);
  }
}

}  // namespace

TableDiscovery::TableDiscovery(WorkerSite site, const std::shared_ptr<const Config>& config, bool lasting,
                               Changed changed)
    : site_(site),
      config_(config),
      lasting_(lasting),
      changed_(std::move(changed)),
      alarm_(site.loop, [this] { changed_(nullptr); }) {}

void TableDiscovery::restart() {
  stop();
  list_and_hold();
}

void TableDiscovery::stop() {
  workers_.clear();
  hold_.reset();
  retry_.reset();
  next_time_.reset();
  alarm_.set(std::nullopt);
}

void TableDiscovery::prompt(Instant now) {
  if (!config_->blueprint) return;
  const bool due = next_time_ && now >= *next_time_;
  if (due) list_and_hold();
  if (due || !next_time_ || now < prompted_at_) next_time_ = next_time_of_a_group(*config_, now);
  prompted_at_ = now;
  alarm_.set(next_time_);
}

void TableDiscovery::list_and_hold() {
  backoff_ = {};
  refresh();
  if (!under_way()) return;
  hold_ = site_.loop.after(longest_listing_hold, [this] {
    hold_.reset();
    changed_(nullptr);
  });
}

void TableDiscovery::refresh() {
  for (const std::string& connection : connections_to_list(*config_)) {
    auto& worker = workers_[connection];
    if (worker) continue;
    const Task task{.config = *config_, .work = [&](ProcessHost& host) {
                      return Outcome{.kind = Outcome::Kind::succeeded,
                                     .reason = to_json_text(list_groups(*config_, connection, host))};
                    }};
    worker = std::make_unique<Worker>(
        site_.loop, site_.turn_lock, task,
        Worker::Handlers{
            .reported = [](const Report&) {},
            .ended = [this, connection](const WorkerEnd& ended) { conclude(connection, ended); }});
    worker->set_time_limit(longest_listing);
  }
}

void TableDiscovery::conclude(const std::string& connection, const WorkerEnd& ended) {
  workers_.erase(connection);
  if (!under_way()) hold_.reset();
  const Outcome outcome = ended.result();
  if (outcome.kind == Outcome::Kind::succeeded) {
    changed_(adopt(connection, catalog_from_json_text(outcome.reason)));
    return;
  }
  if (lasting_ && !retry_) {
    backoff_ = std::clamp(backoff_ * 2, std::chrono::seconds(1), longest_listing_backoff);
    retry_ = site_.loop.after(backoff_, [this] {
      retry_.reset();
      refresh();
    });
  }
  changed_(adopt(connection, unlisted_groups(*config_, connection, outcome.reason, outcome.hint)));
}

std::shared_ptr<const Config> TableDiscovery::adopt(const std::string& connection, const Catalog& news) {
  const auto is_known = [&](const auto& group) {
    return config_->catalog->groups.at(group.first) == group.second;
  };
  if (std::ranges::all_of(news.groups, is_known)) return nullptr;
  LoadedConfig loaded = with_listings(*config_, news);
  if (!loaded.config) {
    const ConfigProblem& problem = loaded.problems.front();
    const std::string failure =
        fmt::format("with them, {}: {}", Place{problem.file, problem.line}.text(), problem.message);
    loaded = with_listings(*config_, unlisted_groups(*config_, connection, failure, problem.hint));
    if (!loaded.config) return nullptr;
  }
  auto config = std::make_shared<const Config>(std::move(*loaded.config));
  log_changes(*config_, *config);
  try {
    replace_file(catalog_file(config->state_dir), to_json_text(*config->catalog));
  } catch (const Error& error) {
    service_log(Severity::warning,
                fmt::format("the list of tables is not kept for the next start: {}", error.what()));
  }
  return config;
}

void take_up_tables(Scheduler& scheduler, const Config& before, const std::shared_ptr<const Config>& after) {
  std::map<std::string, std::set<Recurrence>> recurrences;
  for (const Node& node : before.nodes) {
    if (!node.group.empty()) recurrences[node.group].insert(scheduler.recurrence(node.name));
  }
  scheduler.reconfigure(after);
  for (const Node& node : after->nodes) {
    const auto& shared = recurrences[node.group];
    if (before.find(node.name) == nullptr && shared.size() == 1 &&
        *shared.begin() != scheduler.recurrence(node.name))
      scheduler.set_recurrence(node.name, *shared.begin());
  }
}

}  // namespace daysync
