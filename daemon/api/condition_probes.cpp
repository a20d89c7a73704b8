#include "daemon/api/condition_probes.hpp"

#include <fmt/format.h>

#include <set>

#include "core/config/scalars.hpp"
#include "core/job/question.hpp"
#include "daemon/worker/process_host.hpp"

namespace daysync {

void probe_conditions(const Config& config, BizDate date, Json& probes) {
  std::set<std::string> down;
  for (const Json& probe : probes) {
    if (!probe.contains("node") && probe.at("ok") == false) down.insert(probe.value("connection", ""));
  }
  std::set<Question> asked;
  for (const Node& node : config.nodes) {
    if (!node.wait_for || down.contains(node.wait_for->connection)) continue;
    const Question question = question_of(node, date);
    if (!asked.insert(question).second) continue;
    Json probe{{"node", node.name}, {"location", node.location}, {"hint", ""}};
    try {
      ProcessHost host(config, {}, [](const Report&) {});
      const bool met = ask(question, config, host).kind == Outcome::Kind::succeeded;
      probe.update({{"ok", true},
                    {"met", met},
                    {"message", fmt::format("wait_for on {} is {} for {}", question.connection,
                                            met ? "true" : "not yet true", date.compact())}});
    } catch (const Error& error) {
      if (error.retryable()) down.insert(question.connection);
      probe.update({{"ok", false},
                    {"hint", error.hint()},
                    {"message", fmt::format("wait_for on {} failed: {}", question.connection,
                                            PasswordMask(config).apply(error.what()))}});
    }
    probes.push_back(std::move(probe));
  }
}

Json condition_document(const PasswordMask& mask, const Node& node, BizDate date) {
  if (!node.wait_for) return nullptr;
  const Question question = question_of(node, date);
  return {{"connection", question.connection},
          {"sql", mask.apply(question.sql)},
          {"every", duration_setting(question.every)},
          {"timeout", duration_setting(node.wait_for->timeout)}};
}

}  // namespace daysync
