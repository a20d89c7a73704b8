#include "campaign.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace daysync::testing {
namespace {

constexpr std::size_t most_problems = 5;

std::string story_so_far(const Stage& stage, const Trial& trial) {
  constexpr std::size_t shown = 12;
  std::string text = "the last steps:\n";
  for (const Step& step : trial.steps | std::views::drop(std::max(trial.steps.size(), shown) - shown))
    text += fmt::format("  {} #{}\n", step.label, step.repeat);
  return text + "the daemon's log:\n" + stage.daemon().err() + stage.project().daysync({"history"}).out;
}

}  // namespace

std::string Campaign::Story::route() const {
  return fmt::format("{} to {}", to_string(source->traits().engine), to_string(warehouse->traits().engine));
}

std::string Campaign::Story::subject() const {
  return fmt::format("{} on {}", recipe->name, to_string(warehouse->traits().engine));
}

Campaign::Campaign(std::uint64_t seed) : seed_(seed), random_(seed), faults_(faults_under_test()) {
  for (const EngineTraits& traits : engines_under_test()) {
    if (!traits.session_of_port.empty()) servers_.try_emplace(traits.engine, traits.engine);
    sources_.emplace_back(traits.engine, server_for(traits.engine));
    if (traits.connect != nullptr) warehouses_.emplace_back(traits.engine, server_for(traits.engine));
  }
}

const OwnServer* Campaign::server_for(Engine engine) const {
  return servers_.contains(engine) ? &servers_.at(engine) : nullptr;
}

Problems Campaign::run(int faults) {
  const std::size_t most_stories = 200 + faults;
  Problems found;
  for (std::size_t number = 0; !still_missing(faults).empty() && found.size() < most_problems; ++number) {
    if (number == most_stories) {
      found.push_back("too few faults hit: " + still_missing(faults));
      break;
    }
    const Story story = story_number(number);
    if (!rehearsals_.contains(story.subject() + story.route())) {
      std::ranges::move(perform(story, true), std::back_inserter(found));
      if (rehearsals_.at(story.subject() + story.route()).size() < acts_in_order().size()) break;
    }
    std::ranges::move(perform(story, false), std::back_inserter(found));
  }
  return found;
}

// Every round has each recipe on each warehouse, and moves each on to the next source.
Campaign::Story Campaign::story_number(std::size_t number) {
  const auto& recipes = recipes_under_test();
  const std::size_t subjects = recipes.size() * warehouses_.size();
  const std::size_t subject = number % subjects;
  return {.recipe = &recipes[subject / warehouses_.size()],
          .source = &sources_[(seed_ + subject + number / subjects) % sources_.size()],
          .warehouse = &warehouses_[subject % warehouses_.size()]};
}

std::string Campaign::still_missing(int faults) const {
  for (const Fault& fault : faults_) {
    if (!by_fault_.contains(fault.name) || by_fault_.at(fault.name).hits == 0) return fault.name;
  }
  const auto subjects =
      std::ranges::count_if(by_subject_, [](const auto& entry) { return entry.second.hits > 0; });
  if (std::cmp_less(subjects, recipes_under_test().size() * warehouses_.size())) return "some recipe";
  return total_.hits < faults ? "in all" : "";
}

Problems Campaign::perform(const Story& story, bool rehearsing) {
  Stage stage(*story.recipe, *story.source, *story.warehouse, random_());
  std::vector<Trial>& rehearsals = rehearsals_[story.subject() + story.route()];
  for (std::size_t number = 0; number < acts_in_order().size(); ++number) {
    const Act& act = acts_in_order()[number];
    const Aim aim = rehearsing ? Aim{} : choose_aim(story, stage, act, rehearsals.at(number));
    Trial trial;
    try {
      trial = play(stage, act, aim);
    } catch (const std::exception& error) {
      trial.problems.emplace_back(error.what());
    }
    if (!trial.problems.empty()) {
      const std::string what =
          rehearsing ? "no fault"
                     : fmt::format("{} at {} #{}", aim.fault->name, aim.step.label, aim.step.repeat);
      return {fmt::format("seed {}; {}; {}; {}; {}\n{}\n{}", seed_, story.recipe->name, story.route(),
                          act.name, what, fmt::join(trial.problems, "\n"), story_so_far(stage, trial))};
    }
    if (rehearsing) {
      for (const Step& step : trial.steps) {
        hits_by_label_[step.label];
        hits_by_subject_and_label_[{story.subject(), step.label}];
      }
      rehearsals.push_back(std::move(trial));
    } else {
      keep_score(story, act, aim, trial);
    }
  }
  for (const auto& [manner, count] : stage.readers().counts()) reads_[manner] += count;
  return {};
}

