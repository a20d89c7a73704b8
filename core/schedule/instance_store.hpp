#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "core/schedule/instance.hpp"

namespace daysync {

struct DateRange {
  BizDate first;
  BizDate last;

  bool operator==(const DateRange&) const = default;
};

// What the scheduler remembers of a node, apart from its instances.
struct NodeMemory {
  std::optional<Recurrence> commanded;
  Recurrence in_file = Recurrence::normal;  // when `commanded` was set
  std::optional<BizDate> scheduled_through;
  std::optional<BizDate> start;  // the file's, when `scheduled_through` was set
  std::vector<DateRange> gaps;   // missed dates that were left for a person

  bool operator==(const NodeMemory&) const = default;
};

// The scheduler's durable memory. It keeps only open instances in its own, so years of history cost it
// nothing.
class InstanceStore {
 public:
  enum class Filter : std::uint8_t { any, ever_done, marked_done };

  virtual ~InstanceStore() = default;
  virtual std::optional<Instance> find(const InstanceKey& key) = 0;
  // The node's instance with the greatest date that is before `date`.
  virtual std::optional<Instance> last_before(const std::string& node, BizDate date, Filter filter) = 0;
  // In order of date.
  virtual std::vector<Instance> between(const std::string& node, DateRange dates, Filter filter) = 0;
  virtual std::vector<Instance> open_instances() = 0;
  virtual std::vector<Instance> failed_instances() = 0;
  virtual void put(const Instance& instance) = 0;
  virtual void erase(const InstanceKey& key) = 0;

  virtual std::map<std::string, NodeMemory> node_memories() = 0;
  virtual void put(const std::string& node, const NodeMemory& memory) = 0;

  // Unlike any that this or another store has given.
  virtual std::string new_token() = 0;
};

}  // namespace daysync
