#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "core/schedule/instance_store.hpp"

namespace daysync::testing {

class MemoryStore final : public InstanceStore {
 public:
  std::optional<Instance> find(const InstanceKey& key) override {
    ++work;
    const auto found = instances.find(key);
    return found == instances.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<Instance> last_before(const std::string& node, BizDate date, Filter filter) override {
    ++work;
    auto at = instances.lower_bound({node, date});
    while (at != instances.begin() && std::prev(at)->first.node == node) {
      --at;
      if (passes(at->second, filter)) return at->second;
    }
    return std::nullopt;
  }

  std::vector<Instance> between(const std::string& node, DateRange dates, Filter filter) override {
    std::vector<Instance> result;
    for (auto at = instances.lower_bound({node, dates.first});
         at != instances.end() && at->first.node == node && at->first.date <= dates.last; ++at) {
      if (passes(at->second, filter)) result.push_back(at->second);
    }
    work += 1 + result.size();
    return result;
  }

  std::vector<Instance> open_instances() override {
    std::vector<Instance> result;
    for (const auto& entry : instances) {
      if (is_open(entry.second.state)) result.push_back(entry.second);
    }
    work += 1 + result.size();
    return result;
  }

  std::vector<Instance> failed_instances() override {
    std::vector<Instance> result;
    for (const auto& entry : instances) {
      if (entry.second.state == State::failed) result.push_back(entry.second);
    }
    work += 1 + result.size();
    return result;
  }

  void put(const Instance& instance) override {
    ++work;
    ++writes;
    instances[instance.key] = instance;
  }

  void erase(const InstanceKey& key) override {
    ++work;
    ++writes;
    instances.erase(key);
  }

  std::map<std::string, NodeMemory> node_memories() override {
    work += 1 + memories.size();
    return memories;
  }

  void put(const std::string& node, const NodeMemory& memory) override {
    ++work;
    ++writes;
    memories[node] = memory;
  }

  std::string new_token() override { return "token-" + std::to_string(++tokens_); }

  std::map<InstanceKey, Instance> instances;
  std::map<std::string, NodeMemory> memories;
  std::size_t work = 0;  // calls, and the rows that they returned
  std::size_t writes = 0;

 private:
  static bool passes(const Instance& instance, Filter filter) {
    return filter == Filter::any || (filter == Filter::ever_done ? instance.ever_done : instance.marked_done);
  }

  std::size_t tokens_ = 0;
};

}  // namespace daysync::testing
