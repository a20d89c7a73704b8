#include "daemon/api/server_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/config/blueprint.hpp"
#include "core/job/listing.hpp"
#include "core/job/question.hpp"
#include "daemon/worker/process_host.hpp"

namespace daysync {
namespace {

// Logging in costs more than a probe, but a source's session holds a lock on each table that it has read.
constexpr int probes_a_session = 50;

class Prober {
 public:
  explicit Prober(Config config) : config_(std::move(config)), mask_(config_) {
    // It would make a file in state_dir, and no rows are read.
    for (auto& [name, connection] : config_.connections) connection.max_rate.reset();
  }

  const Config& config() const { return config_; }

  std::optional<Error> attempt(const std::function<void(ProcessHost&)>& probe) {
    if (!host_ || ++probes_ % probes_a_session == 0) host_.emplace(config_, RunLog(), [](const Report&) {});
    try {
      probe(*host_);
      return std::nullopt;
    } catch (const Error& error) {
      host_.reset();
      return Error(error.code(), mask_.apply(error.what()), error.hint());
    }
  }

 private:
  Config config_;
  PasswordMask mask_;
  std::optional<ProcessHost> host_;
  int probes_ = 0;
};

Json probe_document(const std::optional<Error>& error) {
  return {{"ok", !error}, {"message", error ? error->what() : ""}, {"hint", error ? error->hint() : ""}};
}

class ServerChecker {
 public:
  ServerChecker(const Config& config, BizDate date) : config_(config), date_(date) {
    for (const std::string& name : connections_to_list(config)) written_.try_emplace(name);
    for (const Node& node : config.nodes) {
      for (const auto name : node.source_connections()) written_.try_emplace(std::string(name));
      written_[node.to.connection] = true;
    }
  }

  ServerChecks check() && {
    Catalog news;
    {
      Prober prober(config_);
      const auto listed = connections_to_list(config_);
      for (const auto& entry : config_.connections) {
        const std::string& name = entry.first;
        if (!written_.contains(name)) continue;
        auto error = log_in(prober, name);
        if (!error && listed.contains(name))
          error = prober.attempt(
              [&](ProcessHost& host) { news.groups.merge(list_groups(config_, name, host).groups); });
        note_connection(name, error);
      }
    }
    result_.loaded = config_.blueprint ? with_listings(config_, news) : LoadedConfig{.config = config_};
    if (result_.loaded.config) {
      check_nodes(*result_.loaded.config);
      check_conditions(*result_.loaded.config);
    }
    return std::move(result_);
  }

 private:
  std::optional<Error> log_in(Prober& prober, std::string_view name) const {
    return prober.attempt([&](ProcessHost& host) {
      const Connection& connection = prober.config().connections.find(name)->second;
      const SessionTime time{.zone = config_.zone, .at = config_.zone.instant_of(date_)};
      if (written_.find(name)->second) {
        host.warehouse(connection, time);
      } else {
        host.source(connection, time);
      }
    });
  }

  void note_connection(std::string_view name, const std::optional<Error>& error) {
    Json probe = probe_document(error);
    probe["connection"] = name;
    result_.probes.push_back(std::move(probe));
    if (error) down_.emplace(name);
  }

  Json& note_node(const Node& node, const std::optional<Error>& error) {
    Json& probe = result_.probes.emplace_back(probe_document(error));
    probe.update({{"node", node.name}, {"location", node.location}});
    return probe;
  }

  // True if one has gone down since it was tried.
  bool lost_a_connection(Prober& prober, const std::vector<std::string_view>& names) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      const auto error = log_in(prober, name);
      if (error) note_connection(name, error);
      return error.has_value();
    });
  }

  void check_nodes(const Config& config) {
    Prober prober(config);
    for (const Node& node : prober.config().nodes) {
      if (node.to.connection.empty()) continue;
      auto names = node.from.connection.empty() ? std::vector<std::string_view>() : node.source_connections();
      names.emplace_back(node.to.connection);
      if (std::ranges::any_of(names, [&](auto name) { return down_.contains(name); })) continue;
      const auto error = prober.attempt([&](ProcessHost& host) {
        for (const auto& warning : probe_job({.config = prober.config(), .node = node, .date = date_}, host))
          warn(node, warning);
      });
      if (error && error->retryable() && lost_a_connection(prober, names)) continue;
      note_node(node, error);
    }
    for (const auto& [subject, folded] : folded_) {
      if (folded.more > 0)
        result_.warnings[folded.position] +=
            fmt::format("; {} has {} more like it", subject.first, folded.more);
    }
  }

  void check_conditions(const Config& config) {
    Prober prober(config);
    std::set<Question> asked;
    for (const Node& node : config.nodes) {
      if (!node.wait_for || down_.contains(node.wait_for->connection)) continue;
      const Question question = question_of(node, date_);
      if (!asked.insert(question).second) continue;
      bool met = false;
      const auto error = prober.attempt([&](ProcessHost& host) {
        met = ask(question, prober.config(), host).kind == Outcome::Kind::succeeded;
      });
      Json& probe = note_node(node, error);
      if (error) {
        if (error->retryable()) down_.insert(question.connection);
        probe["message"] = fmt::format("wait_for on {} failed: {}", question.connection, error->what());
      } else {
        probe["met"] = met;
        probe["message"] = fmt::format("wait_for on {} is {} for {}", question.connection,
                                       met ? "true" : "not yet true", date_.compact());
      }
    }
  }

  // A group gets one warning on each topic.
  void warn(const Node& node, const ProbeWarning& warning) {
    if (!node.group.empty()) {
      const auto [folded, first] =
          folded_.try_emplace({node.group, warning.topic}, Folded{result_.warnings.size()});
      if (!first) {
        ++folded->second.more;
        return;
      }
    }
    result_.warnings.push_back(fmt::format("{}: {}: {}", node.location, node.name, warning.message));
  }

  struct Folded {
    std::size_t position = 0;
    int more = 0;
  };

  const Config& config_;
  BizDate date_;
  std::map<std::string, bool, std::less<>> written_;  // of each connection in use
  std::set<std::string, std::less<>> down_;
  std::map<std::pair<std::string, std::string>, Folded> folded_;
  ServerChecks result_;
};

}  // namespace

ServerChecks check_servers(const Config& config, BizDate date) {
  return ServerChecker(config, date).check();
}

LoadedConfig with_present_tables(const Config& config) {
  Prober prober(config);
  Catalog news;
  for (const std::string& name : connections_to_list(config)) {
    const auto error =
        prober.attempt([&](ProcessHost& host) { news.groups.merge(list_groups(config, name, host).groups); });
    if (error) news.groups.merge(unlisted_groups(config, name, error->what(), error->hint()).groups);
  }
  return with_listings(config, news);
}

}  // namespace daysync
