#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "site.hpp"

namespace daysync::testing {

// A kind of run. The node under test is `n`, and it writes the table `t`.
struct Recipe {
  enum class Effect : std::uint8_t { snapshot, increment, merge, append, command };

  std::string name;
  Effect effect = Effect::snapshot;
  std::string node;
  std::string feeder;  // the node `feed`, which runs first and unharmed
  std::string setup;   // the user's own tables
  bool partitioned = false;
  bool expires = false;
  bool follows_drift = true;
};

const std::vector<Recipe>& recipes_under_test();

// What a recipe is put through, in this order.
struct Act {
  std::string name;
  std::string date;
  bool rerun = false;
  bool drifts = false;  // the source gains a column, and another is widened
};

const std::vector<Act>& acts_in_order();

struct Item {
  std::int64_t id = 0;
  std::int64_t qty = 0;
  std::string note;
  std::string changed;
  TextCell extra;

  auto operator<=>(const Item&) const = default;
};

using Items = std::vector<Item>;              // in order
using Slices = std::map<std::string, Items>;  // by partition value, which is empty for a whole table

// What the source holds, and what `t` must hold before and after the run of the present act.
class Model {
 public:
  Model(const Recipe& recipe, std::uint64_t seed) : recipe_(recipe), random_(seed) {}

  // Returns the SQL that brings the source along.
  std::string advance(const Act& given, const EngineTraits& source);
  // The partition has been dropped by `lifecycle`.
  void expire(const std::string& partition);

  const Slices& before() const { return before_; }
  const Slices& after() const { return after_; }

 private:
  void change_source(const Act& act);
  std::string source_sql(const Act& act, const EngineTraits& source) const;
  Items slice_after(const Act& act, const std::string& slice) const;

  const Recipe& recipe_;
  std::mt19937_64 random_;
  int generation_ = 0;
  std::int64_t last_id_ = 0;
  Items source_;
  Slices before_;
  Slices after_;
};

}  // namespace daysync::testing