Aim Campaign::choose_aim(const Story& story, const Stage& stage, const Act& act, const Trial& rehearsal) {
  // The steps before a drop are those of any other copy.
  const bool drops = story.recipe->expires && !act.rerun && &act != &acts_in_order().front();
  std::map<const Fault*, std::vector<const Step*>> targets;
  for (const Step& step : rehearsal.steps | std::views::drop(drops ? rehearsal.commit : 0)) {
    for (const Fault& fault : faults_) {
      if (fault.can_strike(stage, step)) targets[&fault].push_back(&step);
    }
  }
  std::vector<const Fault*> possible;
  possible.reserve(targets.size());
  for (const auto& [fault, steps] : targets) possible.push_back(fault);
  const Fault& fault = choose_fault(possible);
  return {.fault = &fault,
          .step = choose_step(story, targets.at(&fault), rehearsal),
          .dice = random_(),
          .timeout = rehearsal.time + std::chrono::milliseconds(200)};
}

// By weight, and first among the kinds that have yet to hit.
const Fault& Campaign::choose_fault(const std::vector<const Fault*>& possible) {
  std::vector<int> weights;
  weights.reserve(possible.size());
  for (const Fault* fault : possible)
    weights.push_back(fault->weight * (by_fault_[fault->name].hits == 0 ? 1000 : 1));
  return *possible.at(std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random_));
}

// One time in three it is next to the commit, and otherwise of the sort that has been hit least.
Step Campaign::choose_step(const Story& story, std::vector<const Step*> steps, const Trial& rehearsal) {
  std::ranges::shuffle(steps, random_);
  if (random_() % 3 == 0) {
    const auto wanted = static_cast<std::ptrdiff_t>(rehearsal.commit + random_() % 4) - 2;
    return **std::ranges::min_element(
        steps, {}, [&](const Step* step) { return std::abs(step - rehearsal.steps.data() - wanted); });
  }
  const std::string subject = story.subject();
  return **std::ranges::min_element(steps, {}, [&](const Step* step) {
    return std::pair(hits_by_subject_and_label_.at({subject, step->label}), hits_by_label_.at(step->label));
  });
}

void Campaign::keep_score(const Story& story, const Act& act, const Aim& aim, const Trial& trial) {
  const bool drift_left_out = act.drifts && !story.recipe->follows_drift;
  for (Score* score : {&total_, &by_fault_[aim.fault->name], &by_subject_[story.subject()],
                       &by_route_[story.route()], &by_act_[drift_left_out ? "next date" : act.name]}) {
    ++(trial.hit ? score->hits : score->misses);
    if (trial.hit && trial.committed) ++score->committed;
  }
  if (!trial.hit) return;
  ++hits_by_label_[aim.step.label];
  ++hits_by_subject_and_label_[{story.subject(), aim.step.label}];
}

std::string Campaign::summary() const {
  const auto line = [](const std::string& name, const Score& score) {
    return fmt::format("{:<48}{:>7}{:>11}{:>8}\n", name, score.hits, score.committed, score.misses);
  };
  std::string text =
      fmt::format("{:<48}{:>7}{:>11}{:>8}\n", fmt::format("seed {}", seed_), "faults", "committed", "missed");
  for (const auto* scores : {&by_fault_, &by_subject_, &by_route_, &by_act_}) {
    for (const auto& [name, score] : *scores) text += line(name, score);
    text += "\n";
  }
  text += line("all", total_);
  const auto hit = [](const auto& entry) { return entry.second > 0; };
  text +=
      fmt::format("\nsorts of step hit: {} of {}; counted for each recipe and warehouse: {} of {}\n\n",
                  std::ranges::count_if(hits_by_label_, hit), hits_by_label_.size(),
                  std::ranges::count_if(hits_by_subject_and_label_, hit), hits_by_subject_and_label_.size());
  std::int64_t reads = 0;
  for (const auto& [manner, count] : reads_) {
    text += fmt::format("{:<48}{:>7} reads\n", manner, count);
    reads += count;
  }
  return text + fmt::format("{:<48}{:>7} reads\n", "all", reads);
}

}  // namespace daysync::testing
