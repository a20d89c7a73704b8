#pragma once

#include <functional>
#include <unordered_map>

#include "connectors/sqlite/database.hpp"
#include "core/schedule/instance_store.hpp"

namespace daysync {

// The scheduler's memory, in the history's tables `instances` and `nodes`.
class InstanceTable final : public InstanceStore {
 public:
  struct Cell {
    std::string_view node;
    BizDate date;
    State state;
    std::optional<std::int64_t> rows;
  };

  explicit InstanceTable(const sqlite::Database& database);

  std::optional<Instance> find(const InstanceKey& key) override;
  std::optional<Instance> last_before(const std::string& node, BizDate date, Filter filter) override;
  std::vector<Instance> between(const std::string& node, DateRange dates, Filter filter) override;
  std::vector<Instance> open_instances() override;
  std::vector<Instance> failed_instances() override;
  void put(const Instance& instance) override;
  void erase(const InstanceKey& key) override;
  std::map<std::string, NodeMemory> node_memories() override;
  void put(const std::string& node, const NodeMemory& memory) override;
  std::string new_token() override;

  std::unordered_map<std::string, State> states_on(BizDate date);  // by node
  // Every instance of those dates, by date.
  void visit(DateRange dates, const std::function<void(const Cell&)>& take);
  // The greatest date, up to `date`, that has an instance.
  std::optional<BizDate> latest_date(BizDate date);

 private:
  sqlite::Statement find_;
  std::vector<sqlite::Statement> last_before_;  // one for each Filter
  std::vector<sqlite::Statement> between_;
  sqlite::Statement open_;
  sqlite::Statement failed_;
  sqlite::Statement states_;
  sqlite::Statement cells_;
  sqlite::Statement latest_date_;
  sqlite::Statement put_;
  sqlite::Statement erase_;
  sqlite::Statement memories_;
  sqlite::Statement put_memory_;
};

}  // namespace daysync
