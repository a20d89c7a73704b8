#pragma once

#include <deque>

#include "trial.hpp"

namespace daysync::testing {

// Puts each recipe through the acts, on one route after another, with a fault in every act. It first
// rehearses them unharmed, to learn their steps.
class Campaign {
 public:
  explicit Campaign(std::uint64_t seed);

  // Until `faults` have hit, among them one of every kind, and every recipe has been hit on every warehouse.
  // Returns a report of each trial that went wrong, and gives up after a few.
  Problems run(int faults);
  std::string summary() const;

 private:
  struct Story {
    const Recipe* recipe;
    const Site* source;
    Site* warehouse;

    std::string route() const;
    // The recipe on that warehouse.
    std::string subject() const;
  };
  struct Score {
    int hits = 0;
    int committed = 0;
    int misses = 0;
  };

  const OwnServer* server_for(Engine engine) const;
  Story story_number(std::size_t number);
  std::string still_missing(int faults) const;
  Problems perform(const Story& story, bool rehearsing);
  Aim choose_aim(const Story& story, const Stage& stage, const Act& act, const Trial& rehearsal);
  const Fault& choose_fault(const std::vector<const Fault*>& possible);
  Step choose_step(const Story& story, std::vector<const Step*> steps, const Trial& rehearsal);
  void keep_score(const Story& story, const Act& act, const Aim& aim, const Trial& trial);

  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::vector<Fault> faults_;
  std::map<Engine, OwnServer> servers_;
  std::deque<Site> sources_;
  std::deque<Site> warehouses_;
  std::map<std::string, std::vector<Trial>> rehearsals_;
  Score total_;
  std::map<std::string, Score> by_fault_;
  std::map<std::string, Score> by_subject_;
  std::map<std::string, Score> by_route_;
  std::map<std::string, Score> by_act_;
  std::map<std::string, int> hits_by_label_;
  std::map<std::pair<std::string, std::string>, int> hits_by_subject_and_label_;
  ReadCounts reads_;
};

}  // namespace daysync::testing
