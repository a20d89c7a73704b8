#pragma once

#include <chrono>

#include "readers.hpp"
#include "tests/support/project.hpp"

namespace daysync::testing {

// One recipe on one route, from an empty warehouse on, with a daemon of its own that has the tripwire in it.
class Stage {
 public:
  Stage(const Recipe& recipe, const Site& source, Site& warehouse, std::uint64_t seed);

  const Recipe& recipe() const { return recipe_; }
  const Act& act() const { return *act_; }
  const Site& source() const { return source_; }
  const Site& warehouse() const { return warehouse_; }
  const Project& project() const { return project_; }
  std::filesystem::path state_folder() const { return project_.folder().path() / "state"; }
  std::filesystem::path tripwire_socket() const { return project_.folder().path() / "tripwire"; }
  const std::optional<SmallDisk>& state_disk() const { return state_disk_; }
  Process& daemon() const { return *daemon_; }
  const Model& model() const { return model_; }
  Readers& readers() { return readers_; }
  // Waits for the warehouse if it is out. A table that is missing has no rows.
  TextRows query(const std::string& sql) const;

  // Changes the source, runs the feeder and starts the readers.
  void begin(const Act& act);
  void set_timeout(std::chrono::milliseconds timeout);
  // What a person types to have the act's run made.
  Command order() const;
  // The receipts that `n` has gained in this act, but for those of dropped partitions.
  int publishes() const;
  // Takes over what the ledger says `lifecycle` has dropped.
  void note_expiries();
  // Starts the daemon if it has ended, and asks for the date again, as a person would.
  ProcessResult recover();

 private:
  void configure(std::chrono::milliseconds timeout) const;
  void start_daemon();
  int all_publishes() const;
  void age_receipts() const;

  const Recipe& recipe_;
  const Site& source_;
  const Site& warehouse_;
  std::unique_ptr<Client> client_;
  Model model_;
  Readers readers_;
  Project project_;
  std::optional<SmallDisk> state_disk_;
  Process* daemon_ = nullptr;
  const Act* act_ = nullptr;
  int earlier_publishes_ = 0;
  bool hurried_ = false;
};

}  // namespace daysync::testing
