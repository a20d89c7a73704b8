#include "daemon/api/cause_documents.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace daysync {
namespace {

constexpr std::size_t most_nodes_named_by_a_cause = 100;

Json tally_document(const std::vector<InstanceKey>& keys) {
  std::set<std::string_view> seen;
  Json names = Json::array();
  for (const InstanceKey& key : keys) {
    if (seen.insert(key.node).second && names.size() < most_nodes_named_by_a_cause) names.push_back(key.node);
  }
  return {{"nodes", seen.size()}, {"instances", keys.size()}, {"names", std::move(names)}};
}

}  // namespace

Json cause_document(const RootCause& cause) {
  constexpr std::array kinds{"failed", "blocked", "missing", "cancelled", "paused", "unattended"};
  std::vector<InstanceKey> keys = cause.reach();
  std::set<std::string> dates;
  for (const InstanceKey& key : keys) dates.insert(key.date.compact());
  keys.resize(cause.struck.size());
  return {{"kind", kinds.at(static_cast<std::size_t>(cause.kind))},
          {"title", cause.title},
          {"reason", cause.reason},
          {"hint", cause.hint},
          {"mend", cause.mend},
          {"first_date", dates.empty() ? Json() : Json(*dates.begin())},
          {"last_date", dates.empty() ? Json() : Json(*dates.rbegin())},
          {"struck", tally_document(keys)},
          {"retrying", tally_document(cause.retrying)},
          {"blocked", tally_document(cause.held)}};
}

Json causes_behind(const std::vector<InstanceKey>& keys, const Scheduler& scheduler, Instant now) {
  Json documents = Json::array();
  if (keys.empty()) return documents;
  const std::set<InstanceKey> wanted(keys.begin(), keys.end());
  for (const RootCause& cause : scheduler.root_causes(now)) {
    if (std::ranges::any_of(cause.reach(), [&](const InstanceKey& key) { return wanted.contains(key); })) {
      documents.push_back(cause_document(cause));
    }
  }
  return documents;
}

}  // namespace daysync
